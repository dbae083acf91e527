"""Histograms of oriented gradients (Dalal & Triggs), in scikit-image's variant."""

import numpy as np

from steadface.base.compiled import njit
from steadface.representations.descriptors.base import HEIGHT, WIDTH, FaceDescriptor
from steadface.samples.images import ImageLike

CELL = 10
BLOCK = 2
ORIENTATIONS = 9
_CLIP = np.float32(0.2)
_EPSILON = np.float32(1e-5)
_BOUNDARIES = np.arange(1, ORIENTATIONS) * np.pi / ORIENTATIONS
_COSINES, _SINES = np.cos(_BOUNDARIES).astype(np.float32), np.sin(_BOUNDARIES).astype(np.float32)


class HOG(FaceDescriptor):
    """Gradient histograms of cells, normalised in overlapping blocks."""

    _kind = "hog"
    _settings = (CELL, BLOCK, ORIENTATIONS)

    def _encode(self, image: ImageLike) -> np.ndarray:
        return hog(self._grey_input(image))

    def _map_shape(self) -> tuple[int, ...]:
        return HEIGHT // CELL - BLOCK + 1, WIDTH // CELL - BLOCK + 1, BLOCK**2 * ORIENTATIONS


def hog(grey: np.ndarray, cell: int = CELL, block: int = BLOCK) -> np.ndarray:
    """The (rows, columns, block² × 9) blocks of float32 ``grey``, each normalised by L2-Hys."""
    return _normalised_blocks(_cell_means(*gradients(grey), cell), block)


@njit(cache=True, nogil=True)
def gradients(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's gradient: its magnitude, and its bin among nine that span half a turn."""
    height, width = grey.shape
    magnitudes = np.empty((height, width), np.float32)
    bins = np.empty((height, width), np.uint8)
    across = np.zeros(width, np.float32)
    for y in range(height):
        line, inner = grey[y], int(0 < y < height - 1)
        above, below = grey[y - inner], grey[y + inner]
        for x in range(width - 2):
            across[x + 1] = line[x + 2] - line[x]
        for x in range(width):
            down = below[x] - above[x]
            magnitudes[y, x] = np.sqrt(down * down + across[x] * across[x])
            # Turn it into the upper half plane and count the boundaries passed: no arctangent.
            right = -across[x] if down < 0 else across[x]
            passed = 0
            for boundary in range(ORIENTATIONS - 1):
                passed += abs(down) * _COSINES[boundary] >= right * _SINES[boundary]
            bins[y, x] = passed if down != 0 else 0
    return magnitudes, bins


@njit(cache=True, nogil=True)
def _cell_means(magnitudes: np.ndarray, bins: np.ndarray, cell: int) -> np.ndarray:
    rows, columns = bins.shape[0] // cell, bins.shape[1] // cell
    means = np.zeros((rows, columns, ORIENTATIONS), np.float32)
    share = np.float32(1 / cell**2)
    for y in range(rows * cell):
        for offset in range(cell):
            for column in range(columns):
                x = np.uintp(column * cell + offset)
                means[y // cell, column, bins[y, x]] += share * magnitudes[y, x]
    return means


@njit(cache=True, nogil=True)
def _normalised_blocks(cells: np.ndarray, block: int) -> np.ndarray:
    rows, columns = cells.shape[0] - block + 1, cells.shape[1] - block + 1
    blocks = np.empty((rows, columns, block * block * ORIENTATIONS), np.float32)
    for row in range(rows):
        for column in range(columns):
            values = blocks[row, column]
            for member in range(block * block):
                histogram = cells[row + member // block, column + member % block]
                for index in range(ORIENTATIONS):
                    values[member * ORIENTATIONS + index] = histogram[index]
            _scale_to_unit_length(values, _CLIP)
            _scale_to_unit_length(values, np.float32(1))
    return blocks


@njit(cache=True, nogil=True)
def _scale_to_unit_length(values: np.ndarray, ceiling: float) -> None:
    energy = _EPSILON * _EPSILON
    for value in values:
        energy += value * value
    scale = np.float32(1) / np.sqrt(energy)
    for index in range(values.size):
        values[index] = min(values[index] * scale, ceiling)
