"""The options of a template book, shared by `learn` and `benchmark --learn`."""

from typing import Annotated

import typer

from steadface.cli._options import choice

Method = Annotated[
    str | None,
    choice(
        "bayes|paper",
        "bayes whitens the variation within orbits; paper follows Liao, Leibo & Poggio.  "
        "[default: bayes]",
    ),
]
Components = Annotated[
    int | None,
    typer.Option(metavar="N", help="Principal components to keep.  [default: the method's own]"),
]
MinOrbit = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="Leave out groups with fewer pictures.  [default: the method's own]"
    ),
]
Response = Annotated[
    str | None,
    choice("dot|tanh|gaussian", "For --method paper.  [default: dot]"),
]
Pooling = Annotated[
    str | None,
    typer.Option(
        metavar="NAMES",
        help="For --method paper: any of mean,l1,l2,l5,max,cdf.  [default: mean]",
    ),
]
