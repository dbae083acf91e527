from typing import Annotated

import typer

import steadface
from steadface.cli._subcommand import subcommand


@subcommand()
def command(
    result: "steadface.Fetched",
    name: Annotated[str, typer.Argument(metavar="lfw|detector", help="What to download.")],
) -> None:
    """Download the LFW data set or the face detector, and print its path.

    The download is checked against its checksum.
    """
    print(result.path)
