"""Kernels that activate and pool, one row at a time, while the row is still in cache.

Tenth powers span more than float32 does, and subnormals are slow. So responses are first scaled to
the top of the range, and what would still underflow counts as zero.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add

from numpy.polynomial import Chebyshev, Polynomial

from steadface.base import simd
from steadface.base.simd import LANES, Array, Int, Variable, Vector, loop, when

LARGEST_SCALED_RESPONSE = 4000.0  # 15² tenth powers of it still fit.
_SMALLEST_SQUARE = 3e-8
EXPONENTS = (1, 2, 10)
_SLIDING_SIZES = (3, 5, 7, 9)
_SUMMED_AT_ONCE = 6  # So many sums hide the latency of an addition.
# A power of 1 + e, to float32's precision, over all errors e that `_root`'s guess can have.
_CORRECTION = Chebyshev.interpolate(lambda e: (1 + e) ** (-4 / 5), 6, (-0.14, 0.19))

Power = Callable[[Int | int, Int], Vector]  # Reads the response at (x, channel), and raises it.
Put = Callable[[Vector, Int, Int], None]  # Stores a window's sum at (x, channel).


@simd.kernel
def sum_across(
    row: Array,
    out: Array,
    kept: Vector,
    low: Vector,
    high: Vector,
    scale: Vector,
    p: Int,
    size: Int,
    stride: Int,
) -> None:
    """Clip ``row`` (x, channel), raise it to the power p, and sum its windows into ``out``.

    They are added to what is there if ``kept`` is above zero, and replace it if not.
    """

    def put(total: Vector, x: Int, channel: Int) -> None:
        out.store(kept.if_above(0, out.load(x, channel), 0) + total, x, channel)

    slid = Variable(Int(0))
    for exponent in EXPONENTS:

        def power(x: Int | int, channel: Int, exponent: int = exponent) -> Vector:
            return _raise(row.load(x, channel).at_least(low).at_most(high), scale, exponent)

        with when(p.equals(exponent)):
            for known_size in _SLIDING_SIZES:
                with when(size.equals(known_size)), when(stride.equals(2)):
                    _slide(power, put, out.shape, known_size // 2)
                    slid.value = 1
            with when(slid.value.equals(0)):
                _sum_each_window(power, put, out.shape, size, stride)


@simd.kernel
def pool_down(recent: Array, out: Array, scale: Vector, p: Int) -> None:
    """Sum ``recent`` (y, x, channel) over y, and put the p-th roots into ``out``."""
    size, width, channels = recent.shape
    unscale = Vector(1) / scale
    for exponent in EXPONENTS:
        with when(p.equals(exponent)):
            for start in loop(0, width, _SUMMED_AT_ONCE):
                block = [(start + at).at_most(width - 1) for at in range(_SUMMED_AT_ONCE)]
                for channel in loop(0, channels, LANES):
                    totals = [Variable(recent.load(0, x, channel)) for x in block]
                    for y in loop(1, size):
                        for total, x in zip(totals, block, strict=True):
                            total.value += recent.load(y, x, channel)
                    for total, x in zip(totals, block, strict=True):
                        out.prefetch(x + width, channel)  # The next row's memory.
                        out.store(_root(total.value, unscale, exponent), x, channel)


def _slide(power: Power, put: Put, shape: Sequence[Int], half: int) -> None:
    """At stride 2 a window is ``half`` pairs and one more value; the pairs stay in registers."""
    for channel in loop(0, shape[1], LANES):
        pairs = [
            Variable(power(2 * i, channel) + power(2 * i + 1, channel)) for i in range(half - 1)
        ]
        end = Variable(power(2 * half - 2, channel))
        for x in loop(shape[0]):
            window = [pair.value for pair in pairs]
            window.append(end.value + power(2 * (x + half) - 1, channel))
            end.value = power(2 * (x + half), channel)
            put(reduce(add, window) + end.value, x, channel)
            for pair, following in zip(pairs, window[1:], strict=True):
                pair.value = following


def _sum_each_window(power: Power, put: Put, shape: Sequence[Int], size: Int, stride: Int) -> None:
    for x in loop(shape[0]):
        for channel in loop(0, shape[1], LANES):
            total = Variable(Vector(0))
            for offset in loop(size):
                total.value += power(x * stride + offset, channel)
            put(total.value, x, channel)


def _raise(value: Vector, scale: Vector, exponent: int) -> Vector:
    if exponent == 1:
        return value
    if exponent == 2:
        return value * value
    scaled = value * scale
    square = scaled * scaled
    square = square.if_above(_SMALLEST_SQUARE, square, 0)
    fourth = square * square
    return fourth * fourth * square


def _root(total: Vector, unscale: Vector, exponent: int) -> Vector:
    if exponent == 1:
        return total
    root = total.sqrt()
    if exponent == 2:
        return root
    # The fifth root: a guess, times a polynomial in its error. No division, and zero stays zero.
    inverse = root.rough_power(-1 / 5)
    square = inverse * inverse
    guess = root * square * square
    error = Vector(-1).plus_product(guess, inverse)
    *coefficients, highest = _CORRECTION.convert(kind=Polynomial).coef
    correction = Vector(highest)
    for coefficient in reversed(coefficients):
        correction = Vector(coefficient).plus_product(correction, error)
    return guess * unscale * correction
