"""Models set against each other, within a run or across two, by what their results store."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from steadface.protocols.evaluation.results import Comparison, Difference, ModelResult, Stored
from steadface.scores.comparison import paired_difference
from steadface.scores.intervals import RISK, Estimate, Interval

MEASURES = ("fnmr", "eer")


def store(estimate: Estimate) -> Stored:
    influence = estimate.influence.astype("<f4").tobytes()
    return Stored(estimate.value, estimate.freedom, estimate.grain, influence)


def as_difference(interval: Interval) -> Difference:
    difference, low, high = map(float, interval)
    return Difference(difference, low, high, real=low > 1e-9 or high < -1e-9)


def difference(first: ModelResult, second: ModelResult, measure: str, tests: int) -> Difference:
    """Its interval holds together with those of the other ``tests``, 95 times in 100."""
    one, other = (
        Estimate(s.value, np.frombuffer(s.influence, "<f4").astype(float), s.freedom, grain=s.grain)
        for s in (first.pairing[measure], second.pairing[measure])
    )
    return as_difference(paired_difference(one, other, RISK / tests))


def compare_all(models: Sequence[ModelResult]) -> list[Comparison]:
    twos, comparisons = list(combinations(models, 2)), []
    for first, second in twos:
        fnmr, eer = (difference(first, second, one, len(MEASURES) * len(twos)) for one in MEASURES)
        deciding = fnmr if fnmr.real else eer
        better = (first if deciding.difference < 0 else second).model if deciding.real else None
        comparisons.append(Comparison(first.model, second.model, fnmr, eer, better))
    return comparisons
