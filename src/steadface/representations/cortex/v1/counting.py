"""Histograms of all channels at once. Normalised maps are never stored, only worked out again."""

import numpy as np

from steadface.base import simd
from steadface.base.compiled import njit
from steadface.base.simd import LANES, Array, Int, Variable
from steadface.representations.cortex.v1 import layout
from steadface.representations.cortex.v1.gabor import CHANNELS
from steadface.representations.cortex.v1.layout import LEAST_SPAN
from steadface.representations.cortex.v1.separable import ORDER


def histograms(maps: np.ndarray, norms: np.ndarray, divisions: int, section: np.ndarray) -> None:
    """Write the counts of (maps − norms[:, 0]) × norms[:, 1] into ``section``.

    ``maps`` has its channels in ``ORDER`` and may have columns to spare; ``norms`` has none.
    """
    height, _, width = norms.shape
    bins = layout.bins_per_block(divisions)
    counts = section[: CHANNELS * divisions**2 * bins].reshape(CHANNELS, -1, bins)
    for block, (rows, columns) in enumerate(layout.blocks((height, width), divisions)):
        counts[ORDER, block] = _count(maps[rows], norms[rows], columns.start, columns.stop, bins).T


@njit(cache=True, nogil=True, error_model="numpy")
def _count(maps: np.ndarray, norms: np.ndarray, left: int, right: int, bins: int) -> np.ndarray:
    low, high = np.full(CHANNELS, np.inf, np.float32), np.full(CHANNELS, -np.inf, np.float32)
    for y in range(len(maps)):
        _widen(maps[y], norms[y], left, right, low, high)
    gains = np.empty(CHANNELS, np.float32)
    for channel in range(CHANNELS):
        span = high[channel] - low[channel]
        if not span > LEAST_SPAN:
            span, low[channel] = np.float32(1), low[channel] - 0.5
        gains[channel] = bins / span

    # Successive counts are for different channels, so none waits for the one before.
    counts = np.zeros(bins * CHANNELS, np.uint16)
    places = np.empty((right - left, CHANNELS), np.float32)
    slots = np.empty(places.size, np.uint16)
    for y in range(len(maps) - 1, -1, -1):  # The last rows are still in the cache.
        for x in range(left, right):
            values, mean, scale = maps[y, x], norms[y, 0, x], norms[y, 1, x]
            start = np.uintp((x - left) * CHANNELS)
            for channel in range(CHANNELS):
                place = ((values[channel] - mean) * scale - low[channel]) * gains[channel]
                bin_ = np.int32(min(place, np.float32(bins - 1)))
                slots[start + np.uintp(channel)] = bin_ * CHANNELS + channel
        for slot in slots:
            counts[slot] += 1
    return counts.reshape(bins, CHANNELS)


@simd.kernel
def _widen(row: Array, norms: Array, left: Int, right: Int, low: Array, high: Array) -> None:
    places = range(0, CHANNELS, LANES)
    extremes = [(Variable(low.load(place)), Variable(high.load(place))) for place in places]
    for x in simd.loop(left, right):
        mean, scale = norms.broadcast(0, x), norms.broadcast(1, x)
        for place, (least, most) in zip(places, extremes, strict=True):
            value = (row.load(x, place) - mean) * scale
            least.value, most.value = least.value.at_most(value), most.value.at_least(value)
    for place, (least, most) in zip(places, extremes, strict=True):
        low.store(least.value, place)
        high.store(most.value, place)
