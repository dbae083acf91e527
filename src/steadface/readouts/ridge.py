"""The screening read-out: ridge regression on comparisons that are summed in blocks.

The full read-out weighs every dimension's comparisons on their own, which costs as much as the
features do. Neighbouring dimensions of an HT map say much the same, so here two comparisons of the
standardised maps, sqrt|u - v| and u·v, are summed over the channels of each place, and over
coarse regions of each channel. That takes one pass, and leaves a small regression.
"""

from math import isqrt

import numpy as np
from scipy import linalg

from steadface.base.compiled import njit
from steadface.base.errors import InputError

READOUT_VERSION = 1  # Changes whenever scores would, so that old ones are not mixed with new.
_LEAST_DEVIATION = 1e-18
_MOST_PLACES = 20  # On a side. The paper's space gives at most 19.

_compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


def summed_comparisons(
    maps: np.ndarray, pairs: np.ndarray, fitted_on: np.ndarray, regional_sums: int
) -> np.ndarray:
    """A row for each of ``pairs``: its sums by place, then those by region and channel.

    ``maps`` is (pictures, side, side, channels), and the pictures numbered in ``fitted_on``
    standardise it. Each comparison gets about ``regional_sums`` sums of the second kind.
    """
    pictures, side, _, channels = maps.shape
    values = maps.reshape(pictures, side * side, channels)
    mean, variance = _moments(maps.reshape(pictures, -1), fitted_on)
    mean, scale = mean.reshape(-1, channels), _reciprocal_deviation(variance).reshape(-1, channels)
    places = _grid(side, _MOST_PLACES)
    regions = _grid(side, max(isqrt(regional_sums // channels), 1))
    by_place = np.zeros((len(pairs), 2, places[-1] + 1), np.float32)
    by_region = np.zeros((len(pairs), 2, regions[-1] + 1, channels), np.float32)
    _add_comparisons(values, mean, scale, pairs, places, regions, by_place, by_region)
    return np.hstack([by_place.reshape(len(pairs), -1), by_region.reshape(len(pairs), -1)])


def standardise(columns: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Give each column zero mean and unit deviation over the rows numbered in ``training``."""
    mean, variance = _moments(columns, training)
    columns -= mean
    columns *= _reciprocal_deviation(variance)
    return columns


def ridge(train: np.ndarray, targets: np.ndarray, test: np.ndarray, penalty: float) -> np.ndarray:
    """Predict the rows of ``test``. ``penalty`` is for each standardised column."""
    rows, columns = train.shape
    gram = train.T @ train if columns <= rows else train @ train.T
    gram[np.diag_indices_from(gram)] += penalty * columns
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    if columns <= rows:
        return test @ linalg.cho_solve(factor, train.T @ targets, check_finite=False)
    return test @ (train.T @ linalg.cho_solve(factor, targets, check_finite=False))


def _grid(side: int, most: int) -> np.ndarray:
    """For each position of a square map, the number of its block among ``most`` × ``most``."""
    blocks = min(side, most)
    along = np.arange(side) * blocks // side
    return (along[:, None] * blocks + along).ravel()


def _reciprocal_deviation(variance: np.ndarray) -> np.ndarray:
    """Zero for what is constant, which then counts for nothing."""
    if not np.isfinite(variance).all():
        raise InputError("its features are too large to standardise")
    deviation = np.sqrt(np.maximum(variance, 0))
    return np.divide(1, deviation, np.zeros_like(deviation), where=deviation > _LEAST_DEVIATION)


@_compiled
def _moments(values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    origin = values[rows[0]]  # Sums run from it, so that a constant's variance is exactly 0.
    total, squares = np.zeros(len(origin)), np.zeros(len(origin))
    for row in rows:
        for j in range(len(origin)):
            offset = np.float64(values[row, j] - origin[j])
            total[j] += offset
            squares[j] += offset * offset
    mean, variance = np.empty(len(origin), np.float32), np.empty(len(origin), np.float32)
    for j in range(len(origin)):
        offset = total[j] / len(rows)
        mean[j], variance[j] = origin[j] + offset, squares[j] / len(rows) - offset * offset
    return mean, variance


@_compiled
def _add_comparisons(
    values: np.ndarray,
    mean: np.ndarray,
    scale: np.ndarray,
    pairs: np.ndarray,
    places: np.ndarray,
    regions: np.ndarray,
    by_place: np.ndarray,
    by_region: np.ndarray,
) -> None:
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        for at in range(len(places)):
            gaps = products = np.float32(0)
            region = regions[at]
            for channel in range(values.shape[2]):
                u = (values[first, at, channel] - mean[at, channel]) * scale[at, channel]
                v = (values[second, at, channel] - mean[at, channel]) * scale[at, channel]
                gap, product = np.sqrt(abs(u - v)), u * v
                gaps += gap
                products += product
                by_region[pair, 0, region, channel] += gap
                by_region[pair, 1, region, channel] += product
            by_place[pair, 0, places[at]] += gaps
            by_place[pair, 1, places[at]] += products
