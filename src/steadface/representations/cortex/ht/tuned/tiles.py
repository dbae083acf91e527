"""Fast correlation of short signals: Winograd's method and the FFT as one family.

A tile of ``side`` inputs d, correlated with ``size`` weights g, gives ``side - size + 1`` outputs

    y = evaluation(outputs).T @ ((weighting(size) @ g) * forward(d))

Both polynomials are evaluated at ``side`` points and multiplied there. Real points (Winograd) cost
one product each, but more than eight of them ruin float32. Points on the unit circle (Fourier) are
well conditioned, but a conjugate pair costs three products. Larger tiles therefore mix the two.
The points below were searched for the least rounding error. Each comes with its negative and its
reciprocal, and either symmetry halves the work of a transform.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from math import cos, cosh, log, radians, sin, sinh, sqrt, tan
from typing import Any

import numpy as np

from steadface.base.simd import dot

_THIRDS_OF_A_TURN = np.exp(2j * np.pi * np.arange(3) / 3)

Value = Any  # A `simd.Vector` in a kernel, or a `_Row` that records what would be done to one.


@dataclass(frozen=True)
class Tile:
    """Evaluation at 0 and ∞; at ±1 if ``one``; at ±r and ±1/r; and at ±exp(±iθ)."""

    one: bool
    reals: tuple[float, ...]
    angles: tuple[float, ...] = ()  # Degrees.

    @property
    def side(self) -> int:
        return 2 + 2 * self.one + 4 * len(self.reals) + 4 * len(self.angles)

    @property
    def products(self) -> int:
        return self.side + 2 * len(self.angles)

    def forward(self, inputs: Sequence[Value]) -> Iterator[Value]:
        """The inputs' factor in each product: interpolation, transposed, up to scale.

        A point's factor is the inputs' dot product with the polynomial that vanishes at all others.
        """
        quadratics = [(1, -(r**2) - r**-2, 1) for r in self.reals]
        quadratics += [(1, -2 * cos(2 * radians(angle)), 1) for angle in self.angles]

        def without(quadratic: object, *others: Sequence[float]) -> np.ndarray:
            """Coefficients of a polynomial in x², from the lowest."""
            factors = [*others, *(q for q in quadratics if q is not quadratic)]
            return reduce(np.convolve, map(np.array, factors))

        at_one = (-1, 1) if self.one else (1,)
        weights = [without(q, at_one, (sign, 1)) for q in quadratics for sign in (1, -1)]
        weights += [without(None, (1,))] * self.one

        yield dot(without(None, at_one), inputs[:-1:2])
        even = _mirrored_dots(weights, inputs[2::2])
        yield dot(without(None, at_one), inputs[1::2])
        odd = _mirrored_dots(weights, inputs[1:-1:2])
        if self.one:
            yield from _plus_and_minus(even.pop(), odd.pop(), 1)
        quartets = zip(even[::2], even[1::2], odd[::2], odd[1::2], strict=True)
        for real in self.reals:
            yield from _at_real_points(real, *next(quartets))
        for angle in self.angles:
            yield from _on_the_circle(radians(angle), *next(quartets))

    def weighting(self, size: int) -> np.ndarray:
        """Shape (products, size): the weights' factor in each product."""
        return _weighting(self, size)

    def evaluation(self, length: int) -> np.ndarray:
        """Shape (products, length). A complex product is rebuilt from three directions."""
        factors = [(point, 1) for point in self._real_points]
        for point in np.exp(1j * np.radians(self.angles)):
            factors += [(point, phase) for phase in _THIRDS_OF_A_TURN]
        powers = np.arange(length) - length // 2
        rows = [(phase * (sign * x) ** powers).real for x, phase in factors for sign in (1, -1)]
        return np.vstack([np.eye(length)[[0, -1]], rows])

    def halves(self, values: Sequence[Value]) -> tuple[list[Value], list[Value]]:
        """From a value for each point and its negative, the terms that ``powers`` weighs.

        Two outputs equally far from the middle share one half, and differ in the other's sign.
        """
        shared, signed, circle = list(values[: self.one]), [], len(self._real_points)
        for at in range(self.one, circle, 2):
            shared.append(values[at] + values[at + 1])
            signed.append(values[at] - values[at + 1])
        for at in range(circle, len(values), 3):
            ahead, left, right = values[at : at + 3]
            shared.append(ahead.plus_product(left + right, -1 / 2))
            signed.append(right - left)
        return shared, signed

    def powers(self, power: int) -> tuple[list[float], list[float]]:
        growths = [power * log(real) for real in self.reals]
        turns = [power * radians(angle) for angle in self.angles]
        shared = [1.0] * self.one + [*map(cosh, growths), *map(cos, turns)]
        return shared, [*map(sinh, growths), *(sqrt(3) / 2 * sin(turn) for turn in turns)]

    @property
    def _real_points(self) -> list[float]:
        return [1.0] * self.one + [point for real in self.reals for point in (real, 1 / real)]


