from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.cli._options import choice
from steadface.cli._output import print_table
from steadface.cli._subcommand import subcommand


@subcommand("scheduler crop strict seed columns jobs device")
def command(
    result: "steadface.ScreenResult",
    dataset: Annotated[
        str,
        typer.Argument(
            metavar="DATASET",
            help="A folder or table of people, classes or stimuli; lfw; or heads to render some.",
        ),
    ],
    layers: Annotated[int, typer.Option(metavar="1..8", help="The depth of the models.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the record, winners and report.")],
    candidates: Annotated[
        int | None, typer.Option(metavar="N", help="How many random models to try.")
    ] = None,
    start: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL", help="An HT model to refine, in place of random ones. Repeat for more."
        ),
    ] = None,
    objective: Annotated[
        str,
        typer.Option(
            metavar="verify|classify|rdm:FILE|python:MODULE:CALLABLE",
            help="Tell pairs apart, name classes, fit a dissimilarity matrix, or raise a function.",
        ),
    ] = "verify",
    strategy: Annotated[
        str | None,
        choice(
            "halving|random|tpe",
            "Drop poor models early, score all in full, or let scores guide the search.  "
            "[default: halving; random for a function]",
        ),
    ] = None,
    refine: Annotated[
        int,
        typer.Option(metavar="ROUNDS", help="Then try small changes to the best models."),
    ] = 0,
    space: Annotated[
        str | None,
        typer.Option(
            metavar="wide|FILE",
            help="Search our wide space, or that of a JSON file, in place of the paper's.",
        ),
    ] = None,
    align: Annotated[
        str | None,
        choice(
            "detect|none",
            "Find and align each face, or take it as it is.  [default: detect to verify, or none]",
        ),
    ] = None,
) -> None:
    """Search many random HT models for the best. The same command again resumes."""
    from steadface.experiments.screening.results import score_text

    scores = {"Score": "score"}
    if result.best[0].held_out is not None:
        scores["Held out"] = "held_out"
    print_table(
        ("Model", *scores, "Candidate", "Dimensions"),
        [
            (
                one.spec,
                *(score_text(result, getattr(one, name)) for name in scores.values()),
                one.candidate,
                f"{one.dimensions:,}",
            )
            for one in result.best
        ],
    )
    print(
        f"\n{result.finished:,} candidates, {result.failed:,} failed; "
        f"{result.reused:,} scores reused. Report: {out / 'report.html'}"
    )
