"""The SVMs of all folds of a pair benchmark, for little more than the price of one kernel.

Each fold standardises with its own training pairs, so each has its own kernel K. Forming one costs
pairs² × columns, but multiplying it by a vector costs only pairs × columns. All of them lie close
to one kernel M, so we form M alone and refine: take the true gradient from K, solve the dual
problem for a step with M in place of K, and repeat. M only proposes steps. A fold is done when it
meets the optimality conditions of its own K, the test by which libsvm stops too.

In the dual problem, coefficients a minimise ½ a·Ka - a·y for labels y = ±1. They sum to zero, and
each lies between 0 and C·y.
"""

from collections.abc import Sequence

import numpy as np

from steadface.base import progress
from steadface.base.compiled import njit
from steadface.base.runtime import parallel_map
from steadface.readouts import svm
from steadface.readouts.comparisons import COMPARISONS
from steadface.readouts.kernels import Member, PairKernels

_MOST_ROUNDS = 20
_MOST_SWEEPS = 300
_GAIN_PER_ROUND = 50  # M is too rough to be worth solving more exactly than this.


def svm_scores(
    members: Sequence[Member],
    pairs: np.ndarray,
    same: np.ndarray,
    training: np.ndarray,
    *,
    centred: bool = True,
) -> np.ndarray:
    """(folds, pairs): each fold's scores for the pairs that it does not train on, and NaN for the
    others. A score above zero means the same person. Arguments are those of `PairKernels`.
    """
    kernels = PairKernels(members, pairs, training, centred=centred)
    scores = np.full(training.shape, np.nan)
    solved = np.zeros(len(training), bool)
    # With few columns a kernel is cheap to form, and too near singular for refinement.
    columns = COMPARISONS * sum(member.vectors.shape[1] for member in members)
    if len(training) > 2 and columns > 2 * len(pairs):
        all_pairs = np.ones((1, len(pairs)), bool)
        guide = PairKernels(members, pairs, all_pairs, centred=centred).kernel(0).train
        scores, solved = refine(kernels, guide, same)
        del guide
    for fold in progress.track(np.flatnonzero(~solved).tolist(), "Folds"):
        kernel, mask = kernels.kernel(fold), training[fold]
        scores[fold, ~mask] = svm.fit_binary(kernel.train, same[mask]).scores(kernel.test)
    return np.where(training, np.nan, scores)


def refine(
    kernels: PairKernels, guide: np.ndarray, same: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each fold's scores for all pairs, and whether the fold reached the tolerance."""
    labels = np.where(same, 1.0, -1.0)
    limits = np.array([svm.penalty(mask.sum()) * mask * labels for mask in kernels.training])
    lower, upper = np.minimum(limits, 0), np.maximum(limits, 0)
    coefficients, products = np.zeros((2, *limits.shape))
    errors, biases = np.full(len(limits), 2.0), np.zeros(len(limits))
    working = np.ones(len(limits), bool)

    def improve(fold: int) -> np.ndarray:
        improved, gradient = coefficients[fold].copy(), products[fold] - labels
        goal, rng = errors[fold] / _GAIN_PER_ROUND, np.random.default_rng(fold)
        rows = np.flatnonzero(kernels.training[fold])
        for _ in range(_MOST_SWEEPS if working[fold] else 0):
            _sweep(guide, rng.permutation(rows), lower[fold], upper[fold], improved, gradient)
            if _optimality(improved, gradient, lower[fold], upper[fold])[0] < goal:
                break
        return improved

    for round_ in range(_MOST_ROUNDS):
        improved = np.array(list(parallel_map(improve, range(len(limits)))))
        products += kernels.times(improved - coefficients)
        coefficients, before = improved, errors
        errors, biases = _optimality(coefficients, products - labels, lower, upper)
        # A fold that stops gaining is left to the plain method. The start's error says nothing.
        working &= (errors > svm.TOLERANCE) & (errors < before if round_ else np.isfinite(errors))
        if not working.any():
            break
    return products + biases[:, None], errors <= svm.TOLERANCE


def _optimality(
    coefficients: np.ndarray, gradient: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The error, which is the steepest gain from lowering one coefficient and raising another, and
    the bias that fits best."""
    highest = np.where(coefficients > lower, gradient, -np.inf).max(axis=-1)
    lowest = np.where(coefficients < upper, gradient, np.inf).min(axis=-1)
    return highest - lowest, -(highest + lowest) / 2


@njit(cache=True, nogil=True)
def _sweep(
    kernel: np.ndarray,
    order: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    coefficients: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Platt's minimal optimisation, without the search for a pair: each row in ``order`` trades
    with the last one that was left inside its bounds. Updates the last two arguments."""
    j = order[-1]
    for i in order:
        curvature = max(kernel[i, i] + kernel[j, j] - 2 * kernel[i, j], 1e-6)
        wanted = (gradient[j] - gradient[i]) / curvature
        least = max(lower[i] - coefficients[i], coefficients[j] - upper[j])
        most = min(upper[i] - coefficients[i], coefficients[j] - lower[j])
        step = min(max(wanted, least), most)
        if step != 0:
            coefficients[i] += step
            coefficients[j] -= step
            raised, lowered = kernel[i], kernel[j]
            for k in range(len(gradient)):
                gradient[k] += step * (raised[k] - lowered[k])
        if lower[i] < coefficients[i] < upper[i] or not lower[j] < coefficients[j] < upper[j]:
            j = i
