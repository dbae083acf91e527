"""Options that mean the same in every command."""

from inspect import signature
from typing import Annotated, Any

import typer

MODEL_HELP = (
    "A name from `steadface models`, or several joined by +. It may also be an .onnx network, "
    "a .json spec, a .book, a .card.json, hf:OWNER/NAME or python:MODULE:CALLABLE."
)


def choice(names: str, meaning: str) -> Any:
    """An option that takes one of a few words, in any letter case. The library checks it."""
    return typer.Option(metavar=names, help=meaning, parser=str.lower)


def _shared(
    face: Annotated[
        str | None,
        typer.Option(
            metavar="largest|central|N",
            help="Which face to use where an image shows several. N counts from 1 at the left.  "
            "[default: largest, unless a published data set labels the central one]",
        ),
    ] = None,
    strict: Annotated[
        bool,
        typer.Option(
            "--strict", help="Stop at the first file that cannot be used, instead of skipping it."
        ),
    ] = False,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="ROLE=HEADING,...",
            help="Say which column of a table has which role, as in person=id,same=ground_truth.",
        ),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="How many cores to use.  [default: all]")
    ] = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object and nothing else.")
    ] = False,
    objects: Annotated[
        str | None,
        typer.Option(
            metavar="DIR|CLASS",
            help="Render objects instead of heads: chairs, paperclips, or a folder of OBJ, PLY, "
            "glTF or STL meshes.",
        ),
    ] = None,
    crop: Annotated[
        str | None,
        typer.Option(
            metavar="BOX",
            help="The part of the aligned 250×250 face that the model sees: whole, face, arcface, "
            "or left,top,right,bottom in pixels.  [default: the model's own]",
        ),
    ] = None,
    value_range: Annotated[
        str | None,
        typer.Option(
            metavar="LOW,HIGH|imagenet",
            help="The pixel values that an ONNX network expects: a range such as 0,255, imagenet "
            "or mean-subtracted.  [default: as on its card, or found by trial]",
        ),
    ] = None,
    bgr: Annotated[
        bool | None,
        typer.Option(
            "--bgr/--rgb",
            help="The order of the colour channels that an ONNX network expects.  [default: as on "
            "its card, or found by trial]",
            show_default=False,
        ),
    ] = None,
    seed: Annotated[
        int,
        typer.Option(metavar="N", min=0, help="The random seed. Equal seeds give equal results."),
    ] = 0,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Do the work on the Dask cluster whose scheduler has this address.",
        ),
    ] = None,
    device: Annotated[
        str, choice("cpu|cuda", "Run the models on the CPU, or on a GPU through PyTorch.")
    ] = "cpu",
    method: Annotated[
        str | None,
        choice(
            "bayes|paper",
            "How the template book is learned. bayes whitens the variation within each "
            "person's images, and paper follows Liao, Leibo & Poggio.  [default: bayes]",
        ),
    ] = None,
    components: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="How many principal components the book keeps.  [default: the method's own]",
        ),
    ] = None,
    min_orbit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Leave out each orbit (the images of one person or object) that has fewer images "
            "than this.  [default: the method's own]",
        ),
    ] = None,
    response: Annotated[
        str | None,
        choice(
            "dot|tanh|gaussian",
            "How --method paper compares an image with a template.  [default: dot]",
        ),
    ] = None,
    pooling: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="How --method paper pools over one person's templates: any of mean, l1, l2, l5, "
            "max and cdf, joined by commas.  [default: mean]",
        ),
    ] = None,
    align: Annotated[
        str,
        choice(
            "detect|none", "detect finds and aligns each face, and none takes each image as it is."
        ),
    ] = "detect",
    match: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="Make all images share their average luminance, histogram, frequencies or "
            "spectrum.  [default for equate: luminance]",
        ),
    ] = None,
    luminance: Annotated[
        float | None,
        typer.Option(
            metavar="NUMBER", help="Give each inner face this mean grey level, such as 128."
        ),
    ] = None,
    contrast: Annotated[
        float | None,
        typer.Option(
            metavar="NUMBER",
            help="Give each inner face this standard deviation of grey levels, such as 40.",
        ),
    ] = None,
    oval: Annotated[
        bool, typer.Option("--oval", help="Show only the inner face, in an oval.")
    ] = False,
    grey: Annotated[bool, typer.Option("--grey", "--gray", help="Write greyscale images.")] = False,
    model: Annotated[str, typer.Option("--model", metavar="MODEL", help=MODEL_HELP)] = "signatures",
    far: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            help="The share of impostors to accept, which sets the threshold. For verify it is "
            "the false match rate, which other commands call --fmr. For identify it is the "
            "share of searches, which evaluate calls --fpir.  [default: as on the model's "
            "card, or 0.01]",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="SCORE",
            help="The lowest score that counts as a match. Use it instead of --far.",
        ),
    ] = None,
) -> None:
    """Its signature declares the options that a subcommand may take by name."""


SHARED = signature(_shared).parameters
