"""Local ternary patterns (Tan & Triggs): binary patterns that ignore small differences."""

import numpy as np

from steadface.representations.descriptors.base import (
    HEIGHT,
    WIDTH,
    FaceDescriptor,
    cell_histograms,
)
from steadface.representations.descriptors.lbp import BINS, TIE, uniform_patterns
from steadface.samples.images import ImageLike

CELL = 10
RADIUS = 2.0
THRESHOLD = 5 / 255


class LTP(FaceDescriptor):
    """In each cell, a histogram of the brighter neighbours' patterns and one of the darker's."""

    _kind = "ltp"
    _settings = (CELL, RADIUS, THRESHOLD)

    def _encode(self, image: ImageLike) -> np.ndarray:
        halves = ltp_codes(self._grey_input(image))
        return np.concatenate([cell_histograms(codes, BINS, CELL) for codes in halves], axis=2)

    def _map_shape(self) -> tuple[int, ...]:
        return HEIGHT // CELL, WIDTH // CELL, 2 * BINS


def ltp_codes(
    grey: np.ndarray, radius: float = RADIUS, threshold: float = THRESHOLD
) -> tuple[np.ndarray, np.ndarray]:
    """Two maps of patterns, 0..58: neighbours brighter by ``threshold`` or more, and darker.

    ``grey`` is float32 in 0..1.
    """
    least = threshold - TIE
    return uniform_patterns(grey, radius, least), uniform_patterns(-grey, radius, least)
