"""The four element-wise comparisons of two vectors, as compiled loops over a strip of dimensions.

A *strip* holds ``WIDTH`` dimensions of every picture's vector. A pair's *columns* are its four
comparisons of those dimensions, end to end: |u - v|, sqrt|u - v|, (u - v)² and (u - c)·(v - c).
The *centre* c is zero in Pinto & Cox's read-out. Setting it to the mean vector is all that
standardising the vectors changes, since each column is standardised afterwards.
"""

import numpy as np

from steadface.base.compiled import njit

COMPARISONS = 4
WIDTH = 256
COLUMNS = COMPARISONS * WIDTH

_compiled = njit(cache=True, nogil=True, fastmath={"contract"})


@_compiled
def _fill_differences(u: np.ndarray, v: np.ndarray, columns: np.ndarray) -> None:
    for d in range(WIDTH):
        gap = abs(u[d] - v[d])
        columns[d] = gap
        columns[WIDTH + d] = np.sqrt(gap)
        columns[2 * WIDTH + d] = gap * gap


@_compiled
def _fill_product(u: np.ndarray, v: np.ndarray, centre: np.ndarray, columns: np.ndarray) -> None:
    for d in range(WIDTH):
        columns[3 * WIDTH + d] = (u[d] - centre[d]) * (v[d] - centre[d])


@_compiled
def mean_row(strip: np.ndarray, rows: np.ndarray) -> np.ndarray:
    total = np.zeros(WIDTH)
    for row in rows:
        for d in range(WIDTH):
            total[d] += strip[row, d]
    return total / len(rows)


@_compiled
def moments(
    strip: np.ndarray, pairs: np.ndarray, centre: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and population variance over ``pairs``."""
    columns = np.empty(COLUMNS, np.float32)
    # Sums run from the first pair's values, so that a constant column's variance is exactly 0.
    origin = np.empty(COLUMNS, np.float32)
    _fill_differences(strip[pairs[0, 0]], strip[pairs[0, 1]], origin)
    _fill_product(strip[pairs[0, 0]], strip[pairs[0, 1]], centre, origin)
    mean, variance = np.zeros(COLUMNS), np.zeros(COLUMNS)
    for pair in range(len(pairs)):
        u, v = strip[pairs[pair, 0]], strip[pairs[pair, 1]]
        _fill_differences(u, v, columns)
        _fill_product(u, v, centre, columns)
        for j in range(COLUMNS):
            offset = np.float64(columns[j] - origin[j])
            mean[j] += offset
            variance[j] += offset * offset
    for j in range(COLUMNS):
        offset = mean[j] / len(pairs)
        mean[j] = origin[j] + offset
        variance[j] = variance[j] / len(pairs) - offset * offset
    return mean, variance


@_compiled
def extremes(strip: np.ndarray, pairs: np.ndarray, centre: np.ndarray, bounds: np.ndarray) -> None:
    """Fill ``bounds`` with each column's least and greatest value over ``pairs``."""
    columns, low, high = np.empty(COLUMNS, np.float32), bounds[0], bounds[1]
    low[:], high[:] = np.inf, -np.inf
    for pair in range(len(pairs)):
        u, v = strip[pairs[pair, 0]], strip[pairs[pair, 1]]
        _fill_differences(u, v, columns)
        _fill_product(u, v, centre, columns)
        for j in range(COLUMNS):
            low[j], high[j] = min(low[j], columns[j]), max(high[j], columns[j])


@_compiled
def standardised_columns(
    strip: np.ndarray,
    pairs: np.ndarray,
    centre: np.ndarray,
    mean: np.ndarray,
    scale: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill each row of ``out`` with one pair's ``(columns - mean) * scale``, within bounds."""
    low, high = bounds[0], bounds[1]
    for pair in range(len(pairs)):
        u, v, columns = strip[pairs[pair, 0]], strip[pairs[pair, 1]], out[pair]
        _fill_differences(u, v, columns)
        _fill_product(u, v, centre, columns)
        for j in range(COLUMNS):
            columns[j] = (min(max(columns[j], low[j]), high[j]) - mean[j]) * scale[j]


# The next two serve every fold in one visit to a pair: fitted arrays have a row for each fold.


@_compiled
def weighted_sums(
    strip: np.ndarray,
    pairs: np.ndarray,
    centres: np.ndarray,
    means: np.ndarray,
    coefficients: np.ndarray,
) -> np.ndarray:
    """``coefficients @ (columns - mean)`` in each fold."""
    columns = np.empty(COLUMNS, np.float32)
    sums = np.zeros((len(means), COLUMNS), np.float32)
    for pair in range(len(pairs)):
        u, v = strip[pairs[pair, 0]], strip[pairs[pair, 1]]
        _fill_differences(u, v, columns)
        for fold in range(len(means)):
            coefficient, mean, total = coefficients[fold, pair], means[fold], sums[fold]
            if coefficient != 0:
                _fill_product(u, v, centres[fold], columns)
                for j in range(COLUMNS):
                    total[j] += coefficient * (columns[j] - mean[j])
    return sums


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def projections(
    strip: np.ndarray,
    pairs: np.ndarray,
    centres: np.ndarray,
    means: np.ndarray,
    bounds: np.ndarray,
    directions: np.ndarray,
) -> np.ndarray:
    """``(columns - mean) @ direction`` in each fold."""
    columns = np.empty(COLUMNS, np.float32)
    out = np.empty((len(means), len(pairs)), np.float32)
    for pair in range(len(pairs)):
        u, v = strip[pairs[pair, 0]], strip[pairs[pair, 1]]
        _fill_differences(u, v, columns)
        for fold in range(len(means)):
            mean, direction, total = means[fold], directions[fold], np.float32(0)
            low, high = bounds[fold, 0], bounds[fold, 1]
            _fill_product(u, v, centres[fold], columns)
            for j in range(COLUMNS):
                total += (min(max(columns[j], low[j]), high[j]) - mean[j]) * direction[j]
            out[fold, pair] = total
    return out
