"""Local binary patterns (Ojala, Pietikäinen & Mäenpää; for faces, Ahonen, Hadid & Pietikäinen)."""

import numpy as np

from steadface.base.compiled import njit
from steadface.representations.descriptors.base import (
    HEIGHT,
    WIDTH,
    FaceDescriptor,
    cell_histograms,
    pad_edges,
)
from steadface.samples.images import ImageLike

BINS = 59
CELL = 10
RADIUS = 2.0
# Differences this small are ties, which rounding must not decide.
TIE = 5e-7


class LBP(FaceDescriptor):
    """Histograms of uniform local binary patterns."""

    _kind = "lbp"
    _settings = (CELL, RADIUS)

    def _encode(self, image: ImageLike) -> np.ndarray:
        return cell_histograms(lbp_codes(self._grey_input(image)), BINS, CELL)

    def _map_shape(self) -> tuple[int, ...]:
        return HEIGHT // CELL, WIDTH // CELL, BINS


def lbp_codes(grey: np.ndarray, radius: float = RADIUS) -> np.ndarray:
    """Each pixel's pattern, 0..58: which of eight neighbours are at least as bright as it is.

    ``grey`` is float32 in 0..1. The numbering is that of scikit-image's ``nri_uniform``.
    """
    return uniform_patterns(grey, radius, -TIE)


def uniform_patterns(grey: np.ndarray, radius: float, threshold: float) -> np.ndarray:
    """Label each pixel by which neighbours on a circle exceed it by ``threshold`` or more."""
    margin = int(radius) + 1
    return _compare(pad_edges(grey, margin), margin, radius * _CIRCLE, threshold, _LABELS)


def _uniform_labels() -> np.ndarray:
    """A label for each pattern that is one run of ones; all the others share the last."""
    labels = np.full(256, BINS - 1, np.uint8)
    labels[0], labels[255] = 0, BINS - 2
    for ones in range(1, 8):
        for turn in range(8):
            pattern = sum(1 << (bit - turn) % 8 for bit in range(ones))
            labels[pattern] = 1 + 8 * (ones - 1) + turn
    return labels


_LABELS = _uniform_labels()
_ANGLES = np.arange(8) * np.pi / 4
# (row, column) steps, anticlockwise from the right.
_CIRCLE = np.stack([-np.sin(_ANGLES), np.cos(_ANGLES)], axis=1).round(12)


@njit(cache=True, nogil=True)
def _compare(
    padded: np.ndarray, margin: int, steps: np.ndarray, threshold: float, labels: np.ndarray
) -> np.ndarray:
    stride = padded.shape[1]
    height, width = padded.shape[0] - 2 * margin, stride - 2 * margin
    # The picture as one long row: the loops vectorise, and the margins' results are dropped.
    flat = padded.reshape(-1)
    start, length = margin * stride + margin, (height - 1) * stride + width
    centre, least = flat[start:], np.float32(threshold)
    patterns = np.zeros(length, np.uint32)
    for bit in range(8):
        top, left = np.floor(steps[bit, 0]), np.floor(steps[bit, 1])
        down, right = np.float32(steps[bit, 0] - top), np.float32(steps[bit, 1] - left)
        corner = start + int(top) * stride + int(left)
        above, below, value = flat[corner:], flat[corner + stride :], np.uint32(1 << bit)
        for at in range(length):
            upper = above[at] - centre[at] + right * (above[at + 1] - above[at])
            lower = below[at] - centre[at] + right * (below[at + 1] - below[at])
            patterns[at] |= value if upper + down * (lower - upper) >= least else np.uint32(0)
    codes = np.empty((height, width), np.uint8)
    for y in range(height):
        line = patterns[y * stride :]
        for x in range(width):
            codes[y, x] = labels[line[x]]
    return codes
