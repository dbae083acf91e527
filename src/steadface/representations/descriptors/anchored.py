"""What ``multiscale-v2`` takes of a face whose landmarks are known.

The face is warped twice. The *frontal* view has the mean shape, so that a cell holds the same skin
in every picture. The *stiff* view undoes little more than size, tilt and foreshortening, and so
keeps the person's own proportions. In both, the two halves are mixed cell by cell, each by how much
of it the camera sees. The regions and weights were chosen on LFW View 1.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from steadface.representations.descriptors import half_face
from steadface.representations.landmarks import warp
from steadface.representations.landmarks.cascade import mirror_steps


class Part(NamedTuple):
    """A descriptor, and its region: in pixels of the left half, up to the midline."""

    describe: Callable[[np.ndarray], np.ndarray]
    compressed: bool  # Whether it takes the square root of the brightness.
    cell: int
    top: int = 0
    bottom: int = warp.HEIGHT
    left: int = 0


_GRADIENTS = Part(half_face.gradient_directions, True, 4, top=40, bottom=144, left=24)
_RIDGES = Part(half_face.ridges, True, 4, top=32, bottom=152, left=16)
_GABORS = Part(partial(half_face.gabor_energies, strides=(2, 4, 4, 4)), True, 8)
_PATTERNS = Part(half_face.binary_patterns, False, 8, top=16, bottom=152, left=16)
_SHADING = Part(half_face.shading, False, 8)

# Each view's stiffness, and the weights of its parts.
_VIEWS = (
    (200.0, {_GRADIENTS: 0.65, _RIDGES: 0.7, _GABORS: 0.3, _PATTERNS: 0.8, _SHADING: 0.25}),
    (1e5, {_GRADIENTS: 0.5, _RIDGES: 0.55, _GABORS: 0.33}),
)
_SHAPE_WEIGHT = 12
_TRUST = 1.5  # A half counts as this power of the area in which it is seen.
_MIDLINE = warp.WIDTH // 2


def describe_face(grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """``grey`` is a uint8 canvas."""
    values = []
    for stiffness, weights in _VIEWS:
        grid = warp.sources(landmarks, stiffness)
        face, share = warp.warp(grey, grid) / np.float32(255), left_share(grid)
        values += [weight * _mixed(part, face, share).ravel() for part, weight in weights.items()]
    centred = landmarks - landmarks.mean(axis=0)
    shape = (centred + mirror_steps(centred)) / np.linalg.norm(centred)
    return np.concatenate([*values, _SHAPE_WEIGHT * shape.ravel()])


def layout() -> tuple[np.ndarray, np.ndarray]:
    """For each value before the landmarks' places: its cell's height, and its filter's number."""
    blank = np.zeros((warp.HEIGHT, warp.WIDTH), np.float32)
    heights, filters, counted = [], [], 0
    for part in (part for _, weights in _VIEWS for part in weights):
        rows, _, channels = np.indices(_of_left_half(part, blank).shape).reshape(3, -1)
        heights.append(part.top + part.cell * (rows + 0.5))
        filters.append(counted + channels)
        counted += channels.max() + 1
    return np.concatenate(heights), np.concatenate(filters)


def left_share(grid: np.ndarray) -> np.ndarray:
    """How much each place counts against its mirror image. The two add up to 1."""
    seen = cv2.GaussianBlur(np.maximum(warp.seen_area(grid), 0.02), (0, 0), 2) ** _TRUST
    return seen / (seen + seen[:, ::-1])


def _mixed(part: Part, face: np.ndarray, share: np.ndarray) -> np.ndarray:
    left, right = _of_left_half(part, face), _of_left_half(part, face[:, ::-1])
    cells = warp.WIDTH // part.cell, warp.HEIGHT // part.cell
    share = cv2.resize(share, cells, interpolation=cv2.INTER_AREA)
    return right + _region(part, share)[..., None] * (left - right)


def _of_left_half(part: Part, face: np.ndarray) -> np.ndarray:
    margin = 2 * part.cell
    top, left = max(part.top - margin, 0), max(part.left - margin, 0)
    window = face[top : part.bottom + margin, left : _MIDLINE + margin]
    cells = part.describe(np.sqrt(window + 0.01) if part.compressed else window.copy())
    return _region(part, cells, top, left)


def _region(part: Part, cells: np.ndarray, top: int = 0, left: int = 0) -> np.ndarray:
    """The part's own among ``cells``, which begin at the pixel (``left``, ``top``)."""
    rows = slice((part.top - top) // part.cell, (part.bottom - top) // part.cell)
    return cells[rows, (part.left - left) // part.cell : (_MIDLINE - left) // part.cell]
