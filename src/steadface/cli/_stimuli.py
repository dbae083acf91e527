"""Options of the commands that make stimuli."""

from typing import Annotated

import typer

Objects = Annotated[
    str | None,
    typer.Option(
        metavar="DIR|CLASS",
        help="In place of heads: OBJ, PLY, glTF or STL meshes, or generated chairs or paperclips.",
    ),
]
Grey = Annotated[bool, typer.Option("--grey", "--gray", help="Write grey pictures.")]
Oval = Annotated[bool, typer.Option("--oval", help="Show only the inner face.")]
Luminance = Annotated[
    float | None,
    typer.Option(metavar="NUMBER", help="Give each inner face this mean grey level, such as 128."),
]
Contrast = Annotated[
    float | None,
    typer.Option(metavar="NUMBER", help="Give it this standard deviation, such as 40."),
]
Match = Annotated[
    str | None,
    typer.Option(
        metavar="NAMES",
        help="Give all their average luminance, histogram, frequencies or spectrum.",
    ),
]
