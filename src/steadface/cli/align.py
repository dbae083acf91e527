from pathlib import Path
from typing import Annotated

import typer

from steadface.cli import _options as options
from steadface.cli import _output


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Photographs or folders.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
    face: Annotated[
        str,
        typer.Option(
            metavar="largest|central|N", help="Which face; N counts from the left, starting at 1."
        ),
    ] = "largest",
    strict: options.Strict = False,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Write the face of each photograph as a 250×250 PNG, upright and in the standard place."""
    from steadface.api.align import align

    result = align(paths, out=out, face=face, strict=strict, jobs=jobs, progress=True)
    if json:
        _output.print_json(result)
    else:
        print(f"Wrote {result.images:,} aligned face{'s' * (result.images > 1)} to {result.out}")
        _output.print_skipped(result.skipped)
