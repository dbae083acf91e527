"""How far apart a model keeps people: a measure that needs few pictures, and its paired test."""

import numpy as np

from steadface.scores.table import Scores


def separations(scores: Scores) -> np.ndarray:
    """How far each person's genuine pairs score above the impostors, in the latter's deviations."""
    genuine = scores[scores.same & ~scores.missed]
    assert genuine.people is not None
    person = np.unique(genuine.people[:, 0], return_inverse=True)[1]
    means = np.bincount(person, genuine.score) / np.bincount(person)
    return (means - scores.impostor.mean()) / max(scores.impostor.std(), 1e-6)


def is_clearly_above(first: np.ndarray, second: np.ndarray, margin: float) -> bool:
    """Whether the same people's values gain ``margin`` on average, and 2.5 standard errors."""
    gains = first - second
    return bool(gains.mean() > max(margin, 2.5 * gains.std(ddof=1) / np.sqrt(len(gains))))
