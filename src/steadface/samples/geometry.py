"""Similarity transforms between a picture and the canvas of an aligned face.

A transform is a 2×3 matrix. Points are (x, y), with whole numbers at the centres of pixels.
"""

from math import hypot, log2
from operator import mul

import cv2
import numpy as np

from steadface.samples.crops import CANVAS_SIZE

LANDMARKS = ("right_eye", "left_eye", "nose", "right_mouth", "left_mouth")  # The subject's sides.
# Where LFW-a has them.
CANVAS_LANDMARKS = np.array(
    [(103.7, 113.5), (147.9, 113.3), (126.4, 139.1), (107.1, 159.4), (145.4, 159.6)]
)

LARGE_SIDE = 1280  # A longer picture is first reduced by halves.
_ALIASING_ZOOM = 0.7  # Interpolation alone skips pixels when it reduces by more.

# We run pictures side by side, so OpenCV's own threads would only compete with ours.
# 0 means none on every system; macOS supports no other number.
cv2.setNumThreads(0)


def fit_similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Fit the rotation, scale and shift from ``source`` to ``target``, by least squares."""
    # Plain complex numbers: on five points, NumPy's calls would cost more than their work.
    start, end = ([complex(x, y) for x, y in points.tolist()] for points in (source, target))
    centre = sum(start) / len(start)
    spread = [(point - centre).conjugate() for point in start]
    turn = sum(map(mul, spread, end)) / sum(point.real**2 + point.imag**2 for point in spread)
    shift = sum(end) / len(end) - turn * centre
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def apply(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    points = np.asarray(points, float)
    return cv2.transform(points.reshape(-1, 1, 2), transform).reshape(points.shape)


def undo(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    return apply(cv2.invertAffineTransform(transform), points)


def turned(points: np.ndarray, degrees: float, size: tuple[int, ...]) -> np.ndarray:
    """Find where points go when a picture of ``size`` (width, height) is turned anticlockwise.

    An odd number of quarter turns swaps its sides.
    """
    centre = (np.array(size) - 1) / 2
    new_centre = centre[::-1] if degrees % 180 == 90 else centre
    return (points - centre) @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2].T + new_centre


def resize(pixels: np.ndarray, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    """Scale a picture by ``zoom`` without aliasing, and return the transform too."""
    from steadface.samples.resampling import reduce_by_area  # Numba is slow to import.

    size = np.array(pixels.shape[1::-1])
    new_size = np.maximum(np.rint(size * zoom), 1).astype(int)
    resized = (reduce_by_area if zoom < 1 else cv2.resize)(pixels, new_size.tolist())
    return resized, scaling(new_size / size)


def scaling(zooms: np.ndarray) -> np.ndarray:
    """Return the transform of a picture that is resized by these zooms in x and y."""
    x, y = zooms.tolist()
    return np.array([(x, 0, (x - 1) / 2), (0, y, (y - 1) / 2)])


def halved(pixels: np.ndarray, times: int) -> np.ndarray:
    """Average squares of 2×2 pixels, the quickest way to reduce. An odd row or column is lost."""
    for _ in range(times):
        height, width = (side // 2 for side in pixels.shape[:2])
        pixels = cv2.resize(pixels[: 2 * height, : 2 * width], (width, height))
    return pixels


def face_region(pixels: np.ndarray, landmarks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut out the part of a picture that a face's canvas needs, with the transform into it.

    A large face is reduced to the canvas's scale, so that later warps are quick and do not alias.
    """
    to_canvas = fit_similarity(landmarks, CANVAS_LANDMARKS)
    zoom = hypot(*to_canvas[0, :2].tolist())
    if zoom >= _ALIASING_ZOOM:
        return pixels, np.eye(2, 3)
    low, high = -8, CANVAS_SIZE + 8
    corners = undo(to_canvas, np.array([(low, low), (low, high), (high, low), (high, high)]))
    left, top = np.maximum(corners.min(axis=0), 0).astype(int)
    right, bottom = np.maximum(corners.max(axis=0), 0).astype(int)
    part = pixels[top:bottom, left:right]
    if not part.size:
        return pixels, np.eye(2, 3)
    is_large = max(pixels.shape[:2]) > LARGE_SIDE
    halvings = int(log2(min(_ALIASING_ZOOM / zoom, *part.shape[:2]))) if is_large else 0
    reduced, transform = resize(halved(part, halvings), zoom * 2**halvings)
    transform = scaling(transform.diagonal() / 2**halvings)
    transform[:, 2] -= transform[:, :2] @ (left, top)
    return reduced, transform
