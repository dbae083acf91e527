"""What the commands that take many photographs share."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from steadface.api._photos import Skipped

Face = Annotated[
    str,
    typer.Option(
        metavar="largest|central|N", help="Which face to use; N counts from 1 at the left."
    ),
]


def print_skipped(skipped: Sequence["Skipped"]) -> None:
    """A file's name may hold control characters, which must not reach the terminal."""
    for file in skipped:
        line = f"Skipped {file.path}: {file.reason}"
        print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=sys.stderr)
