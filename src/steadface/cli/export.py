from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.cli._subcommand import subcommand


@subcommand("crop value_range bgr jobs")
def command(
    result: "steadface.Exported",
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="An ONNX network, an HT model, a template book learned on either, or the card of "
            "one of these.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.")],
    fmr: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            help="Store the threshold for this false match rate.  [default: as on the card, or "
            "0.01]",
        ),
    ] = None,
) -> None:
    """Write a model as one ONNX file, with its preprocessing and threshold, for a service."""
    width, height = result.size
    shown = "faces aligned to its landmarks" if result.landmarks else "pictures"
    score = "the cosine" if result.similarity == "cosine" else "the dot product"
    print(f"Wrote {result.path}")
    print(f"Input: {shown}, as uint8 RGB of shape (batch, {height}, {width}, 3)")
    if result.threshold is None:
        print(f"Score by {score}. It has no threshold; export a card from `steadface evaluate`.")
    else:
        rate = f", for a false-match rate of {result.fmr:g}" if result.fmr else ""
        print(f"Accept a pair if {score} is {result.threshold:.6g} or more{rate}")
