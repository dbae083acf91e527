"""The options and wording that `verify` and `identify` share."""

from typing import Annotated

import typer

from steadface.cli._output import printable

Far = Annotated[
    float | None,
    typer.Option(
        metavar="RATE",
        help="The chance of accepting a stranger; sets the threshold.  [default: 0.01]",
    ),
]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="SCORE", help="The least score of a match, in place of --far."),
]


def describe_threshold(threshold: float, far: float | None, calibrated_on: str | None) -> str:
    if far is None:
        return f"Threshold {threshold:.3f}, as given."
    source = printable(calibrated_on)
    return f"Threshold {threshold:.3f}, for {100 * far:g}% false accepts on {source}."


def describe_face(faces_found: int | None, face: int | None) -> str:
    if faces_found is None:
        return "taken as it is"
    return (
        "1 face" if faces_found == 1 else f"{faces_found} faces; used number {face} from the left"
    )
