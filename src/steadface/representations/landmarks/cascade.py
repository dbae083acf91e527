"""Finding the landmarks on a canvas, by a cascade of linear regressions.

After Xiong & De la Torre, "Supervised descent method" (CVPR 2013): each stage describes the
gradients around the landmarks as they stand, and maps that to a step. One matrix serves the left
half of the face and the mirrored right half, so a mirror image gets mirrored landmarks.
``tools/learn_landmarks.py`` learns the matrices from rendered heads.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from steadface.base.compiled import njit
from steadface.base.formats import check_version
from steadface.representations.landmarks.layout import MIRRORED, PLACES

ASSET_VERSION = 1
ASSET_PATH = Path(__file__).with_name("cascade.npz")
MIDLINE = 125.5  # Of the canvas.
SPACINGS = (9.0, 6.0, 4.0, 3.0)  # Between the places that each stage reads, in pixels.

_TOP, _LEFT, _SIDE = 36, 34, 184  # The part of the canvas that is read.
_DIRECTIONS, _GRID = 8, 4
_HALF = np.flatnonzero(PLACES[:, 0] >= 0)
_MIRRORED_DIRECTIONS = (_DIRECTIONS // 2 - np.arange(_DIRECTIONS)) % _DIRECTIONS
_ROOTS = np.sqrt(np.arange(256, dtype=np.float32) / 255 + 0.02)


@dataclass(frozen=True)
class Cascade:
    start: np.ndarray  # (landmarks, 2)
    modes: np.ndarray  # The ways in which landmarks move together: (modes, landmarks × 2).
    stages: np.ndarray  # (stages, features, modes)

    def find(self, grey: np.ndarray) -> np.ndarray:
        """The x and y of each landmark on a uint8 canvas."""
        votes, points = gradient_votes(grey), self.start
        for matrix, spacing in zip(self.stages, SPACINGS, strict=True):
            halves = describe_halves(pooled(votes, spacing), points, spacing)
            points = points + joint_step((halves @ matrix @ self.modes).reshape(2, -1, 2))
        return points


@cache
def shipped_cascade() -> Cascade:
    with np.load(ASSET_PATH) as asset:
        check_version(ASSET_PATH, asset["version"], ASSET_VERSION)
        return Cascade(asset["start"], asset["modes"], asset["stages"] * asset["units"])


def joint_step(steps: np.ndarray) -> np.ndarray:
    """From each half's own steps, of shape (..., halves, landmarks, 2), to the face's."""
    return steps[..., 0, :, :] + mirror_steps(steps[..., 1, :, :])


def mirror_steps(steps: np.ndarray) -> np.ndarray:
    """Movements of shape (..., landmarks, 2), as a mirror shows them."""
    return steps[..., MIRRORED, :] * np.array([-1, 1], np.float32)


def gradient_votes(grey: np.ndarray) -> np.ndarray:
    """How steeply the brightness rises in each direction, in cells of two pixels."""
    window = cv2.LUT(grey[_TOP : _TOP + _SIDE, _LEFT : _LEFT + _SIDE], _ROOTS)
    smooth = cv2.GaussianBlur(window, (5, 5), 0.8)
    return _vote(cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1))


def pooled(votes: np.ndarray, spacing: float) -> np.ndarray:
    reach = 2 * round(spacing / 2) + 1
    return cv2.GaussianBlur(votes, (reach, reach), 0.2 * spacing)


def describe_halves(maps: np.ndarray, points: np.ndarray, spacing: float) -> np.ndarray:
    """Two rows: the surroundings of the left half's landmarks, and the mirrored right half's."""
    patches = _patches(maps, (points - (_LEFT + 0.5, _TOP + 0.5)) / 2, spacing / 2)
    right = patches[MIRRORED[_HALF], :, ::-1][..., _MIRRORED_DIRECTIONS]
    return np.stack([patches[_HALF].ravel(), right.ravel()])


@njit(cache=True, nogil=True, fastmath=True)
def _vote(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """A gradient is the sum of two vectors, along the nearest axis and the nearest diagonal."""
    votes = np.zeros((_SIDE // 2, _SIDE // 2, _DIRECTIONS), np.float32)
    for y in range(_SIDE):
        for x in range(_SIDE):
            right, below = across[y, x], down[y, x]
            wide, tall = abs(right), abs(below)
            axis = (2 if below > 0 else 6) if tall > wide else (0 if right > 0 else 4)
            diagonal = (1 if right > 0 else 3) if below > 0 else (7 if right > 0 else 5)
            votes[y // 2, x // 2, axis] += abs(wide - tall)
            votes[y // 2, x // 2, diagonal] += np.float32(2**0.5) * min(wide, tall)
    return votes


@njit(cache=True, nogil=True, fastmath=True)
def _patches(maps: np.ndarray, centres: np.ndarray, spacing: float) -> np.ndarray:
    """Square roots of each direction's share, on a grid around each centre, less their mean."""
    patches = np.empty((len(centres), _GRID, _GRID, _DIRECTIONS), np.float32)
    last = len(maps) - 1.001
    for index in range(len(centres)):
        patch = patches[index]
        for row in range(_GRID):
            y = min(max(centres[index, 1] + (row - (_GRID - 1) / 2) * spacing, 0), last)
            top, down = int(y), np.float32(y % 1)
            for column in range(_GRID):
                x = min(max(centres[index, 0] + (column - (_GRID - 1) / 2) * spacing, 0), last)
                left, right = int(x), np.float32(x % 1)
                for way in range(_DIRECTIONS):
                    upper, lower = maps[top, left, way], maps[top + 1, left, way]
                    upper += right * (maps[top, left + 1, way] - upper)
                    lower += right * (maps[top + 1, left + 1, way] - lower)
                    patch[row, column, way] = upper + down * (lower - upper)
        flat = patch.reshape(-1)
        share = np.float32(1 / (flat.sum() + 0.3))
        for at in range(flat.size):
            flat[at] = np.sqrt(max(flat[at], np.float32(0)) * share)
        flat -= flat.mean()
    return patches
