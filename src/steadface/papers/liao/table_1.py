"""Table 1: Kolmogorov–Smirnov statistics between the response distributions of faces."""

from collections.abc import Iterator

import numpy as np

from steadface.base.digests import digest
from steadface.base.runtime import parallel_map
from steadface.papers.experiment import Claim, Experiment, Measured, Values, listed
from steadface.papers.liao import distributions, heads
from steadface.papers.liao.distributions import TRANSFORMATIONS, Responses, ratio
from steadface.papers.report.panels import Bars, Table
from steadface.papers.run import Run

_TABLE = "Mean Kolmogorov–Smirnov statistic"


def _row(same: float, different: float) -> dict[str, float]:
    return {"same": same, "different": different, "ratio": ratio(same, different)}


_PUBLISHED = {
    "Translation": _row(0.0, 1.9420),
    "In-plane rotation": _row(0.2160, 19.1897),
    "Rotation in depth": _row(2.8698, 5.2950),
    "Illumination": _row(1.9636, 2.8809),
}


def ks_statistics(samples: np.ndarray) -> np.ndarray:
    """The largest gap between the distribution functions of each two sorted rows."""
    own = np.array([np.searchsorted(row, row, "right") for row in samples])
    above = np.array([(own - np.searchsorted(row, samples, "right")).max(1) for row in samples])
    return np.maximum(above, above.T) / samples.shape[1]


def measure(run: Run) -> Measured:
    source = Responses.for_a_table(run)
    found = {name: source.under(one) for name, one in TRANSFORMATIONS.items()}
    ours: Table = {}
    for name, responses in found.items():
        mean = np.mean(list(parallel_map(ks_statistics, responses)), axis=0)
        ours[name] = _row(*distributions.same_and_different(mean))
    ratios = {name: {"ours": cells["ratio"]} for name, cells in ours.items()}
    theirs = {name: {"ours": cells["ratio"]} for name, cells in _PUBLISHED.items()}
    panel = Bars("", "Same face / different faces", ratios, theirs, percent=False)
    return Measured({_TABLE: ours}, [panel], [source.note], digest(*found.values()))


def check(values: Values) -> Iterator[Claim]:
    table = values[_TABLE]
    yield Claim(
        "In every row, the statistic is smaller for the same face than for different faces",
        all(cells["same"] < cells["different"] for cells in table.values()),
        "Ratios: " + listed({name: cells["ratio"] for name, cells in table.items()}, ".4f"),
        by_paper=True,
    )
    shifted = table["Translation"]["same"]
    yield Claim(
        "For shifts of the same face, it is zero", shifted == 0, f"It is {shifted:g}", by_paper=True
    )


EXPERIMENT: Experiment = Experiment(
    name="liao-table-1",
    shows="Kolmogorov–Smirnov statistics",
    minutes=0.2,
    method=distributions.METHOD,
    differences=f"{heads.DIFFERENCES} Our statistic lies in 0..1. The paper does not state the "
    "scale of its own, so compare the ratios.",
    measure=measure,
    check=check,
    published={_TABLE: _PUBLISHED},
    unscaled=("same", "different"),
    formats={_TABLE: ".4f"},
)
