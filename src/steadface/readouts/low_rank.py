"""The same SVMs as in ``svm``, for kernels of low rank.

Short vectors often cannot separate the training pictures. With the published C, libsvm then takes
millions of steps for each machine, where an interior-point method takes about twenty.
"""

import numpy as np
from scipy.linalg.lapack import dpstrf

from steadface.base.runtime import parallel_map, single_threaded_blas
from steadface.readouts.svm import penalty

_ROUNDING = 1e-4  # Of a float32 kernel's mean diagonal; what lies below is no further rank.
_PRECISION = 1e-7
_MOST_STEPS = 100


def factor(kernel: np.ndarray) -> np.ndarray:
    """Rows whose dot products are ``kernel``, with as many columns as it has rank."""
    negligible = _ROUNDING * kernel.trace() / max(len(kernel), 1)
    with single_threaded_blas():
        lower, order, rank, _ = dpstrf(kernel, negligible, lower=True)
    return np.tril(lower[:, :rank])[np.argsort(order)]


def one_versus_all(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """As ``svm.one_versus_all``. The rows of ``train`` have a mean square of 1."""
    classes = np.unique(labels)

    def scores(one: int) -> np.ndarray:
        plane = fit_plane(train, labels == one)
        return test @ plane[:-1] + plane[-1]

    return np.column_stack(list(parallel_map(scores, classes)))


def fit_plane(rows: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The weights, then the bias, by primal-dual path following."""
    count, width = rows.shape
    signed = np.where(positive, 1.0, -1.0)[:, None] * np.column_stack([rows, np.ones(count)])
    ridge = np.diag(np.append(np.ones(width), 0))  # The bias is free.
    plane = np.zeros(width + 1)
    # A row's multiplier and its room under C; its margin's excess over 1, and its hinge loss.
    state = np.outer([penalty(count) / 2, penalty(count) / 2, 1, 2], np.ones(count))
    step, infeasibility = 0.5, 1.0
    for _ in range(_MOST_STEPS):
        multiplier, room, excess, loss = state
        gap = (multiplier @ excess + room @ loss) / (2 * count)
        if max(gap, infeasibility) < _PRECISION:
            break
        aim = gap * max((1 - step) ** 2, 0.02)
        weight = 1 / (excess / multiplier + loss / room)
        target = 1 + aim / multiplier - aim / room
        scaled = signed * np.sqrt(weight)[:, None]
        newton = np.linalg.solve(ridge + scaled.T @ scaled, (multiplier + weight * target) @ signed)
        rise = weight * (target - signed @ newton)
        to_excess = (aim - excess * rise) / multiplier - excess
        to_loss = (aim + loss * rise) / room - loss
        change = np.array([rise, -rise, to_excess, to_loss])
        step = 0.99 / max((-change / state).max(), 0.99)
        state += step * change
        plane += step * (newton - plane)
        infeasibility *= 1 - step
    return plane
