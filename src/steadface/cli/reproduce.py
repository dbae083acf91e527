from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import steadface
from steadface.cli._output import print_table
from steadface.cli._subcommand import subcommand

if TYPE_CHECKING:
    from steadface.papers.results import Outcome


@subcommand("align seed jobs device")
def command(
    result: "steadface.Reproduction",
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME",
            help="The experiments to run, or all. Without a name, it lists them.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The folder for report.html, results.json and the figures."
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Run smaller versions, which the report marks as such.")
    ] = False,
    dataset: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DIR",
            help="A folder of photographs. Repeat the flag for liao-fig-5 and audit-evidence.  "
            "[default: lfw, once fetched]",
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="A trained network for audit-evidence. Repeat the flag for several.",
        ),
    ] = None,
    templates: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A folder of people from which liao-fig-4 and liao-fig-5 learn their templates.  "
            "[default: each fold's training people]",
        ),
    ] = None,
    backgrounds: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A folder of photographs to put behind the heads, instead of the bundled ones.",
        ),
    ] = None,
) -> None:
    """Compute the tables and figures of the two papers, and check their claims.

    If you stop it, the same command resumes.
    """
    if names and out:
        for outcome in result.experiments:
            _print_outcome(outcome)
        print(f"\nReport: {out / 'report.html'}")
    else:
        rows = [
            (one.name, one.shows, one.photographs or "none", _duration(one.minutes))
            for one in result.experiments
        ]
        print_table(("Name", "Shows", "Data needed", "Time on 2 cores"), rows)


def _print_outcome(outcome: "Outcome") -> None:
    from steadface.papers.catalogue import EXPERIMENTS
    from steadface.papers.report.page import grids

    print(f"{outcome.name}{' (quick version)' if outcome.quick else ''}: {outcome.shows}")
    for heading, checks in outcome.headed_checks().items():
        print(f"  {heading}")
        for check in checks:
            print(f"    {'holds' if check.holds else 'FAILS'}  {check.claim}")
            print(f"           {check.evidence}")
    if outcome.gaps:
        print("  How near the published numbers are")
    for grid in grids(outcome, EXPERIMENTS[outcome.name].formats):
        if grid.nearness:
            print(f"    {grid.title}. {grid.nearness}")


def _duration(minutes: float) -> str:
    return f"{60 * minutes:.0f} s" if minutes < 1 else f"{minutes:.0f} min"
