from pathlib import Path
from typing import Annotated, Any

import typer

import steadface
from steadface.base.terminal import counted
from steadface.cli._options import choice
from steadface.cli._subcommand import subcommand


def _values(meaning: str) -> Any:
    return typer.Option(metavar="VALUES", help=meaning)


@subcommand("objects grey luminance contrast match oval seed jobs")
def command(
    result: "steadface.RenderResult",
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the images and manifest.csv.")
    ],
    identities: Annotated[
        str | None,
        typer.Option(
            metavar="N|LIST",
            help="How many heads to render, or which ones, as in 3,17 or 10:19.  [default: 8, or "
            "all meshes]",
        ),
    ] = None,
    count: Annotated[
        int,
        typer.Option(
            metavar="N", help="How many images to render of each head in each combination."
        ),
    ] = 1,
    level: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="The level of variation of Pinto & Cox, from 0 to 6. It draws at random "
            "whichever of yaw, pitch, x, y and scale you do not give.",
        ),
    ] = 0,
    yaw: Annotated[str | None, _values("Turn the head to the right, in degrees.")] = None,
    pitch: Annotated[str | None, _values("Tilt the head upwards, in degrees.")] = None,
    roll: Annotated[str | None, _values("Roll the head anticlockwise, in degrees.")] = None,
    x: Annotated[str | None, _values("Shift right, as a fraction of the frame.")] = None,
    y: Annotated[str | None, _values("Shift down, as a fraction of the frame.")] = None,
    scale: Annotated[
        str | None, _values("The head's size. At 1, it is half as tall as the frame.")
    ] = None,
    light_azimuth: Annotated[
        str | None, _values("Degrees of the light to the right of the camera.  [default: -25]")
    ] = None,
    light_elevation: Annotated[
        str | None, _values("Degrees of the light above the camera.  [default: 30]")
    ] = None,
    expression: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="Any of neutral, smile, laugh, surprise, anger, sadness, disgust, fear, pucker "
            "and blink, or all.",
        ),
    ] = None,
    expression_strength: Annotated[
        str | None, _values("From 0 (neutral) to 1 (full).  [default: 1]")
    ] = None,
    gaze_yaw: Annotated[str | None, _values("Turn the eyes to the right, in degrees.")] = None,
    gaze_pitch: Annotated[str | None, _values("Turn the eyes upwards, in degrees.")] = None,
    rotate: Annotated[
        str | None, _values("Turn the finished image anticlockwise, in degrees. 180 inverts it.")
    ] = None,
    lamp: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="The kind of light: soft, or hard like a flash in a dark room.  [default: soft]",
        ),
    ] = None,
    wear: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="What the head wears: any of nothing, mask, sunglasses, glasses, mask+sunglasses "
            "and mask+glasses.",
        ),
    ] = None,
    wear_style: Annotated[
        str | None, _values("A number that picks the colour and cut of what is worn.  [default: 0]")
    ] = None,
    motion: Annotated[str | None, _values("The length of the motion blur, in pixels.")] = None,
    darkness: Annotated[
        str | None, _values("How many times the light is halved. The sensor's noise then shows.")
    ] = None,
    jpeg: Annotated[
        str | None, _values("The JPEG quality, from 1 to 100 (no compression).  [default: 100]")
    ] = None,
    sex: Annotated[
        str | None, _values("female, male, or a number from 0 to 1.  [default: each head's own]")
    ] = None,
    age: Annotated[
        str | None, _values("The age, from 25 to 90 years.  [default: each head's own]")
    ] = None,
    caricature: Annotated[
        str | None,
        _values(
            "0 is the average face, 1 the head itself, more a caricature, and -1 its anti-face."
        ),
    ] = None,
    morph: Annotated[
        str | None,
        _values("How far to morph each head, from 0 (itself) to 1 (the head of --towards)."),
    ] = None,
    towards: Annotated[
        int | None, typer.Option(metavar="N", help="The number of the head to morph towards.")
    ] = None,
    albedo: Annotated[
        str,
        choice(
            "own|equal|shared",
            "own gives each head its own skin colour and hairstyle. equal gives all one skin "
            "colour and short hair. shared makes all bald and paints them alike.",
        ),
    ] = "equal",
    size: Annotated[
        int, typer.Option(metavar="N", help="The width and height of each image, in pixels.")
    ] = 200,
    background: Annotated[
        str | None,
        typer.Option(
            metavar="KIND",
            help="none (black), noise, scrambled, natural, transparent, or a grey level 0 to 255.  "
            "[default: none, or natural with --backgrounds]",
        ),
    ] = None,
    backgrounds: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A folder of photographs to put behind the heads, instead of the bundled ones.",
        ),
    ] = None,
    movie: Annotated[
        bool, typer.Option("--movie", help="Write one MP4 file for each head.")
    ] = False,
    fps: Annotated[
        float, typer.Option(metavar="NUMBER", help="The frames a second of a movie.")
    ] = 25,
) -> None:
    """Render synthetic heads or other objects, and list each image's parameters.

    VALUES is a number (30), a list (-30,0,30), steps (-90:90:15), or a range to draw from at random
    (-30:30). Every head is rendered in every combination of the listed values.
    """
    pictures = counted(result.images, "frame" if movie else "picture")
    print(f"Rendered {pictures}, listed in {result.manifest}")
    if 0 < result.photographs < (result.identities if movie else result.images):
        pool = counted(result.photographs, "photograph")
        print(f"The pool holds {pool}, so backgrounds recur in other crops.")
