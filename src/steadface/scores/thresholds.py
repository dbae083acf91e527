"""The one place where a threshold is set. A missed face takes no part."""

import numpy as np

from steadface.scores.table import Scores


def set_threshold(scores: Scores, fmr: float | None = None, *, smooth: bool = False) -> float:
    """The least score to accept.

    With ``fmr`` it is the lowest that accepts no more than that share of the impostor pairs.
    Without, it gives the best balanced accuracy. ``smooth`` blurs each score first, which is
    steadier when there are few pairs.
    """
    genuine, impostor = scores.genuine, scores.impostor
    if fmr is not None:
        refused = len(impostor) - 1 - min(int(fmr * len(impostor) + 1e-9), len(impostor) - 1)
        highest_refused = np.partition(impostor, refused)[refused]
        return float(np.nextafter(highest_refused, np.inf))
    values = np.concatenate([genuine, impostor], dtype=np.float64)
    # Whole numbers, so that equally good thresholds tie exactly.
    weights = np.repeat([len(impostor), -len(genuine)], [len(genuine), len(impostor)])
    spread = np.sqrt((genuine.var() + impostor.var()) / 2)
    return _smoothly_best(values, weights, spread) if smooth and spread else _best(values, weights)


def _best(scores: np.ndarray, weights: np.ndarray) -> float:
    """Halfway between two scores. Of several that are equally good, the middle one."""
    values, ranks = np.unique(scores, return_inverse=True)
    # Raising the threshold past a score wins its impostor pairs and loses its genuine ones.
    gains = np.concatenate([[0], -np.bincount(ranks, weights).cumsum()])
    candidates = np.concatenate([[values[0] - 1], (values[:-1] + values[1:]) / 2, [values[-1] + 1]])
    best = candidates[gains == gains.max()]
    return float(best[len(best) // 2])


def _smoothly_best(scores: np.ndarray, weights: np.ndarray, spread: float) -> float:
    width = 0.6 * spread * len(scores) ** -0.2  # Silverman's rule, for a logistic kernel.
    candidates = np.linspace(scores.min(), scores.max(), 1000)
    margins = (scores - candidates[:, None]) * np.sign(weights) / width
    log_errors = np.logaddexp.reduce(np.log(np.abs(weights)) - np.logaddexp(0, margins), axis=1)
    return float(candidates[log_errors.argmin()])
