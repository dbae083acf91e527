"""Kernels that take tiles to their products' domain and back, along the first axis.

Tiles start ``step`` apart. The last one moves back to end at the edge, so nothing is padded.
"""

from collections.abc import Callable
from functools import partial, reduce
from operator import add, sub

from steadface.base import simd
from steadface.base.simd import LANES, Array, Int, Vector, dot, loop, when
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
    middle, last = start + count // 2, start + count - 1
    for parity, combine in enumerate((add, sub)):
        shared, signed = tile.halves(
            [combine(load(at), load(at + 1)) for at in range(2, tile.products, 2)]
        )
        if not parity:
            out.store(reduce(add, shared), middle, column)
        for power in range(2 - parity, tile.side // 2, 2):
            with when(count > 2 * power - 1):
                common, gap = map(dot, tile.powers(power), (shared, signed))
                out.store(common - gap, middle - power, column)
                with when(count > 2 * power):
                    out.store(common + gap, middle + power, column)
    for product, end in enumerate((start, last)):
        out.store(out.load(end, column) + load(product), end, column)
