from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.cli._output import print_table
from steadface.cli._subcommand import subcommand
from steadface.cli._verdicts import describe_face, describe_thresholds


@subcommand("model far threshold face align strict crop value_range bgr columns jobs device")
def command(
    found: "steadface.Identifications",
    photos: Annotated[
        list[Path], typer.Argument(metavar="PHOTO", help="Photographs, or folders of them.")
    ],
    gallery: Annotated[
        Path,
        typer.Option(
            metavar="DIR",
            help="The known people: a folder with a sub-folder for each person, or a table.",
        ),
    ],
    top: Annotated[
        int, typer.Option(metavar="N", help="How many of the best matches to list.")
    ] = 3,
) -> None:
    """Search a gallery of known people for the person in each photograph.

    The answer is a name, nobody or unsure. The threshold rises with the size of the gallery, and a
    built-in model's scores are adapted to the gallery. The built-in models make too many errors for
    access control.
    """
    rows = (
        (
            result.photo,
            {"different": "nobody", "unsure": "unsure"}.get(result.verdict, result.person),
            ", ".join(f"{match.person} {match.score:.3f}" for match in result.matches),
            describe_face(result.faces_found, result.face),
        )
        for result in found.results
    )
    header = "Photograph", "Person", "Best matches", "Faces"
    print_table(header, rows)
    adapted = " Scores are adapted to it." if found.adapted else ""
    print(
        f"Gallery: {found.gallery_images:,} pictures of {found.gallery_people:,} people.{adapted}"
    )
    print(describe_thresholds(found))
    if found.advice:
        print(found.advice)
