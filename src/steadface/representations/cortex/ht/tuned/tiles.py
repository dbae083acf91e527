"""Fast correlation of short signals: Winograd's method and the FFT as one family.

A tile of ``side`` inputs d, correlated with ``size`` weights g, gives ``side - size + 1`` outputs

    y = evaluation(outputs).T @ ((evaluation(size) @ g) * (forward @ d))

Both polynomials are evaluated at ``side`` points and multiplied there. Real points (Winograd) cost
one product each, but more than eight of them ruin float32. Points on the unit circle (Fourier) are
well conditioned, but a conjugate pair costs three products. Larger tiles therefore mix the two.
The points below were searched for the least rounding error.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

_THIRDS_OF_A_TURN = np.exp(2j * np.pi * np.arange(3) / 3)


@dataclass(frozen=True)
class Tile:
    """Evaluation at 0 and ∞, then at each point and at its negative, which shares its work."""

    reals: tuple[float, ...]
    angles: tuple[float, ...] = ()  # Degrees on the unit circle.

    @property
    def side(self) -> int:
        return 2 + 2 * len(self.reals) + 4 * len(self.angles)

    @property
    def products(self) -> int:
        return 2 + 2 * len(self.reals) + 6 * len(self.angles)

    def evaluation(self, length: int) -> np.ndarray:
        """Shape (products, length)."""
        rows = [(phase * point ** np.arange(length)).real for point, phase in self._factors]
        return np.vstack([np.eye(length)[[0, -1]], rows])

    @cached_property
    def forward(self) -> np.ndarray:
        """Shape (products, side): interpolation, transposed."""
        points = list(dict.fromkeys(point for point, _ in self._factors))
        points += [point.conjugate() for point in points if point.imag]
        powers = np.vander(points, self.side, increasing=True)
        columns = np.linalg.inv(np.vstack([np.eye(self.side)[[0, -1]], powers])).T
        rows = [
            phase * columns[2 + points.index(point)] * (8 / 3 if point.imag else 1)
            for point, phase in self._factors
        ]
        return np.vstack([columns[:2], rows]).real.round(14)

    @property
    def _factors(self) -> list[tuple[complex, complex]]:
        """A complex product is rebuilt from the real parts of both factors in three directions."""
        real = [(complex(point), 1 + 0j) for point in self.reals]
        circle = np.exp(1j * np.radians(self.angles))
        turned = [(point, phase) for point in circle for phase in _THIRDS_OF_A_TURN]
        return [(sign * point, phase) for point, phase in real + turned for sign in (1, -1)]


TILES = {
    tile.side: tile
    for tile in (
        Tile((1.45, 0.69)),
        Tile((1, 1.82, 0.55)),
        Tile((1, 1.55, 0.65), (68,)),
        Tile((1.14, 0.88, 1.88, 0.53), (70,)),
        Tile((1, 1.41, 0.71), (46, 76)),
        Tile((1.11, 0.9, 1.71, 0.58), (49, 77)),
    )
}


@cache
def rounding_gain(side: int, size: int) -> float:
    """By how much a tile multiplies the variance of rounding errors, at its worst output."""
    tile = TILES[side]
    products = (tile.evaluation(size) ** 2).sum(axis=1) * (tile.forward**2).sum(axis=1) / size
    return float((products @ tile.evaluation(side - size + 1) ** 2).max())