TILES = {
    tile.side: tile
    for tile in (
        Tile(False, (1.45,)),
        Tile(True, (1.82,)),
        Tile(True, (1.55,), (68,)),
        Tile(False, (1.14, 1.88), (70,)),
        Tile(True, (1.41,), (46, 76)),
        Tile(False, (1.11, 1.71), (49, 77)),
    )
}


@cache
def rounding_gain(side: int, size: int) -> float:
    """By how much a tile multiplies the variance of rounding errors, at its worst output."""
    tile = TILES[side]
    products = (tile.weighting(size) ** 2).sum(axis=1) * (_matrix(tile) ** 2).sum(axis=1) / size
    return float((products @ tile.evaluation(side - size + 1) ** 2).max())


def _mirrored_dots(rows: list[np.ndarray], values: Sequence[Value]) -> list[Value]:
    """Each row reads the same backwards, or its negative. Its last weight is 1."""
    half = len(values) // 2
    pairs = [(values[-1 - at], values[at]) for at in range(half)]
    sums = [last + first for last, first in pairs] + list(values[half : len(values) - half])
    gaps = [last - first for last, first in pairs]
    folded = [sums if row[0] > 0 else gaps for row in rows]
    return [dot(row[::-1][: len(terms)], terms) for row, terms in zip(rows, folded, strict=True)]


def _plus_and_minus(first: Value, second: Value, factor: float) -> tuple[Value, Value]:
    return first.plus_product(second, factor), first.plus_product(second, -factor)


def _at_real_points(
    real: float, even_plus: Value, even_minus: Value, odd_plus: Value, odd_minus: Value
) -> Iterator[Value]:
    """From the dot products with (x² + 1) and (x² - 1) times the other points' polynomial."""
    tilt = (real**2 - 1) / (real**2 + 1)
    evens = _plus_and_minus(even_minus, even_plus, tilt)
    odds = _plus_and_minus(odd_minus, odd_plus, tilt)
    for even, odd, point in zip(evens, odds, (real, 1 / real), strict=True):
        yield from _plus_and_minus(even, odd, point)


def _on_the_circle(
    angle: float, even_plus: Value, even_minus: Value, odd_plus: Value, odd_minus: Value
) -> Iterator[Value]:
    """The same with an imaginary tilt, seen from three directions."""
    tilt = tan(angle)
    reals = _plus_and_minus(even_minus, odd_minus.plus_product(odd_plus, -(tilt**2)), cos(angle))
    imaginaries = _plus_and_minus(even_plus, odd_minus + odd_plus, cos(angle))
    yield from reals
    for turn in (sqrt(3) * tilt, -sqrt(3) * tilt):
        for real, imaginary in zip(reals, imaginaries, strict=True):
            yield real.plus_product(imaginary, turn)


class _Row(np.ndarray):
    def plus_product(self, row: np.ndarray, factor: float) -> np.ndarray:
        return self + factor * row


@cache
def _matrix(tile: Tile) -> np.ndarray:
    return np.array(list(tile.forward(list(np.eye(tile.side).view(_Row)))))


@cache
def _weighting(tile: Tile, size: int) -> np.ndarray:
    """Solved for, so that it makes up for whatever scale and phase ``forward`` leaves."""
    outputs = tile.side - size + 1
    terms = np.einsum("po,pi->oip", tile.evaluation(outputs), _matrix(tile))
    wanted = np.stack([np.eye(outputs, tile.side, tap) for tap in range(size)], axis=-1)
    return np.linalg.lstsq(terms.reshape(-1, tile.products), wanted.reshape(-1, size))[0]
