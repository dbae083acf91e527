"""Fig. 2: how well randomly drawn models of each depth score."""

from collections.abc import Iterator

import numpy as np

from steadface.base.digests import digest
from steadface.experiments.screening.run import screen
from steadface.papers.experiment import (
    Claim,
    Experiment,
    Measured,
    Values,
    from_percent,
    in_points,
    listed,
)
from steadface.papers.report.panels import Lines, Series, Table
from steadface.papers.run import Run

_TABLE = "Accuracy by quantile"
_CANDIDATES, _QUICK_CANDIDATES = 200, 12
_QUANTILES = {
    "worst": 0,
    "5%": 0.05,
    "25%": 0.25,
    "median": 0.5,
    "75%": 0.75,
    "95%": 0.95,
    "99%": 0.99,
    "best": 1,
}
_PUBLISHED = from_percent(
    _QUANTILES,
    {
        "HT-L2": (46.9, 54.7, 60.4, 64.3, 67.7, 72.3, 75.1, 79.2),
        "HT-L3": (45.9, 52.8, 58.1, 62.0, 66.0, 72.6, 76.4, 81.7),
    },
)


def measure(run: Run) -> Measured:
    ours: Table = {}
    panels, notes, checksums = [], [], []
    shares = list(_QUANTILES.values())
    for layers, family in enumerate(_PUBLISHED, 2):
        found = screen(
            run.dataset("lfw"),
            layers=layers,
            candidates=_QUICK_CANDIDATES if run.quick else _CANDIDATES,
            out=run.out / f"screen-l{layers}",
            strategy="random",
            align=run.align,
            seed=run.seed,
        )
        scores = sorted(one.scores[-1] for one in found.ranking if one.scores[-1] is not None)
        ours[family] = dict(zip(_QUANTILES, np.quantile(scores, shares).tolist(), strict=True))
        curves = [
            Series("ours", scores, np.linspace(0, 1, len(scores))),
            Series("ours", list(_PUBLISHED[family].values()), shares, published=True),
        ]
        panels.append(Lines(family, "Accuracy", "Candidates that score less", curves, percent="xy"))
        notes.append(
            f"{len(scores)} {family} candidates were scored on {found.dataset}, {found.protocol}."
        )
        checksums.append(found.provenance.data_checksum)
    return Measured({_TABLE: ours}, panels, notes, digest(checksums))


def check(values: Values) -> Iterator[Claim]:
    worst = {family: cells["worst"] for family, cells in values[_TABLE].items()}
    yield Claim(
        "The worst candidate of each depth is within 5 points of chance",
        max(worst.values()) <= 0.55,
        listed(worst),
    )
    leads = {family: cells["best"] - cells["median"] for family, cells in values[_TABLE].items()}
    yield Claim(
        "The best is at least 8 points above the median",
        min(leads.values()) >= 0.08,
        in_points(leads),
    )


EXPERIMENT: Experiment = Experiment(
    name="pinto-fig-2",
    shows="Scores of random HT models",
    photographs="LFW",
    minutes=60,
    method="Candidates are drawn uniformly from the paper's space, and each is scored in full on "
    "View 1: dropping poor ones early would bias the distribution. The folders screen-l2 and "
    "screen-l3 hold the two screens.",
    differences="The paper scored 5,914 HT-L2 and 6,916 HT-L3 models, so its extremes lie further "
    "out. It used LFW-a, and a screening read-out that it does not describe.",
    measure=measure,
    check=check,
    published={_TABLE: _PUBLISHED},
)
