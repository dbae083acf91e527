"""Kernels that take tiles to their products' domain and back, along the first axis.

Tiles start ``step`` apart. The last one moves back to end at the edge, so nothing is padded.
"""

from functools import reduce
from itertools import islice
from operator import add, sub

from steadface.base import simd
from steadface.base.simd import LANES, Array, Int, dot, loop, when
from steadface.representations.cortex.ht.tuned.tiles import TILES, Tile


@simd.kernel
def to_products(side: Int, step: Int, first: Int, signal: Array, out: Array, ahead: Int) -> None:
    """``signal`` (position, column) to ``out`` (product, tile, column), from tile ``first`` on.

    What lies ``ahead`` floats further on in ``signal`` is fetched meanwhile, unless that is 0.
    """
    length, columns = signal.shape
    for tile in TILES.values():
        with when(side.equals(tile.side)):
            for number in loop(out.shape[1]):
                start = ((first + number) * step).at_most(length - tile.side)
                _fetch(signal.at(start, ahead), step * columns, ahead)
                for offset in loop(0, columns, LANES):
                    column = offset.at_most(columns - LANES)
                    rows = islice(signal.walk(1, start, column), tile.side)
                    values = tile.forward([row.load(0) for row in rows])
                    for value, place in zip(values, out.walk(1, 0, number, column), strict=False):
                        place.store(value, 0)


@simd.kernel
def from_products(side: Int, step: Int, products: Array, out: Array, ahead: Int) -> None:
    """From ``products`` (product, tile, column) to ``out`` (position, column).

    What lies ``ahead`` floats further on in ``out`` is fetched meanwhile, unless that is 0.
    """
    _, tiles, columns = products.shape
    for tile in TILES.values():
        with when(side.equals(tile.side)):
            for number in loop(tiles):
                start = (number * step).at_most(out.shape[0] - step)
                _fetch(out.at(start, ahead), step * columns, ahead)
                for column in loop(0, columns, LANES):
                    source, target = products.below(0, number, column), out.below(start, column)
                    _store_outputs(tile, source, step, target)


def _fetch(memory: Array, count: Int, ahead: Int) -> None:
    with when(ahead > 0):
        for line in loop(0, count, 16):
            memory.prefetch(line)


def _store_outputs(tile: Tile, products: Array, count: Int, out: Array) -> None:
    """The even outputs and then the odd, since the terms of both would not fit in registers."""
    middle = count // 2
    for parity, combine in enumerate((add, sub)):
        values = (place.load(0) for place in products.walk(1, 2, 0))
        shared, signed = tile.halves(
            [combine(next(values), next(values)) for _ in range(2, tile.products, 2)]
        )
        if not parity:
            out.store(reduce(add, shared), middle, 0)
        first = 2 - parity
        places = out.walk(-2, middle - first, 0), out.walk(2, middle + first, 0)
        for power, before, after in zip(range(first, tile.side // 2, 2), *places, strict=False):
            with when(count > 2 * power - 1):
                common, gap = map(dot, tile.powers(power), (shared, signed))
                before.store(common - gap, 0)
                with when(count > 2 * power):
                    after.store(common + gap, 0)
    out.store(out.load(0, 0) + products.load(0, 0), 0, 0)
    last = count - 1
    out.store(out.load(last, 0) + products.load(1, 0), last, 0)
