"""The Gabor bank as two passes: directly down the picture, and across it in the Fourier domain.

Each column of a Gabor is a mixture of an even wave, an odd wave and a constant. The Gabor's mirror
image mixes the same three, so 96 filters make 48 *pairs*. Each pair has two *lines*, the picture
filtered downwards by the two waves. These take half the multiplications, since the rows on both
sides are added, or subtracted, first. The rows are spectra all along, so filtering a line across
is one product. A pair's responses are then the two parts of one inverse transform.

The horizontal and the vertical filter are their own mirror images. They make a pair too, with a
line each, and the vertical one's line is neither even nor odd.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from steadface.base import simd
from steadface.base.simd import LANES, Array, Int, Variable, Vector
from steadface.representations.cortex.v1 import gabor
from steadface.representations.cortex.v1.fourier import LENGTH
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

_FREQUENCIES = LENGTH // 2 + 1
SPECTRUM = -(-2 * _FREQUENCIES // 16) * 16  # The floats in a row's spectrum, with some to spare.
_VALUES_AT_ONCE = simd.REGISTERS // 4  # So many that their sums fill the registers.


class Factors(NamedTuple):
    down: np.ndarray  # (tap, line): taps 0..REACH are even, and REACH + k is odd at distance k.
    across: np.ndarray  # (vector, frequency, filter of the pair, line, real or imaginary, lane)
    constants: np.ndarray  # What each place adds of the window's sum.
    box: np.ndarray  # The spectrum of a sum across the window, with each value twice.


@cache
def factors() -> Factors:
    steps = np.arange(-REACH, REACH + 1)[:, None]
    envelope = gabor.ENVELOPE[:, None]
    down_rates, across_rates = (rates[ORDER[:PAIRS]] for rates in gabor.frequencies())
    down = envelope * np.hstack([np.cos(steps * down_rates), np.sin(steps * down_rates)])
    down[:, PAIRS : PAIRS + _UNEVEN] = envelope * np.cos((REACH - steps) * across_rates[:_UNEVEN])

    flipped = gabor.gabor_bank()[ORDER, ::-1, ::-1]
    waves = np.exp(2j * np.pi * steps * np.arange(_FREQUENCIES) / LENGTH) / LENGTH
    across, constants = np.empty((PAIRS, _FREQUENCIES, 2, 2), complex), np.empty(CHANNELS)
    for place, weights in enumerate(flipped):
        member, pair = divmod(place, PAIRS)
        columns = np.column_stack([down[:, pair], down[:, PAIRS + pair], np.ones(SIDE)])
        shares = np.linalg.lstsq(columns, weights)[0]  # Exact.
        across[pair, :, member], constants[place] = (shares[:2] @ waves).T, shares[2, 0]
    by_vector = across.view(float).reshape(-1, LANES, _FREQUENCIES, 2, 2, 2)
    box = waves.sum(axis=0).real.repeat(2)
    return Factors(
        *map(_for_kernels, (_folded(down), np.moveaxis(by_vector, 1, -1), constants, box))
    )


def _folded(taps: np.ndarray) -> np.ndarray:
    after, before = taps[REACH + 1 :], taps[REACH - 1 :: -1]
    return np.vstack([taps[REACH], (after + before) / 2, (after - before) / 2])


def _for_kernels(weights: np.ndarray) -> np.ndarray:
    aligned = simd.zeros(*weights.shape)
    aligned[:] = weights.round(14)  # What should be zero would breed slow subnormal numbers.
    return aligned


def row_spectra(picture: np.ndarray) -> np.ndarray:
    """Each row's spectrum as real and imaginary parts in turn, between REACH rows of zeros."""
    padded = simd.zeros(len(picture) + 2 * REACH, SPECTRUM)
    padded[REACH:-REACH, : 2 * _FREQUENCIES] = fft.rfft(picture, LENGTH).view(np.float32)
    return padded


@simd.kernel
def fold_rows(rows: Array, folded: Array, column_sums: Array) -> None:
    """The middle one of SIDE rows, then the sums and the differences of those around it."""
    for x in simd.loop(0, SPECTRUM, LANES):
        total = Variable(rows.load(REACH, x))
        folded.store(total.value, 0, x)
        for distance in simd.loop(1, REACH + 1):
            after, before = rows.load(distance + REACH, x), rows.load(Int(REACH) - distance, x)
            folded.store(after + before, distance, x)
            folded.store(after - before, distance + REACH, x)
            total.value += after + before
        column_sums.store(total.value, x)


@simd.kernel
def filter_down(folded: Array, taps: Array, lines: Array) -> None:
    """Fill ``lines`` (vector, x, lane) from the folded rows."""

    def add(sums: list[list[Variable]], first: int, x: Int, start: int, stop: int) -> None:
        for tap in simd.loop(start, stop):
            weights = [taps.load(tap, (first + n) * LANES) for n in range(len(sums))]
            for offset in range(_VALUES_AT_ONCE):
                value = folded.broadcast(tap, x + offset)
                for running, weight in zip(sums, weights, strict=True):
                    running[offset].value = running[offset].value.plus_product(value, weight)

    for first in range(0, CHANNELS // LANES, 3):
        for x in simd.loop(0, 2 * _FREQUENCIES, _VALUES_AT_ONCE):
            sums = [[Variable(Vector(0)) for _ in range(_VALUES_AT_ONCE)] for _ in range(3)]
            if first * LANES < PAIRS:
                add(sums, first, x, 0, REACH + 1)
            else:
                add(sums, first, x, REACH + 1, SIDE)
            if first * LANES == PAIRS:
                add(sums[: -(-_UNEVEN // LANES)], first, x, 0, REACH + 1)
            for n, running in enumerate(sums):
                for offset, total in enumerate(running):
                    lines.store(total.value, first + n, x, offset * LANES)


@simd.kernel
def filter_across(
    lines: Array, boxes: Array, across: Array, constants: Array, vector: Int, spectra: Array
) -> None:
    """Fill ``spectra`` for one vector of pairs: the first filter's, plus i times the second's."""
    vectors = vector, vector + PAIRS // LANES
    shares = [constants.load(one * LANES) for one in vectors]
    for frequency in simd.loop(_FREQUENCIES):
        weights, x = across.at(vector, frequency, 0, 0, 0, 0), 2 * frequency
        values = [(lines.load(one, x, 0), lines.load(one, x, LANES)) for one in vectors]
        responses = []
        for member, share in enumerate(shares):
            real, imaginary = boxes.broadcast(x) * share, boxes.broadcast(x + 1) * share
            for line, (a, b) in enumerate(values):
                c, d = (weights.load((4 * member + 2 * line + part) * LANES) for part in (0, 1))
                real = real.plus_product(a, c).plus_product(b * -1, d)
                imaginary = imaginary.plus_product(a, d).plus_product(b, c)
            responses += [real, imaginary]
        # Each response is real, so it has the conjugate value at the negative frequency.
        a, b, c, d = responses
        negative = (Int(LENGTH) - frequency).wrapped(LENGTH)
        for place, parts in (negative, (a + d, c - b)), (frequency, (a - d, c + b)):
            for part, value in enumerate(parts):
                spectra.store(value, part, place, 0)
