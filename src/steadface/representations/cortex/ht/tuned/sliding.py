"""Filtering a grey picture. Its filters have so few weights that these stay in registers."""

from collections.abc import Iterator

from steadface.base import simd
from steadface.base.simd import LANES, Array, Vector, loop, when

BLOCK = 12
SHAPES = ((3, 3), (1, 5), (1, 7), (1, 9))  # Runs and terms: direct, or after a transform downwards.


@simd.kernel
def slide(lines: Array, weights: Array, out: Array) -> None:
    """As ``multiply_each``, for weights of one of ``SHAPES`` and at least ``BLOCK`` rows."""
    _, rows, width = out.shape
    for runs, terms in SHAPES:
        with when(weights.shape[1].equals(runs)), when(weights.shape[2].equals(terms)):
            for panel in loop(weights.shape[0]):
                for column in loop(0, width, LANES):
                    bank = [
                        [weights.load(panel, run, term, column) for term in range(terms)]
                        for run in range(runs)
                    ]
                    for start in loop(0, rows, BLOCK):
                        x = start.at_most(rows - BLOCK)
                        sums = _sums([lines.at(panel + run, x, 0) for run in range(runs)], bank)
                        for offset, total in enumerate(sums):
                            out.store(total, panel, x + offset, column)


def _sums(lines: list[Array], bank: list[list[Vector]]) -> Iterator[Vector]:
    """Each value is loaded once, and added to every sum that it belongs to."""
    terms = len(bank[0])
    sums: dict[int, Vector] = {}
    for place in range(BLOCK + terms - 1):
        for line, weights in zip(lines, bank, strict=True):
            value = line.broadcast(place)
            for x in range(max(place - terms + 1, 0), min(place + 1, BLOCK)):
                weight = weights[place - x]
                sums[x] = sums[x].plus_product(value, weight) if x in sums else value * weight
        if place >= terms - 1:
            yield sums.pop(place - terms + 1)
