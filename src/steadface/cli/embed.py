from pathlib import Path
from typing import Annotated

import typer

import steadface
from steadface.base.terminal import counted
from steadface.cli._options import MODEL_HELP
from steadface.cli._subcommand import subcommand


@subcommand("align face crop value_range bgr strict scheduler columns jobs device")
def command(
    result: "steadface.Embedding",
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH", help="Photographs, folders of them, or a table that lists them."
        ),
    ],
    model: Annotated[str, typer.Option("--model", metavar="MODEL", help=MODEL_HELP)],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="The .npz file or the .zarr store to write. A store suits large jobs: a "
            "cluster's workers write it themselves, and a run that was stopped resumes.",
        ),
    ],
    layer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Read this inner layer instead of the model's output. `steadface layers` lists "
            "them.",
        ),
    ] = None,
) -> None:
    """Compute the embedding of each photograph, and write them all to one file.

    The file holds the NumPy arrays `vectors`, `paths` and `shape`.
    """
    vectors = counted(result.images, "vector")
    print(f"Wrote {vectors} of {'×'.join(map(str, result.shape))} values to {result.out}")
