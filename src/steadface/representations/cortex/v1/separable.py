"""The Gabor bank as separable passes: about 7,000 multiplications a pixel, not 177,504.

A Gabor is a mixture of five separable filters: an even or an odd wave down times an even or an odd
wave across, and a constant. Its mirror image mixes the same five, so 96 filters make 48 *pairs*.
Each pair has two *lines*, the picture filtered downwards. Even and odd waves take half the
multiplications, since the pixels on both sides are added, or subtracted, first.

The horizontal and the vertical filter are their own mirror images. They make a pair too, with a
line each, and the vertical one's line is neither even nor odd.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from steadface.base import simd
from steadface.base.simd import LANES, Array, Int, Variable, Vector
from steadface.representations.cortex.v1 import gabor
from steadface.representations.cortex.v1.gabor import CHANNELS, ORIENTATIONS, PERIODS, REACH, SIDE

PAIRS = CHANNELS // 2
# The channel in each place of a filtered pixel. Places p and PAIRS + p hold a pair.
ORDER = np.array(
    [
        ORIENTATIONS * period + orientation
        for orientation in (0, 1, 2, 3, 4, 5, 6, 7, 8, 15, 14, 13, 12, 11, 10, 9)
        for period in range(len(PERIODS))
    ]
)
_UNEVEN = len(PERIODS)  # The first pairs are the horizontal and vertical filters.

# How many pixels a kernel works on at once, so that their sums fill the registers.
_PIXELS_DOWN, _PIXELS_ACROSS = simd.REGISTERS // 4, simd.REGISTERS // 8
_TAPS_AT_ONCE = 3  # Neighbouring taps share most of their loads. Must divide REACH.


class Factors(NamedTuple):
    down: np.ndarray  # (tap, line): taps 0..REACH are even, and REACH + k is odd at distance k.
    across: np.ndarray  # Likewise.
    mixtures: np.ndarray  # (separable filter, place)


@cache
def factors() -> Factors:
    steps = np.arange(-REACH, REACH + 1)[:, None]
    envelope = gabor.ENVELOPE[:, None]
    down_rates, across_rates = (rates[ORDER[:PAIRS]] for rates in gabor.frequencies())
    down = envelope * np.hstack([np.cos(steps * down_rates), np.sin(steps * down_rates)])
    across_rates = np.tile(across_rates, 2)
    vertical = slice(PAIRS, PAIRS + _UNEVEN)
    down[:, vertical] = envelope * np.cos((REACH - steps) * across_rates[vertical])
    across_rates[vertical] = 0
    even, odd = (envelope * wave(steps * across_rates) for wave in (np.cos, np.sin))

    flipped = gabor.gabor_bank()[ORDER, ::-1, ::-1].reshape(CHANNELS, -1)
    mixtures = np.empty((5, CHANNELS))
    for pair in range(PAIRS):
        lines = [pair, PAIRS + pair]
        parts = [np.outer(down[:, n], wave[:, n]).ravel() for n in lines for wave in (even, odd)]
        basis = np.column_stack([*parts, np.ones(SIDE**2)])
        mixtures[:, lines] = np.linalg.lstsq(basis, flipped[lines].T, rcond=1e-9)[0]  # Exact.
    return Factors(*map(_for_kernels, (_folded(down), _folded(even + odd), mixtures)))


def _folded(taps: np.ndarray) -> np.ndarray:
    after, before = taps[REACH + 1 :], taps[REACH - 1 :: -1]
    return np.vstack([taps[REACH], (after + before) / 2, (after - before) / 2])


def _for_kernels(weights: np.ndarray) -> np.ndarray:
    aligned = simd.zeros(*weights.shape)
    aligned[:] = weights.round(12)  # What should be zero would breed slow subnormal numbers.
    return aligned


@simd.kernel
def fold_rows(rows: Array, width: Int, folded: Array, column_sums: Array) -> None:
    """The middle one of SIDE rows, then the sums and the differences of those around it."""
    for x in simd.loop(0, width, LANES):
        total = Variable(rows.load(REACH, x))
        folded.store(total.value, 0, x)
        for distance in simd.loop(1, REACH + 1):
            after, before = rows.load(distance + REACH, x), rows.load(Int(REACH) - distance, x)
            folded.store(after + before, distance, x)
            folded.store(after - before, distance + REACH, x)
            total.value += after + before
        column_sums.store(total.value, x + REACH)


@simd.kernel
def filter_down(folded: Array, width: Int, taps: Array, lines: Array) -> None:
    """Fill ``lines`` (vector, REACH + x, lane) from the folded rows."""

    def add(sums: list[list[Variable]], first: int, x: Int, start: int, stop: int) -> None:
        for tap in simd.loop(start, stop):
            weights = [taps.load(tap, (first + n) * LANES) for n in range(len(sums))]
            for pixel in range(_PIXELS_DOWN):
                value = folded.broadcast(tap, x + pixel)
                for running, weight in zip(sums, weights, strict=True):
                    running[pixel].value = running[pixel].value.plus_product(value, weight)

    for first in range(0, CHANNELS // LANES, 3):
        for x in simd.loop(0, width, _PIXELS_DOWN):
            sums = [[Variable(Vector(0)) for _ in range(_PIXELS_DOWN)] for _ in range(3)]
            if first * LANES < PAIRS:
                add(sums, first, x, 0, REACH + 1)
            else:
                add(sums, first, x, REACH + 1, SIDE)
            if first * LANES == PAIRS:
                add(sums[: -(-_UNEVEN // LANES)], first, x, 0, REACH + 1)
            for n, running in enumerate(sums):
                for pixel, total in enumerate(running):
                    lines.store(total.value, first + n, x + pixel + REACH, 0)


@simd.kernel
def box_across(column_sums: Array, width: Int, boxes: Array) -> None:
    for x in simd.loop(0, width, LANES):
        boxes.store(sum((column_sums.load(x + step) for step in range(SIDE)), Vector(0)), x)


@simd.kernel
def filter_across(
    lines: Array, boxes: Array, width: Int, taps: Array, mixtures: Array, row: Array
) -> None:
    """Fill ``row`` (x, place) with the Gabor responses, clipped to 0..1."""
    pixels = range(_PIXELS_ACROSS)

    def even_and_odd(vector: Int, x: Int) -> list[list[Variable]]:
        def line(at: Int) -> Vector:
            return lines.load(vector, 0, (at + REACH) * LANES)

        place = vector * LANES
        even = [Variable(line(x + pixel) * taps.load(0, place)) for pixel in pixels]
        odd = [Variable(Vector(0)) for _ in pixels]
        for nearest in simd.loop(1, REACH + 1, _TAPS_AT_ONCE):
            for distance in (nearest + more for more in range(_TAPS_AT_ONCE)):
                even_tap, odd_tap = taps.load(distance, place), taps.load(distance + REACH, place)
                for pixel in pixels:
                    after, before = line(x + pixel + distance), line(x + pixel - distance)
                    even[pixel].value = even[pixel].value.plus_product(after + before, even_tap)
                    odd[pixel].value = odd[pixel].value.plus_product(after - before, odd_tap)
        return [even, odd]

    for first in simd.loop(PAIRS // LANES):
        vectors = first, first + PAIRS // LANES
        for x in simd.loop(0, width, _PIXELS_ACROSS):
            for ahead in range(0, 2 * LANES * _PIXELS_ACROSS, 16):  # The next row's memory.
                row.prefetch(row.shape[0], (first * width + x) * (2 * LANES) + ahead)
            parts = [part for vector in vectors for part in even_and_odd(vector, x)]
            for place in (vector * LANES for vector in vectors):
                *shares, constant = (mixtures.load(index, place) for index in range(5))
                for pixel in pixels:
                    response = boxes.broadcast(x + pixel) * constant
                    for part, share in zip(parts, shares, strict=True):
                        response = response.plus_product(part[pixel].value, share)
                    row.store(response.at_least(0).at_most(1), x + pixel, place)
