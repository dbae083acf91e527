"""Pinto & Cox's linear kernels of the four comparisons of pairs of vectors.

Each column is standardised with the training pairs' mean and population deviation. One that is
constant there adds nothing to any kernel value, and is dropped. The paper scales a kernel so that
its training block has trace 1. Ours have a mean diagonal of 1, and `svm` scales C to match.

Vectors are read a strip of dimensions at a time, so they may be memory-mapped.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from steadface.base import progress
from steadface.base.errors import InputError
from steadface.base.runtime import parallel_map
from steadface.readouts import comparisons
from steadface.readouts.comparisons import COLUMNS, COMPARISONS, WIDTH
from steadface.readouts.gram import gram
from steadface.representations.base import Representation

# A smaller deviation has no reciprocal that float32 can work with, and counts as zero.
_LEAST_DEVIATION = 1e-30


class Kernel(NamedTuple):
    train: np.ndarray  # (training rows, training rows)
    test: np.ndarray  # (test rows, training rows)


class Member(NamedTuple):
    """One model at one crop in a blend: a row of ``vectors`` for each picture."""

    vectors: np.ndarray
    weight: float = 1.0
    model: Representation = Representation()  # For its own similarity; this one's is the cosine.


@dataclass
class _Strip:
    """Some dimensions of one member, and what each fold fitted to them (a row a fold)."""

    source: np.ndarray
    centres: np.ndarray
    means: np.ndarray
    scales: np.ndarray
    bounds: np.ndarray


class PairKernels:
    """Each fold's blend of comparison kernels, fitted on its own training pairs.

    Parameters
    ----------
    members : the blend. Each comparison of a member adds a kernel whose trace is its weight.
    pairs : (pairs, 2), the rows of the members' vectors that each pair joins.
    training : (folds, pairs), true where a fold trains on a pair.
    centred : whether vectors are standardised before they are compared, and test pairs' columns
        are kept within the training pairs' range.
    """

    def __init__(
        self, members: Sequence[Member], pairs: np.ndarray, training: np.ndarray, *, centred: bool
    ) -> None:
        self.pairs = np.ascontiguousarray(pairs, np.intp)
        self.training = training
        self._strips: list[_Strip] = []
        fit = partial(_fit_strip, [self.pairs[mask] for mask in training], centred)
        total_weight = np.zeros((len(training), 1))
        for vectors, weight, _ in members:
            sources = [vectors[:, at : at + WIDTH] for at in range(0, vectors.shape[1], WIDTH)]
            strips = list(progress.track(parallel_map(fit, sources), "Standardising", len(sources)))
            # A standardised column adds 1 to the mean diagonal, so a trace is a count of columns.
            live = sum(
                np.count_nonzero(strip.scales.reshape(-1, COMPARISONS, WIDTH), axis=2)
                for strip in strips
            )
            factors = np.sqrt(weight / np.maximum(live, 1)).repeat(WIDTH, axis=1)
            for strip in strips:
                strip.scales *= factors
            total_weight += weight * np.count_nonzero(live, axis=1, keepdims=True)
            self._strips += strips
        for strip in self._strips:
            strip.scales /= np.sqrt(np.where(total_weight > 0, total_weight, 1))

    def kernel(self, fold: int) -> Kernel:
        """One fold's kernel. Its test rows are all the pairs that it does not train on."""
        mask = self.training[fold]
        pairs, count = np.vstack([self.pairs[mask], self.pairs[~mask]]), int(mask.sum())

        def standardise(strip: _Strip) -> np.ndarray:
            columns = np.empty((len(pairs), COLUMNS), np.float32)
            fitted = strip.centres[fold], strip.means[fold], strip.scales[fold], strip.bounds[fold]
            comparisons.standardised_columns(_read(strip.source), pairs, *fitted, columns)
            return _live_columns(columns, strip.scales[fold])

        strips = parallel_map(standardise, self._strips)
        products = gram(progress.track(strips, "Kernel", len(self._strips)), len(pairs), count)
        return Kernel(products[:count], products[count:])

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """Each fold's kernel of all pairs times its row of ``coefficients``, without forming it."""
        coefficients = np.ascontiguousarray(coefficients, np.float32)

        def multiply(strip: _Strip) -> np.ndarray:
            fitted = _read(strip.source), self.pairs, strip.centres, strip.means
            directions = comparisons.weighted_sums(*fitted, coefficients) * strip.scales
            return comparisons.projections(*fitted, strip.bounds, directions * strip.scales)

        shares = progress.track(parallel_map(multiply, self._strips), "SVMs", len(self._strips))
        return sum(shares, np.zeros(coefficients.shape))


def _fit_strip(training_pairs: list[np.ndarray], centred: bool, source: np.ndarray) -> _Strip:
    values, folds = _read(source), len(training_pairs)
    centres = np.zeros((folds, WIDTH), np.float32)
    means, scales = np.empty((2, folds, COLUMNS), np.float32)
    bounds = np.tile(np.array([[-np.inf], [np.inf]], np.float32), (folds, 1, COLUMNS))
    for fold, pairs in enumerate(training_pairs):
        if centred:
            pictures = np.flatnonzero(np.bincount(pairs.ravel()))
            centres[fold] = comparisons.mean_row(values, pictures)
            # Standardising magnifies what hardly varies in training, so test values stay in range.
            comparisons.extremes(values, pairs, centres[fold], bounds[fold])
        means[fold], variance = comparisons.moments(values, pairs, centres[fold])
        scales[fold] = _reciprocal_deviation(variance)
    return _Strip(source, centres, means, scales, bounds)


def _read(source: np.ndarray) -> np.ndarray:
    """The strip in memory. A narrow one is padded with zeros, which are constant and drop out."""
    values = np.empty((len(source), WIDTH), np.float32)
    values[:, : source.shape[1]] = source
    values[:, source.shape[1] :] = 0
    return values


def _reciprocal_deviation(variance: np.ndarray) -> np.ndarray:
    if not np.isfinite(variance).all():
        raise InputError("the model's vectors hold NaN, or values too large to standardise")
    deviation = np.sqrt(np.maximum(variance, 0))
    return np.divide(1, deviation, np.zeros_like(deviation), where=deviation > _LEAST_DEVIATION)


def _live_columns(columns: np.ndarray, scale: np.ndarray) -> np.ndarray:
    # Leaving a few zero columns in costs less than copying all the others.
    return columns if np.mean(scale > 0) > 0.95 else columns.compress(scale > 0, axis=1)
