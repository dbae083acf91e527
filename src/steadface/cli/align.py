from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.base.terminal import counted
from steadface.cli._subcommand import subcommand


@subcommand("face strict scheduler columns jobs")
def command(
    result: "steadface.Alignment",
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH", help="Photographs, folders of them, or a table that lists them."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
) -> None:
    """Find the face in each photograph, and write it upright as a 250×250 PNG."""
    print(f"Wrote {counted(result.images, 'aligned face')} to {result.out}")
