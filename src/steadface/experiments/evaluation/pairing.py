"""Models set against each other on the same pairs, with every person weighing the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from steadface.experiments.evaluation.results import Difference, ModelComparison, ModelResult
from steadface.scores.balance import balanced, equal_weights
from steadface.scores.comparison import paired_difference, smoothed_fnmr, smoothed_rates
from steadface.scores.intervals import RISK, Estimate, Interval, Tally
from steadface.scores.operating import OperatingPoint, curve_of
from steadface.scores.stored import restore
from steadface.scores.table import Scores

FAILURES = "failed_to_acquire_rate"
AT_THRESHOLD = {name: f"{name}_at_threshold" for name in ("fmr", "fnmr", "frr")}


@dataclass(frozen=True)
class Attempts:
    """One model's scores, and what it failed to acquire."""

    scores: Scores
    failed_pairs: np.ndarray  # How many genuine pairs of each person have no score.
    missed: np.ndarray  # For each row of the data set.
    labels: np.ndarray  # Each row's person.

    @property
    def persons(self) -> int:
        return len(self.failed_pairs)

    def with_failures(self) -> Scores:
        """Add the genuine pairs that have no score, as rejected at any threshold."""
        if not len(people := np.flatnonzero(self.failed_pairs)):
            return self.scores
        score = np.full(len(people), -np.inf, self.scores.score.dtype)
        same, whose = np.ones(len(people), bool), np.c_[people, people].astype(np.int32)
        failed = Scores(
            score, same, np.full_like(whose, -1), whose, weight=self.failed_pairs[people]
        )
        return Scores.joined(self.scores, failed)

    def tested_rates(
        self, fmr: float, threshold: float, by_person: bool = True
    ) -> dict[str, Estimate]:
        """Return the rates by which models are compared: around ``fmr``, and at ``threshold``.

        Without ``by_person``, each pair weighs the same, as in baselines of version 1.
        """
        weigh = balanced if by_person else lambda scores: scores
        attempted = scored = weigh(self.scores)
        rates = smoothed_rates(scored, self.persons, fmr)
        rates["frr"] = rates["fnmr"]
        if self.failed_pairs.any():
            attempted = weigh(self.with_failures())
            rates["frr"] = smoothed_fnmr(attempted, self.persons, curve_of(attempted), fmr)
        for name, scores in ("fmr", scored), ("fnmr", scored), ("frr", attempted):
            point = OperatingPoint(scores, self.persons, fmr, threshold)
            rate = point.tally(scores.same != (name == "fmr")).rate()
            rates[AT_THRESHOLD[name]] = replace(rate, grain=0.5 / rate.pairs)
        whose = np.c_[self.labels, self.labels]
        weights = equal_weights(self.labels) if by_person else None
        return rates | {FAILURES: Tally.of(self.missed, whose, self.persons, weights).rate()}


def as_difference(interval: Interval) -> Difference:
    difference, low, high = map(float, interval)
    return Difference(difference, low, high, real=low > 1e-9 or high < -1e-9)


def fail_alike(first: Estimate, second: Estimate) -> bool:
    """Whether two models fail to acquire as many of each person's pictures."""
    return np.allclose(
        [first.value, *first.influence], [second.value, *second.influence], atol=1e-9
    )


def compare_all(models: Sequence[ModelResult]) -> list[ModelComparison]:
    """Compare each two. All the verdicts hold together, 95 times in 100."""
    twos, comparisons = list(combinations(models, 2)), []
    for first, second in twos:
        one, other = ({k: restore(v) for k, v in m.pairing.items()} for m in (first, second))
        apart: dict[str, Difference] = {
            name: as_difference(paired_difference(one[name], other[name], RISK / (2 * len(twos))))
            for name in ("fnmr", "eer", "frr", "fnir")
            if name in one
        }
        main = "fnir" if "fnir" in apart else "frr"
        # Giving up on hard pairs improves the EER, so it only decides between equal failures.
        deciding = (main, "eer") if fail_alike(one[FAILURES], other[FAILURES]) else (main,)
        measure = next((name for name in deciding if apart[name].real), None)
        better = measure and (first if apart[measure].difference < 0 else second).model
        comparisons.append(
            ModelComparison(first.model, second.model, **apart, better=better, measure=measure)
        )
    return comparisons
