from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.cli._options import MODEL_HELP
from steadface.cli._output import print_tables
from steadface.cli._subcommand import subcommand


def _verdict(result: "steadface.Evaluation") -> list[str]:
    from steadface.experiments.evaluation.report.findings import about_baseline

    return [" ".join(finding).strip() for finding in about_baseline(result)]


@subcommand("align face strict crop value_range bgr seed scheduler columns jobs device", _verdict)
def command(
    result: "steadface.Evaluation",
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A folder of people or a data set; a CSV of path and person; "
            "an .npz file or a .zarr store of vectors; or a CSV of score and same.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where report.html, results.json and the cards go.")
    ],
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help=f"{MODEL_HELP} Repeat to compare.  [default: signatures]",
        ),
    ] = None,
    fmr: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            help="The share of strangers' pairs to accept.  "
            "[default: 0.001, or the lowest that the pairs support]",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="SCORE", help="Give the rates at a threshold that is in use."),
    ] = None,
    across: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Score only pairs whose pictures differ in a column."),
    ] = None,
    gallery: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN=VALUE", help="Enrol these pictures, and search for all the others."
        ),
    ] = None,
    fpir: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            help="The share of strangers' searches that may name somebody.  "
            "[default: 0.01 with --gallery]",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Split the rates by a column of the source, or by face_size, brightness, "
            "sharpness or yaw. Repeat for several.",
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="An earlier run's folder. Exit 1 if a model is worse."),
    ] = None,
    no_faces: Annotated[
        bool, typer.Option("--no-faces", help="Leave all pictures out of the report.")
    ] = False,
    protocol: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="One of the data set's, or all for every pair."),
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score this list of pairs alone.")
    ] = None,
) -> None:
    """Choose a model and its threshold on your own pictures, and write a report."""
    from steadface.experiments.evaluation.report import findings, tables
    from steadface.experiments.gated_output import report_folder

    groups = (tables.group_table(result.best, name) for name in result.provenance.settings["by"])
    searches = [tables.identification_table(result)] if result.gallery else []
    print(findings.scope(result), end="\n\n")
    print_tables([*searches, tables.model_table(result), *groups])
    for finding in findings.findings(result):
        print(*finding)
    folder = report_folder(out, baseline, result.passed)
    print(f"\nReport: {folder / 'report.html'}")
    if result.best.card:
        print(f"Card:   {folder / result.best.card}")
