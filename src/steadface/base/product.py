"""The matrix product under every convolution.

BLAS would repack the weights at each call, which costs as much as these small products do. Here
they are packed once, and each output sums in one fixed order.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from steadface.base import simd
from steadface.base.simd import LANES, REGISTERS, Array, Int, Variable, Vector, loop, when

_CACHE_LINE = 16
_PANEL_VECTORS = (4, 2, 1) if REGISTERS == 32 else (2, 1)
WIDEST_PANEL = _PANEL_VECTORS[0] * LANES


def pack(weights: np.ndarray) -> np.ndarray:
    """From (..., run, term, filter) to (..., panel, run, term, filter within the panel)."""
    filters = weights.shape[-1]
    width = next(vectors * LANES for vectors in _PANEL_VECTORS if filters % (vectors * LANES) == 0)
    panels = np.moveaxis(weights.reshape(*weights.shape[:-1], -1, width), -2, -4)
    packed = simd.zeros(*panels.shape)
    packed[...] = panels
    return packed


@simd.kernel
def multiply(source: Array, weights: Array, out: Array) -> None:
    """``out[row, filter] = Σ source[run, row, term] * weights[run, term, filter]``, packed.

    Terms may run on into the next rows of ``source``, which makes this a correlation along them.
    """
    width = weights.shape[3]
    _multiply_panels(
        weights,
        out.shape[0],
        lambda _, run, row: source.at(run, row, 0),
        lambda panel, row: out.at(row, panel * width),
    )


@simd.kernel
def multiply_each(sources: Array, weights: Array, out: Array) -> None:
    """As ``multiply``, but panel p takes ``sources[p:]`` and fills ``out[p]``."""
    _multiply_panels(
        weights,
        out.shape[1],
        lambda panel, run, row: sources.at(panel + run, row, 0),
        lambda panel, row: out.at(panel, row, 0),
    )


def _multiply_panels(
    weights: Array, rows: Int, source: Callable[..., Array], out: Callable[..., Array]
) -> None:
    for vectors in _PANEL_VECTORS:
        tallest = min(8, REGISTERS * 3 // 4 // vectors)
        with when(weights.shape[3].equals(vectors * LANES)):
            for panel in loop(weights.shape[0]):
                done = Variable(Int(0))
                ahead = Variable(Int(0))
                for height in range(tallest, 0, -1):
                    # Blocks of nearly equal heights, since a low one waits on its own sums.
                    blocks = (rows - done.value + (height - 1)) // height
                    end = done.value + (rows - done.value - blocks * (height - 1)) * height
                    for first in loop(done.value, end, height):
                        block = [first + offset for offset in range(height)]
                        sums = _sums(partial(source, panel), weights, panel, block, vectors, ahead)
                        for row, row_sums in zip(block, sums, strict=True):
                            for number, total in enumerate(row_sums):
                                out(panel, row).store(total.value, number * LANES)
                        done.value = first + height


def _sums(
    source: Callable[[Int, Int], Array],
    weights: Array,
    panel: Int,
    rows: list[Int],
    vectors: int,
    ahead: Variable,
) -> list[list[Variable]]:
    """A few rows of one panel, summed in registers while the next weights are fetched."""
    columns = range(0, vectors * LANES, LANES)
    width, terms = vectors * LANES, weights.shape[2]
    lines = max(width // (2 * _CACHE_LINE), 1)
    ahead.value = ahead.value.at_most(weights.shape[1] * terms * width)
    sums = [[Variable(Vector(0)) for _ in columns] for _ in rows]
    for run in loop(weights.shape[1]):
        values = [source(run, row) for row in rows]
        current, following = weights.at(panel, run, 0, 0), weights.at(panel + 1, 0, 0, ahead.value)
        ahead.value += terms * (lines * _CACHE_LINE)
        for term in loop(terms):
            for line in range(lines):
                following.prefetch((term * lines + line) * _CACHE_LINE)
            factors = [current.load(term * width + column) for column in columns]
            for row_values, row_sums in zip(values, sums, strict=True):
                value = row_values.broadcast(term)
                for total, factor in zip(row_sums, factors, strict=True):
                    total.value = total.value.plus_product(value, factor)
    return sums
