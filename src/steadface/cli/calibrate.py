from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.cli._options import MODEL_HELP
from steadface.cli._output import print_table
from steadface.cli._subcommand import subcommand


@subcommand("align face strict crop value_range bgr seed columns jobs device")
def command(
    result: "steadface.Calibrated",
    model: Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    out: Annotated[Path, typer.Option(metavar="FILE.card.json", help="The card to write.")],
    people: Annotated[
        Path | None,
        typer.Argument(
            metavar="PEOPLE",
            help="Photographs of ten people or more, on which to measure the thresholds: a folder "
            "with a sub-folder for each person, or a table.",
        ),
    ] = None,
) -> None:
    """Write a model's card: a file with its preprocessing and its thresholds.

    Without PEOPLE, the card holds only the preprocessing. Every command takes a card as its MODEL.
    """
    from steadface.representations.card import read_card

    print(f"Wrote {result.path}")
    if flags := read_card(out).describe():
        print(f"Input: {flags} ({result.about or 'as stated'})")
    if result.threshold is not None:
        print(f"Kept its threshold of {result.threshold:g}, which verify uses without --far")
    if measured := result.calibration:
        print(f"Thresholds, from {result.images:,} pictures of {measured.measured_on}:")
        rows = [
            (f"{rate:g}", f"{threshold:.3f}", f"{1 - accepted:.1%}")
            for rate, threshold, accepted in zip(
                measured.rates, measured.thresholds, measured.true_accepts, strict=True
            )
            if f"{rate:e}".startswith("1.000")
        ]
        print_table(("--far", "Threshold", "Genuine pairs rejected (FNMR)"), rows)
