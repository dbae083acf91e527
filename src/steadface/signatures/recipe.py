"""The choices that say how a book is learned."""

import re
from collections.abc import Sequence

import msgspec

from steadface.errors import InputError, check_choice
from steadface.signatures.pooling import POOLINGS
from steadface.signatures.responses import RESPONSES


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """See :class:`steadface.TemplateModel` for the fields."""

    method: str
    components: int
    min_orbit: int
    response: str | None = None
    pooling: tuple[str, ...] | None = None


# The numbers were chosen on LFW View 1.
_DEFAULTS = {
    "bayes": Recipe("bayes", components=400, min_orbit=1),
    "paper": Recipe("paper", components=500, min_orbit=3, response="dot", pooling=("mean",)),
}


def make_recipe(
    method: str | None = None,
    components: int | None = None,
    min_orbit: int | None = None,
    response: str | None = None,
    pooling: str | Sequence[str] | None = None,
) -> Recipe:
    """Check the choices, and put the method's default in place of each None."""
    method = "bayes" if method is None else method
    check_choice("method", method, _DEFAULTS)
    default = _DEFAULTS[method]
    if method != "paper" and (response is not None or pooling is not None or components == 0):
        raise InputError("response, pooling and 0 components belong to the method paper")
    if components is not None and components < 0:
        raise InputError(f"components must be 0 or more, not {components}")
    if min_orbit is not None and min_orbit < 1:
        raise InputError(f"min_orbit must be 1 or more, not {min_orbit}")
    if response is not None:
        check_choice("response", response, RESPONSES)
    return Recipe(
        method,
        default.components if components is None else int(components),
        default.min_orbit if min_orbit is None else int(min_orbit),
        response or default.response,
        default.pooling if pooling is None else _parse_pooling(pooling),
    )


def _parse_pooling(pooling: str | Sequence[str]) -> tuple[str, ...]:
    text = pooling if isinstance(pooling, str) else ",".join(pooling)
    names = re.split(r"[,+\s]+", text.strip().lower())
    for name in names:
        check_choice("pooling", name, POOLINGS)
    return tuple(dict.fromkeys(names))
