"""What each step between neighbouring values of a parameter adds to a model's score.

It is a Bayesian linear regression, with one coefficient a step. Children try the steps that look
best in a draw from its posterior (Thompson, "On the likelihood that one unknown probability exceeds
another"), so a step that has plainly failed is not tried again, and a doubtful one is.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from steadface.experiments.screening.space import Choices, Value, parameters
from steadface.experiments.screening.trials import Trial

# Variances, beside that of a typical step: of the luck of a litter's early filters, and a child's.
_LITTER_LUCK, _OWN_LUCK = 0.5, 0.5
_WORST_SHARE = 0.05  # These scores count as the next worst, so that no disaster sways the fit.
_SURE = 1.0  # Standard deviations.


class Steps:
    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self._steps = [(name, at) for name in choices for at in range(1, len(choices[name]))]
        self._trials: list[Trial] = []
        self._mean = np.zeros(len(self._steps))
        self._spread = np.eye(len(self._steps))  # Times its transpose, the covariance.

    def learn(self, trials: Sequence[Trial], litter_size: int) -> None:
        """Add the trials of whole litters, one after another. A failure counts among the worst."""
        self._trials += trials
        scores = np.array([trial.score for trial in self._trials], float)
        if not self._steps or np.isnan(scores).all() or np.nanmin(scores) == np.nanmax(scores):
            return
        scores = np.fmax(scores, np.nanquantile(scores, _WORST_SHARE))
        taken = np.array([self._taken(parameters(one.candidate.spec)) for one in self._trials])
        table = np.column_stack([taken, scores])
        luck = cholesky(_LITTER_LUCK + _OWN_LUCK * np.eye(litter_size), lower=True)
        litters = (table - table.mean(axis=0)).reshape(-1, litter_size, table.shape[1])
        table = (np.linalg.inv(luck) @ litters).reshape(table.shape)
        taken, scores = table[:, :-1], table[:, -1]

        identity = np.eye(len(self._steps))
        root = solve_triangular(cholesky(taken.T @ taken + identity), identity)
        self._mean = root @ (root.T @ (taken.T @ scores))
        typical_step = np.sqrt(max(scores @ (scores - taken @ self._mean), 0) / len(scores))
        self._spread = typical_step * root

    def guess(
        self, here: dict[str, Value], names: Iterable[str], rng: np.random.Generator
    ) -> dict[str, Value]:
        """For each of these parameters, the best nearby value in one draw of the steps' worth."""
        worth = self._mean + self._spread @ rng.standard_normal(len(self._mean))
        guessed = {}
        for name in names:
            gains = {value: way @ worth for value, way in self._ways(name, here[name])}
            guessed[name] = max(gains, key=gains.__getitem__)
        return guessed

    def sure_gains(self, here: dict[str, Value]) -> Iterator[dict[str, Value]]:
        """Yield, for each parameter that has one, the nearby value that is surely better."""
        for name in self._choices:
            least = {
                value: way @ self._mean - _SURE * np.linalg.norm(way @ self._spread)
                for value, way in self._ways(name, here[name])
            }
            if least[best := max(least, key=least.__getitem__)] > 0:
                yield {name: best}

    def _ways(self, name: str, value: Value) -> Iterator[tuple[Value, np.ndarray]]:
        """Yield the value itself and its neighbours, each with the steps that lead there."""
        place, start = self._place(name, value), self._taken({name: value})
        yield value, start - start
        for other in self._choices[name][max(place - 1, 0) : place + 2]:
            if other != value:
                yield other, self._taken({name: other}) - start

    def _taken(self, values: dict[str, Value]) -> np.ndarray:
        """1 for each step on the way from a parameter's first value to the one given."""
        places = {name: self._place(name, values[name]) for name in values if name in self._choices}
        return np.array([places.get(name, 0) >= at for name, at in self._steps], float)

    def _place(self, name: str, value: Value) -> int:
        """A starting model's value may not be listed, and then counts as the nearest that is."""
        choices = self._choices[name]
        if value in choices:
            return choices.index(value)
        gaps = [
            np.inf if None in (one, value) else abs((one or 0) - (value or 0)) for one in choices
        ]
        return int(np.argmin(gaps))
