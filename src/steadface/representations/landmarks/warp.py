"""Bringing a face into the mean shape, by a thin-plate spline through its landmarks."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from steadface.representations.landmarks.cascade import MIDLINE, shipped_cascade

WIDTH, HEIGHT = 128, 160  # From ear to ear, and from the hair to below the chin.

_STEP = 4  # The spline is worked out at every fourth pixel.


class Window(NamedTuple):
    """A part of the mean face's canvas, centred on the midline."""

    width: int
    height: int
    top: int


FACE = Window(WIDTH, HEIGHT, top=40)


def sources(landmarks: np.ndarray, stiffness: float, window: Window = FACE) -> np.ndarray:
    """Where on the canvas the mean face's pixels lie, on a coarse grid: (rows, columns, 2).

    The greater the ``stiffness``, the nearer the map is to an affine one.
    """
    return _spline(stiffness, window) @ landmarks.astype(np.float32)


def warp(canvas: np.ndarray, grid: np.ndarray) -> np.ndarray:
    places = cv2.resize(grid, None, fx=_STEP, fy=_STEP)
    return cv2.remap(canvas, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def seen_area(grid: np.ndarray) -> np.ndarray:
    """The canvas's pixels for each of the mean face's. It is 0 or less where a turn hides skin."""
    down, across = np.gradient(grid, _STEP, axis=(0, 1))
    return across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0]


@cache
def _spline(stiffness: float, window: Window) -> np.ndarray:
    """The spline is linear in the landmarks, so each place is a fixed mixture of them."""
    mean = shipped_cascade().start
    across = np.arange(_STEP / 2, window.width, _STEP) + MIDLINE - window.width / 2
    down = np.arange(_STEP / 2, window.height, _STEP) + window.top - 0.5
    places = np.dstack(np.meshgrid(across, down))
    mixtures = RBFInterpolator(mean, np.eye(len(mean)), smoothing=stiffness)(places.reshape(-1, 2))
    return mixtures.reshape(len(down), len(across), -1).astype(np.float32)
