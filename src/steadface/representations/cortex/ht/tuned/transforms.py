"""Kernels that take tiles to their products' domain and back, along the first axis.

Tiles start ``step`` apart. The last one moves back to end at the edge, so nothing is padded.
"""

from collections.abc import Callable
from functools import partial
from operator import add, sub

from steadface.base import simd
from steadface.base.simd import LANES, Array, Int, Vector, loop, when
from steadface.representations.cortex.ht.tuned.tiles import TILES, Tile, dot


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
                    for product, value in enumerate(tile.forward(inputs)):
                        out.store(value, product, number, column)


@simd.kernel
def from_products(side: Int, step: Int, products: Array, out: Array) -> None:
    """From ``products`` (product, tile, column) to ``out`` (position, column)."""
    for tile in TILES.values():
        with when(side.equals(tile.side)):
            for number in loop(products.shape[1]):
                start = (number * step).at_most(out.shape[0] - step)
                for column in loop(0, products.shape[2], LANES):
                    load = partial(_product, products, number, column)
                    _store_outputs(tile, load, step, out, start, column)


def _product(products: Array, tile: Int, column: Int, product: int) -> Vector:
    return products.load(product, tile, column)


def _store_outputs(
    tile: Tile, load: Callable[[int], Vector], count: Int, out: Array, start: Int, column: Int
) -> None:
    """The even outputs and then the odd, since the terms of both would not fit in registers."""
    for parity, combine in enumerate((add, sub)):
        terms = tile.merged([combine(load(at), load(at + 1)) for at in range(2, tile.products, 2)])
        for power in range(parity, tile.side - 1, 2):
            with when(count > power):
                output = dot(tile.powers(power), terms)
                out.store(output if power else output + load(0), start + power, column)
    last = start + count - 1
    out.store(out.load(last, column) + load(1), last, column)
