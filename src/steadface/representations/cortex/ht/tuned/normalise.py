"""Normalisation. Its window sums need only two channels: each pixel's sum and sum of squares."""

from operator import add

import numpy as np

from steadface.base import simd
from steadface.base.compiled import njit
from steadface.base.simd import LANES, Array, Variable, Vector, flat, loop
from steadface.representations.cortex.ht.cascade import EPSILON
from steadface.representations.cortex.ht.spec import Norm


class Normaliser:
    """Works in place on (row, column, stored channel) maps, unless given ``out`` or an image."""

    def __init__(self, norm: Norm, channels: int) -> None:
        self.settings = (norm.size, channels, float(norm.delta), float(norm.rho), float(norm.tau))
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
        self.moments = np.zeros((2, margin + 1, columns))  # Float64: Q - S²/n cancels badly.
        self.sums = np.zeros((4, columns))
        self.row = simd.zeros(2, columns)


@njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def _normalise(
    maps: np.ndarray,
    out: np.ndarray,
    moments: np.ndarray,
    sums: np.ndarray,
    row: np.ndarray,
    size: int,
    channels: int,
    delta: float,
    rho: float,
    tau: float,
) -> None:
    is_image = maps.shape[2] == 1
    half, width, share = size // 2, out.shape[1], delta / (size * size * channels)
    for y in range(maps.shape[0]):
        totals, squares = moments[0, y % size], moments[1, y % size]
        if is_image:
            pixels = flat(maps[y])
            for x in range(len(totals)):
                value = np.float64(pixels[x])
                totals[x], squares[x] = value, value * value
        else:
            _sum_channels(maps[y], row)
            for x in range(len(totals)):
                totals[x], squares[x] = row[0, x], row[1, x]
        if y < size - 1:
            continue

        for moment in range(0 if delta else 1, 2):
            _sum_windows(moments[moment], sums[2], sums[moment])
        for x in range(width):
            mean = share * sums[0, x]
            length = np.sqrt(np.float32(max(sums[1, x] - mean * sums[0, x], 0.0)))
            divisor = np.float32(rho) * (length + np.float32(EPSILON))
            row[0, x] = mean
            row[1, x] = np.float32(rho) / (np.float32(1) if divisor < tau + EPSILON else divisor)

        centres, target = maps[y - half, half:], out[y - size + 1]
        if is_image:
            pixels, normalised = flat(centres), flat(target)
            for x in range(width):
                normalised[x] = (pixels[x] - row[0, x]) * row[1, x]
        else:
            _centre_and_scale(centres, row, target)


@njit(inline="always")
def _sum_windows(recent: np.ndarray, down: np.ndarray, out: np.ndarray) -> None:
    """Each usual size is spelled out, so that its sums stay in registers."""
    if len(recent) == 3:
        _sum_windows_of(3, recent, down, out)
    elif len(recent) == 5:
        _sum_windows_of(5, recent, down, out)
    elif len(recent) == 7:
        _sum_windows_of(7, recent, down, out)
    elif len(recent) == 9:
        _sum_windows_of(9, recent, down, out)
    else:
        _sum_windows_of(len(recent), recent, down, out)


@njit(inline="always")
def _sum_windows_of(size: int, recent: np.ndarray, down: np.ndarray, out: np.ndarray) -> None:
    for x in range(len(down)):
        total = 0.0
        for y in range(size):
            total += recent[y, x]
        down[x] = total
    for x in range(len(down) - size + 1):
        total = 0.0
        for offset in range(size):
            total += down[np.uintp(x + offset)]
        out[x] = total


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
