"""Figs. 1 and 2: distribution functions of two faces' responses to one template's orbit."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from steadface.base.digests import digest
from steadface.papers.experiment import Claim, Experiment, Measured, Values
from steadface.papers.liao import distributions, heads
from steadface.papers.liao.distributions import PLANAR, TRANSFORMATIONS, VIEWS, Responses
from steadface.papers.report.panels import Lines, Series, Table
from steadface.papers.run import Run

_TABLE = "Mean area between curves"


def measure(names: Sequence[str], run: Run) -> Measured:
    source = Responses(templates=1, faces=2, seed=run.seed)
    found = {name: source.under(TRANSFORMATIONS[name])[0] for name in names}
    ours: Table = {}
    panels = []
    for name, responses in found.items():
        members = responses.shape[1]
        # The area between two distribution functions is the mean gap between the sorted values.
        areas = cdist(responses, responses, "cityblock") / members
        same, different = distributions.same_and_different(areas)
        ours[name] = {"one face": same, "two faces": different}
        shares = np.arange(1, members + 1) / members
        curves = [Series(f"face {row // VIEWS + 1}", x, shares) for row, x in enumerate(responses)]
        panels.append(Lines(name, "Response", "Share of the orbit below it", curves))
    return Measured({_TABLE: ours}, panels, [source.note], digest(*found.values()))


def check(values: Values) -> Iterator[Claim]:
    for name, areas in values[_TABLE].items():
        yield Claim(
            f"{name}: the curves of one face lie closer together than those of two faces",
            areas["one face"] < areas["two faces"],
            f"The mean area between them is {areas['one face']:.5f} for one face, and "
            f"{areas['two faces']:.5f} for two",
            by_paper=True,
        )


EXPERIMENTS: list[Experiment] = [
    Experiment(
        name=name,
        shows=f"Response distributions under {changes}",
        minutes=0.05,
        method=distributions.METHOD,
        differences=f"{heads.DIFFERENCES} The image size and the ranges are our choice.",
        measure=partial(measure, names),
        check=check,
        formats={_TABLE: ".5f"},
    )
    for name, changes, names in (
        ("liao-fig-1", "shift and in-plane rotation", PLANAR),
        ("liao-fig-2", "rotation in depth and light", list(TRANSFORMATIONS)[len(PLANAR) :]),
    )
]
