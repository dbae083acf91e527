from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.base.terminal import counted
from steadface.cli._subcommand import subcommand


@subcommand("match luminance contrast oval grey align face strict jobs")
def command(
    result: "steadface.Equated",
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Photographs, or folders of them.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the images and manifest.csv.")
    ],
    rotate: Annotated[
        int,
        typer.Option(
            metavar="0|90|180|270",
            help="Turn each image anticlockwise by this many degrees. 180 inverts it.",
        ),
    ] = 0,
    background: Annotated[
        str,
        typer.Option(
            metavar="KIND",
            help="What shows around the oval: a grey level from 0 to 255, or any background of "
            "`steadface render`.",
        ),
    ] = "128",
    size: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The width and height of an aligned face, in pixels.  [default: 256]"
        ),
    ] = None,
) -> None:
    """Turn photographs into aligned stimuli that match in luminance, histogram or spectrum."""
    print(f"Equated {counted(result.images, 'picture')}, listed in {result.manifest}")
