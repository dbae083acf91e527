"""An inverse Fourier transform of one length, for a vector of signals at once.

It is the prime-factor algorithm. The factors of the length share no divisor, so the transform is
one pass of short transforms for each factor, with no multiplications between the passes.
"""

from collections.abc import Iterator
from math import prod

import numpy as np

from steadface.base import simd
from steadface.base.simd import Array, Vector, dot

_FACTORS = (4, 5, 9)
LENGTH = prod(_FACTORS)  # No filter that overhangs one end of a row may wrap round to the other.


@simd.kernel
def inverse_transform(spectra: Array, spare: Array, out: Array) -> None:
    """Each array is (real or imaginary, LENGTH, lane). The first two are overwritten.

    The result is not divided by the length.
    """
    passes = (spectra, spare), (spare, spectra), (spectra, out)
    for factor, (source, target) in zip(_FACTORS, passes, strict=True):
        stride = LENGTH // factor
        turn = 2 * np.pi * stride / factor
        for start in simd.loop(0, LENGTH, factor):
            places = [
                (start + stride * step).wrapped(LENGTH) * simd.LANES for step in range(factor)
            ]
            # One part at a time, since the terms of both would not fit in registers.
            for part, sign in (0, -1), (1, 1):
                same = [source.load(part, 0, place) for place in places]
                other = [source.load(1 - part, 0, place) for place in places]
                for step, value in _short_transform(same, other, sign * turn):
                    target.store(value, part, 0, places[step])


def _short_transform(
    same: list[Vector], other: list[Vector], turn: float
) -> Iterator[tuple[int, Vector]]:
    """Yield each k with Σ same[j] cos(turn j k) + other[j] sin(turn j k)."""
    count = len(same)
    sums = [same[j] + same[-j] if 0 < 2 * j < count else same[j] for j in range(count // 2 + 1)]
    gaps = [other[j] - other[-j] for j in range(count // 2 + 1)]
    for k in range(count // 2 + 1):
        angles = turn * k * np.arange(len(sums))
        even = dot(np.cos(angles), sums)
        if 0 < 2 * k < count:
            odd = dot(np.sin(angles), gaps)
            yield k, even + odd
            yield -k, even - odd
        else:
            yield k, even
