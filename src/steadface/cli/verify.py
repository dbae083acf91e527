from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.base.terminal import counted
from steadface.cli._output import printable
from steadface.cli._subcommand import subcommand
from steadface.cli._verdicts import describe_face, describe_thresholds

_HEADLINES = {"same": "Same person", "different": "No match", "unsure": "Unsure"}


@subcommand("model far threshold align crop value_range bgr jobs device")
def command(
    verdict: "steadface.Verdict",
    a: Annotated[Path, typer.Argument(metavar="A", help="The first photograph.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="The second photograph.")],
    cohort: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="About 30 photographs of other people from the same source. The score is "
            "normalised by them.",
        ),
    ] = None,
    face: Annotated[
        str,
        typer.Option(
            metavar="WHICH[,WHICH]",
            help="Which face to use where a photograph shows several: largest, central, or a "
            "number from 1 at the left. Give two to choose in A and in B.",
        ),
    ] = "largest",
) -> None:
    """Say whether two photographs show the same person.

    The verdict is same or different. With a built-in model's own thresholds and no --cohort, it may
    also be unsure. The exit status is 0 for every verdict, and 2 if a photograph shows no face. The
    built-in models make too many errors for access control.
    """
    pictures = counted(verdict.cohort_images, "picture")
    adapted = f", adapted to a cohort of {pictures}" if verdict.cohort_images else ""
    print(f"{_HEADLINES[verdict.verdict]}: score {verdict.score:.3f}{adapted}")
    print(describe_thresholds(verdict))
    if verdict.advice:
        print(verdict.advice)
    for used in verdict.photos:
        faces = describe_face(used.faces_found, used.face)
        print(f"{printable(used.photo)}: {faces}")
