from typing import Annotated

import typer

import steadface
from steadface.cli._options import MODEL_HELP
from steadface.cli._subcommand import subcommand


@subcommand()
def command(
    result: "steadface.Layers",
    model: Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)],
) -> None:
    """List the inner layers of a model.

    To use a layer in any command, write MODEL@LAYER.
    """
    print("\n".join(result.layers) or "This model has no inner layers.")
