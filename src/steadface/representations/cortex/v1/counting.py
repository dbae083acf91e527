"""Histograms of a map and of the normalised map, which is never stored, only worked out again.

Adding to a count is the slow step. So each value adds to one cell of a table of both histograms'
bins, whose row and column sums are the two histograms.
"""

import numpy as np

from steadface.base import simd
from steadface.base.compiled import njit
from steadface.base.simd import LANES, Array, Int, Vector
from steadface.representations.cortex.v1.layout import LEAST_SPAN, bins_per_block
from steadface.representations.cortex.v1.separable import ORDER

COARSE_BINS, FINE_BINS = bins_per_block(2), bins_per_block(1)
_CELLS = COARSE_BINS * FINE_BINS
_TABLE_STARTS = np.arange(LANES, dtype=np.float32) * _CELLS


@njit(cache=True, nogil=True, error_model="numpy")
def count_block(
    block: np.ndarray, norms: np.ndarray, extremes: np.ndarray, coarse: np.ndarray, fine: np.ndarray
) -> None:
    """Add the counts of ``block`` to ``coarse``, and those of (block − mean) × scale to ``fine``.

    ``block`` is (vector, row, column, lane), ``norms`` is (row, mean or scale, column), and
    ``extremes`` is (plain or normalised, least or most, place). The counts are (channel, bin).
    """
    scales = np.empty((2, 2, LANES), np.float32)
    # One vector's tables stay in the cache. Counts of 16 bits would be slower to add to.
    tables = np.zeros(LANES * _CELLS, np.int32)
    cells, sums = np.empty(block.shape[2] * LANES, np.int32), np.empty(FINE_BINS, np.int32)
    for vector in range(len(block)):
        for lane in range(LANES):
            for kind, bins in enumerate((COARSE_BINS, FINE_BINS)):
                low = extremes[kind, 0, vector * LANES + lane]
                span = extremes[kind, 1, vector * LANES + lane] - low
                if not span > LEAST_SPAN:
                    span, low = np.float32(1), low - np.float32(0.5)
                scales[kind, 0, lane], scales[kind, 1, lane] = low, bins / span
        _tally(block[vector], norms, scales, _TABLE_STARTS, cells, tables)
        for lane in range(LANES):
            channel = ORDER[vector * LANES + lane]
            for bin_ in range(FINE_BINS):
                sums[bin_] = 0
            for row in range(COARSE_BINS):
                start, total = np.uintp(lane * _CELLS + row * FINE_BINS), np.int32(0)
                for bin_ in range(FINE_BINS):
                    count = tables[start + np.uintp(bin_)]
                    sums[bin_] += count
                    total = np.int32(total + count)
                    tables[start + np.uintp(bin_)] = 0
                coarse[channel, row] += total
            for bin_ in range(FINE_BINS):
                fine[channel, bin_] += sums[bin_]


@simd.kernel
def _tally(
    block: Array, norms: Array, scales: Array, table_starts: Array, cells: Array, tables: Array
) -> None:
    """Find each row's ``cells`` while those of the row before are counted."""
    height, width, _ = block.shape
    starts = table_starts.load(0)
    lows_and_gains = [(scales.load(kind, 0, 0), scales.load(kind, 1, 0)) for kind in (0, 1)]

    def bin_of(value: Vector, kind: int, bins: int) -> Vector:
        low, gain = lows_and_gains[kind]
        return ((value - low) * gain).at_most(bins - 1).truncated()

    def find(y: Int | int, x: Int) -> None:
        block.prefetch(y + 2, x, 0)
        value = block.load(y, x, 0)
        normalised = (value - norms.broadcast(y, 0, x)) * norms.broadcast(y, 1, x)
        row_start = starts.plus_product(bin_of(value, 0, COARSE_BINS), FINE_BINS)
        cells.store_integers(row_start + bin_of(normalised, 1, FINE_BINS), x * LANES)

    def count(x: Int) -> None:
        for lane in range(LANES):
            tables.increment(cells.load_integer(x * LANES + lane))

    with simd.when(height > 0):
        for x in simd.loop(width):
            find(0, x)
        for y in simd.loop(1, height):
            for x in simd.loop(width):
                count(x)
                find(y, x)
        for x in simd.loop(width):
            count(x)
