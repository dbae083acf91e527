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
            help="A folder with a sub-folder for each person, a published data set, a CSV file "
            "with the columns path and person, an .npz file or a .zarr store of embeddings, "
            "or a CSV file with the columns score and same.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="DIR", help="The folder for report.html, results.json and the cards."),
    ],
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help=f"{MODEL_HELP} Repeat the flag to compare models.  [default: signatures]",
        ),
    ] = None,
    fmr: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            help="The false match rate to set the threshold for: the share of impostor pairs to "
            "accept.  [default: 0.001, or the lowest that the pairs can support]",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="SCORE",
            help="Measure the error rates at this threshold, such as the one that you use now.",
        ),
    ] = None,
    across: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Score only the pairs whose two images differ in this column."
        ),
    ] = None,
    gallery: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN=VALUE",
            help="Also test identification. Enrol the images that have this value in this column, "
            "and search among them for all the others.",
        ),
    ] = None,
    fpir: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            help="The false positive identification rate: the share of searches for people who "
            "are not enrolled that may return a name.  [default: 0.01 with --gallery]",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Split the error rates by a column of the source, or by face_size, brightness, "
            "sharpness or yaw. Repeat the flag for several.",
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder of an earlier evaluation. Exit with status 1 if a model is clearly "
            "worse than it was there.",
        ),
    ] = None,
    no_faces: Annotated[
        bool, typer.Option("--no-faces", help="Leave all photographs out of the report.")
    ] = False,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="One of the data set's protocols, or all to score every pair."
        ),
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score only the pairs in this list.")
    ] = None,
) -> None:
    """Compare models on your own photographs, choose a threshold, and write a report.

    It scores every genuine pair (one person twice) and every impostor pair (two people). It then
    gives each model's false non-match rate (FNMR) at the false match rate (FMR) that you ask for. A
    card for each model holds its preprocessing and its threshold.
    """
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
