import re
from itertools import groupby
from typing import TYPE_CHECKING

import steadface
from steadface.cli._output import print_table
from steadface.cli._subcommand import subcommand

if TYPE_CHECKING:
    from steadface.operations.models import NamedModel

_RANK = re.compile(r"^No\. \d+")


@subcommand()
def command(
    result: "steadface.ModelList",
) -> None:
    """List the built-in models."""
    families = (list(members) for _, members in groupby(result.models, _family))
    print_table(["Model", "Input", "Aligned face", "What it is"], map(_row, families))
    print("\nA MODEL may also be several names joined by +, an .onnx network, a .json spec,")
    print("a .book, a .card.json, hf:OWNER/NAME or python:MODULE:CALLABLE.")


def _family(model: "NamedModel") -> tuple[str, str]:
    """The winners of one screen differ only in their rank."""
    return re.sub(r"\d+$", "", model.name), _RANK.sub("", model.about)


def _row(family: list["NamedModel"]) -> tuple[str, str, str, str]:
    first, last = family[0], family[-1]
    name, about = first.name, first.about
    if len(family) > 1:
        name = f"{first.name} to -{last.name.rpartition('-')[2]}"
        about = _RANK.sub(f"The best {len(family)}", about)
    size = "×".join(map(str, first.size)) if first.size else "any"
    return name, size, "yes" if first.aligned else "no", about
