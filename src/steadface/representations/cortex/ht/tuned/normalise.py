"""Normalisation. Its window sums need only two channels: each pixel's sum and sum of squares."""

from collections.abc import Callable, Iterator
from operator import add

import numpy as np

from steadface.base import simd
from steadface.base.compiled import njit
from steadface.base.simd import LANES, Array, Int, Variable, Vector, flat, loop, when
from steadface.representations.cortex.ht.cascade import EPSILON
from steadface.representations.cortex.ht.spec import Norm

_AT_ONCE = 3 * LANES  # Columns. Their two float64 sums fill twelve registers.


class Normaliser:
    """Works in place on (row, column, stored channel) maps, unless given ``out`` or an image."""

    def __init__(self, norm: Norm, channels: int) -> None:
        self.settings = (norm.size, channels, int(norm.delta), float(norm.rho), float(norm.tau))
        self.shape: tuple[int, ...] = ()

    def __call__(self, maps: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        if maps.shape != self.shape:
            self._allocate(maps.shape)
        if out is None:
            out = self.image if maps.shape[2] == 1 else maps.ravel()[: self.size]
            out = out.reshape(self.shrunk)
        _normalise(maps, out, self.moments, self.sums, self.row, *self.settings)
        return out

    def _allocate(self, shape: tuple[int, ...]) -> None:
        rows, columns, stored = self.shape = shape
        margin = self.settings[0] - 1
        self.shrunk = (rows - margin, columns - margin, stored)
        self.size = int(np.prod(self.shrunk))
        self.image = simd.zeros(*self.shrunk[:2], 1)
        padded = columns + _AT_ONCE  # The last block of a row may run past its end.
        self.moments = simd.zeros(margin + 1, 2, padded)
        self.sums = np.zeros((2, padded))
        self.row = simd.zeros(2, padded)


@njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def _normalise(
    maps: np.ndarray,
    out: np.ndarray,
    moments: np.ndarray,
    sums: np.ndarray,
    row: np.ndarray,
    size: int,
    channels: int,
    delta: int,
    rho: float,
    tau: float,
) -> None:
    rows, columns, stored = maps.shape
    for y in range(rows):
        newest = moments[y % size]
        if stored == 1:
            pixels = flat(maps[y])
            for x in range(columns):
                newest[0, x], newest[1, x] = pixels[x], pixels[x] * pixels[x]
        else:
            _sum_channels(maps[y], newest)
        if y < size - 1:
            continue

        if delta:
            _means_and_variation(moments, sums, row, columns, stored, float(size**2 * channels))
        else:
            _squared_lengths(moments, row, columns)
        _to_gains(row[1, : out.shape[1]], rho, tau + EPSILON)

        centres, target = maps[y - size // 2, size // 2 :], out[y - size + 1]
        if stored == 1:
            pixels, normalised = flat(centres), flat(target)
            for x in range(len(normalised)):
                normalised[x] = (pixels[x] - row[0, x]) * row[1, x]
        else:
            _centre_and_scale(centres, row, target)


@simd.kernel
def _squared_lengths(moments: Array, out: Array, columns: Int) -> None:
    """Sum the squares in each window into ``out[1]``. The means in ``out[0]`` stay zero."""
    size = moments.shape[0]
    for x, (squares,) in _sums(columns, size, lambda x, y: [moments.load(y, 1, x)]):
        out.store(squares, 1, x)
    for x, (squares,) in _sums(columns - size + 1, size, lambda x, at: [out.load(1, x + at)]):
        out.store(squares, 1, x)


@simd.kernel
def _means_and_variation(
    moments: Array, down: Array, out: Array, columns: Int, stored: Int, count: Vector
) -> None:
    """Each window's mean, and its sum of squares about that. It cancels badly, hence float64."""

    def of_pixel(x: Int, y: Int) -> list[Vector]:
        value = moments.load(y, 0, x).widened()
        return [value, value * value]  # Exact, unlike the stored square.

    def of_channels(x: Int, y: Int) -> list[Vector]:
        return [moments.load(y, moment, x).widened() for moment in (0, 1)]

    def of_column(x: Int, at: Int) -> list[Vector]:
        return [down.load_doubles(moment, x + at) for moment in (0, 1)]

    size, share = moments.shape[0], Vector(1).widened() / count.widened()
    for applies, terms in (stored.equals(1), of_pixel), (stored > 1, of_channels):
        with when(applies):
            for x, (total, squares) in _sums(columns, size, terms):
                down.store(total, 0, x)
                down.store(squares, 1, x)
    for x, (total, squares) in _sums(columns - size + 1, size, of_column):
        mean = total * share
        out.store(mean.narrowed(), 0, x)
        out.store((squares - mean * total).narrowed().at_least(0), 1, x)


def _sums(
    columns: Int, count: Int, terms: Callable[[Int, Int], list[Vector]]
) -> Iterator[tuple[Int, list[Vector]]]:
    """For each vector's place x in a row, yield x and the sums of ``terms(x, 0…count - 1)``."""
    for start in loop(0, columns, _AT_ONCE):
        block = [start + offset for offset in range(0, _AT_ONCE, LANES)]
        sums = [[Variable(first) for first in terms(x, Int(0))] for x in block]
        for at in loop(1, count):
            for x, totals in zip(block, sums, strict=True):
                for total, term in zip(totals, terms(x, at), strict=True):
                    total.value += term
        for x, totals in zip(block, sums, strict=True):
            yield x, [total.value for total in totals]


@simd.kernel
def _to_gains(squared_lengths: Array, rho: Vector, least_divisor: Vector) -> None:
    for x in loop(0, squared_lengths.shape[0], LANES):
        divisor = rho * (squared_lengths.load(x).sqrt() + EPSILON)
        squared_lengths.store(rho / least_divisor.if_above(divisor, 1, divisor), x)


@simd.kernel
def _sum_channels(pixels: Array, out: Array) -> None:
    for x in loop(pixels.shape[0]):
        total, squares = Variable(Vector(0)), Variable(Vector(0))
        for channel in loop(0, pixels.shape[1], LANES):
            value = pixels.load(x, channel)
            total.value += value
            squares.value = squares.value.plus_product(value, value)
        out.store_first_lane(total.value.fold(add), 0, x)
        out.store_first_lane(squares.value.fold(add), 1, x)


@simd.kernel
def _centre_and_scale(pixels: Array, means_and_gains: Array, out: Array) -> None:
    for x in loop(out.shape[0]):
        mean, gain = means_and_gains.broadcast(0, x), means_and_gains.broadcast(1, x)
        for channel in loop(0, out.shape[1], LANES):
            out.store((pixels.load(x, channel) - mean) * gain, x, channel)
