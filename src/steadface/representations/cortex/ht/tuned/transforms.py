"""Kernels that take tiles to their products' domain and back, along the first axis.

Tiles start ``step`` apart. The last one moves back to end at the edge, so nothing is padded.
"""

from collections.abc import Sequence

import numpy as np

from steadface.base import simd
from steadface.base.simd import LANES, Array, Int, Vector, loop, when
from steadface.representations.cortex.ht.tuned.tiles import TILES, Tile


@simd.kernel
def to_products(side: Int, step: Int, first: Int, signal: Array, out: Array) -> None:
    """``signal`` (position, column) to ``out`` (product, tile, column), from tile ``first`` on."""
    length, columns = signal.shape
    for tile in TILES.values():
        with when(side.equals(tile.side)):
            for number in loop(out.shape[1]):
                start = ((first + number) * step).at_most(length - tile.side)
                for offset in loop(0, columns, LANES):
                    column = offset.at_most(columns - LANES)
                    inputs = [signal.load(start + i, column) for i in range(tile.side)]
                    for product, value in enumerate(_forward(tile, inputs)):
                        out.store(value, product, number, column)


@simd.kernel
def from_products(side: Int, step: Int, products: Array, out: Array) -> None:
    """From ``products`` (product, tile, column) to ``out`` (position, column)."""
    for tile in TILES.values():
        with when(side.equals(tile.side)):
            for number in loop(products.shape[1]):
                start = (number * step).at_most(out.shape[0] - step)
                for column in loop(0, products.shape[2], LANES):
                    values = [products.load(p, number, column) for p in range(tile.products)]
                    _store_outputs(tile, values, step, out, start, column)


def _forward(tile: Tile, inputs: Sequence[Vector]) -> list[Vector]:
    outputs = [_dot(row, inputs) for row in tile.forward[:2]]
    for row in tile.forward[2::2]:  # The next row is this one with its odd terms negated.
        even, odd = _dot(row[::2], inputs[::2]), _dot(row[1::2], inputs[1::2])
        outputs += [even + odd, even - odd]
    return outputs


def _store_outputs(
    tile: Tile, values: Sequence[Vector], count: Int, out: Array, start: Int, column: Int
) -> None:
    at_zero, at_infinity, plus, minus = values[0], values[1], values[2::2], values[3::2]
    even = [first + second for first, second in zip(plus, minus, strict=True)]
    odd = [first - second for first, second in zip(plus, minus, strict=True)]
    last = simd.Variable(at_zero)
    for power, row in enumerate(tile.evaluation(tile.side - 1)[2::2].T):
        with when(count > power):
            output = _dot(row, odd if power % 2 else even)
            last.value = output if power else output + at_zero
            out.store(last.value, start + power, column)
    out.store(last.value + at_infinity, start + count - 1, column)


def _dot(weights: np.ndarray, vectors: Sequence[Vector]) -> Vector:
    terms = [(w, vector) for w, vector in zip(weights, vectors, strict=True) if abs(w) > 1e-12]
    (weight, vector), *rest = sorted(terms, key=lambda term: term[0] != 1)
    total = vector * weight
    for weight, vector in rest:
        total = total.plus_product(vector, weight)
    return total
