"""Measures of verification, from scores that are larger for pairs of the same person."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Roc(NamedTuple):
    """The rates of accepting pairs that score each threshold or more, from (0, 0) to (1, 1)."""

    false_accepts: np.ndarray
    true_accepts: np.ndarray
    thresholds: np.ndarray

    def area(self) -> float:
        return float(np.trapezoid(self.true_accepts, self.false_accepts))

    def true_accepts_at(self, false_accepts: float) -> float:
        """The best true-accept rate that a threshold reaches without more ``false_accepts``."""
        return float(self.true_accepts[self.false_accepts <= false_accepts].max())


def roc(scores: np.ndarray, same: np.ndarray) -> Roc:
    from sklearn.metrics import roc_curve

    return Roc(*roc_curve(same, scores, drop_intermediate=False))


def best_threshold(scores: np.ndarray, same: np.ndarray) -> float:
    """The threshold for which ``scores > threshold`` is right most often.

    It lies halfway between two scores. Of several that are equally good, it is the middle one.
    """
    values, ranks = np.unique(scores.astype(np.float64), return_inverse=True)
    # Raising the threshold past a score wins its different pairs and loses its same pairs.
    gains = np.concatenate([[0], np.bincount(ranks, np.where(same, -1, 1)).cumsum()])
    candidates = np.concatenate([[values[0] - 1], (values[:-1] + values[1:]) / 2, [values[-1] + 1]])
    best = candidates[gains == gains.max()]
    return float(best[len(best) // 2])


def mean_and_error(accuracies: Sequence[float], pairs: int) -> tuple[float, float]:
    """The mean over folds and its standard error, which for one fold is the binomial one."""
    mean = float(np.mean(accuracies))
    if len(accuracies) == 1:
        return mean, float(np.sqrt(mean * (1 - mean) / pairs))
    return mean, float(np.std(accuracies, ddof=1) / np.sqrt(len(accuracies)))


def smooth_threshold(scores: np.ndarray, same: np.ndarray) -> float:
    """As :func:`best_threshold`, with each score blurred: steadier when there are few pairs."""
    spread = np.sqrt((scores[same].var() + scores[~same].var()) / 2)
    if spread == 0:
        return best_threshold(scores, same)
    width = 0.6 * spread * len(scores) ** -0.2  # Silverman's rule, for a logistic kernel.
    candidates = np.linspace(scores.min(), scores.max(), 1000)
    margins = (scores - candidates[:, None]) * np.where(same, 1, -1) / width
    log_errors = np.logaddexp.reduce(-np.logaddexp(0, margins), axis=1)
    return float(candidates[log_errors.argmin()])
