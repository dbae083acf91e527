from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.base.terminal import counted
from steadface.cli._options import MODEL_HELP
from steadface.cli._subcommand import subcommand


@subcommand(
    "method components min_orbit response pooling objects align face strict crop value_range "
    "bgr seed scheduler columns jobs device"
)
def command(
    learned: "steadface.Learned",
    out: Annotated[Path, typer.Option(metavar="FILE.book", help="The book to write.")],
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="A folder of photographs, a folder with a sub-folder for each person, videos, "
            "the embeddings that `embed` wrote, or the word heads for rendered ones. With "
            "--align none, a video may show any object.",
            callback=lambda typed: typed or [],
        ),
    ] = None,
    unlabelled: Annotated[
        bool,
        typer.Option(
            "--unlabelled",
            "--unlabeled",
            help="Ignore folders and names, and find out from the images which show the same "
            "person.",
        ),
    ] = False,
    features: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help=f"The model whose embeddings the book is learned on. {MODEL_HELP}",
            show_default="multiscale-v2 for aligned faces",
        ),
    ] = None,
    transform: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="Make a group from each image by changing copies of it. Any of shift, rotation, "
            "scale, turn, light, mask, sunglasses, blur, noise, resolution, occlusion, jpeg, "
            "darkness and motion.",
        ),
    ] = None,
    heads: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="How many heads to render.  [default: as many as for signatures, or 500 if "
            "--transform names an axis of the audit]",
        ),
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Write a contact sheet that shows the groups."),
    ] = None,
) -> None:
    """Learn a face model from photographs, videos or rendered heads, with or without labels.

    The model is a template book. It learns to ignore what varies within a group of images that show
    one person or object. Every command takes the book as its MODEL.
    """
    print(
        f"Wrote {learned.out}. Of {learned.groups:,} groups with {learned.images:,} images, "
        f"it learned from {learned.groups - learned.held_out:,}."
    )
    if learned.found:
        several = sum(len(group) > 1 for group in learned.found)
        print(f"It found {counted(several, 'group')} of several images; --sheet shows them.")
    if learned.eer is not None and learned.eer_without_book is not None:
        print(
            f"Held-out groups have an equal error rate of {learned.eer:.1%} with the book, and "
            f"{learned.eer_without_book:.1%} without."
        )
        if learned.eer > learned.eer_without_book:
            print("The book harms: use its feature model alone, or learn from more groups.")
    if learned.not_drawn:
        images = counted(learned.not_drawn, "unlabelled image")
        print(f"It left out {images} at random, to keep within its limit.")
    if learned.too_small:
        groups = counted(learned.too_small, "group")
        print(f"Left out {groups} with too few images; see --min-orbit.")
    if learned.calibrated:
        print(f"The other {learned.held_out:,} were held out, to calibrate its thresholds.")
    else:
        print(
            "It has no thresholds, which take photographs of ten people or more: verify and "
            "identify need --threshold, or a card from `steadface calibrate`."
        )
