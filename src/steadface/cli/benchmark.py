from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.cli._options import MODEL_HELP, choice
from steadface.cli._output import print_table
from steadface.cli._subcommand import subcommand


@subcommand(
    "method components min_orbit response pooling align face strict value_range bgr seed "
    "scheduler columns jobs device"
)
def command(
    result: "steadface.Benchmark",
    dataset: Annotated[
        str,
        typer.Argument(
            metavar="DATASET",
            help="A folder of people, the folder of a published data set, a table, or lfw after "
            "`steadface fetch lfw`.",
        ),
    ],
    model: Annotated[
        list[str],
        typer.Option(
            "--model", metavar="MODEL", help=f"{MODEL_HELP} Repeat the flag to blend models."
        ),
    ],
    readout: Annotated[
        str | None,
        choice(
            "svm|paper|cosine|own",
            "How two embeddings become a score. paper is the SVM of Pinto & Cox, and svm is "
            "the same on standardised embeddings. cosine and own put a threshold on the "
            "cosine, or on the model's own similarity.  [default: svm for hand-built models, "
            "and otherwise own]",
        ),
    ] = None,
    crop: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BOX",
            help="The part of the aligned 250×250 face that the model sees: whole, face, arcface, "
            "left,top,right,bottom in pixels, or paper for the three crops of Pinto & Cox. "
            "Repeat the flag to blend crops.  [default: the model's own]",
        ),
    ] = None,
    family: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A label for each --model. Models with the same label count as one in a blend.",
        ),
    ] = None,
    weight: Annotated[
        list[float] | None,
        typer.Option(
            metavar="NUMBER",
            help="The weight in a blend of each family or, without families, of each --model.  "
            "[default: 1]",
        ),
    ] = None,
    mirror: Annotated[
        bool,
        typer.Option(
            "--mirror", help="Average each image's embedding with that of its mirror image."
        ),
    ] = False,
    pairs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use this list of pairs instead of the data set's own."),
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="One of the data set's protocols: view2 or view1 for LFW, and FF or FP for CFP.",
        ),
    ] = None,
    learn: Annotated[
        bool,
        typer.Option(
            "--learn",
            help="Learn a template book on the model in each fold, from the training people, as "
            "`steadface learn` does.",
        ),
    ] = False,
    unlabelled: Annotated[
        bool,
        typer.Option(
            "--unlabelled",
            "--unlabeled",
            help="With --learn: hide the names of the training people from the book.",
        ),
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A folder for results.json, scores.csv, roc.csv and roc.png."
        ),
    ] = None,
) -> None:
    """Measure a model's verification accuracy on a data set, such as LFW.

    The task is to say whether two images show the same person. Whatever is fitted for a test fold
    comes from the other folds.
    """
    print_table(("Accuracy", _with_error(result.accuracy, result.sem)), _details(result))


def _with_error(accuracy: float, sem: float) -> str:
    return f"{accuracy:.2%} ± {100 * sem:.2f}"


def _details(result: "steadface.Benchmark") -> list[tuple[str, str]]:
    rows = []
    if paper := result.published:
        rows.append(("Published", f"{paper.accuracy:.2%} ({paper.source})"))
    if fresh := result.without_view1:
        score = _with_error(fresh.accuracy, fresh.sem)
        rows.append(("Without View 1", f"{score} on the {fresh.pairs:,} pairs not in View 1"))
    rules = f" ({result.lfw_rules})" if result.lfw_rules else ""
    far, tar = result.roc.from_one_percent()
    rows += [
        ("AUC", f"{result.auc:.4f}"),
        ("True accepts", f"{tar:.1%} of genuine pairs, at an FMR of {far:.0%}"),
        ("Folds", " ".join(f"{100 * fold.accuracy:.1f}" for fold in result.per_fold)),
        ("Model", result.describe_models()),
        ("Read-out", result.readout),
        ("Protocol", f"{result.dataset}, {result.protocol}{rules}"),
        ("Data", f"{result.pairs:,} test pairs; {result.images:,} pictures in all"),
    ]
    if result.no_face:
        rows.append(
            ("No face found", f"{result.no_face:,} of the pictures, whose pairs count as rejected")
        )
    if result.skipped_pairs:
        rows.append(
            ("Skipped", f"{result.skipped_pairs:,} pairs whose pictures are missing or unusable")
        )
    return rows
