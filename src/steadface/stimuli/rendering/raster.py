"""The z-buffer. It finds the nearest triangle at each sample, for the camera and for lights."""

import numpy as np

from steadface.base import simd
from steadface.base.compiled import njit
from steadface.base.simd import LANES, Array, Int, Vector

NOTHING = -1


@njit(cache=True, nogil=True, fastmath=True)
def transform(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Apply a 4×4 projective matrix to rows of x, y and z."""
    result = np.empty_like(points)
    for v in range(len(points)):
        x, y, z = points[v, 0], points[v, 1], points[v, 2]
        w = matrix[3, 0] * x + matrix[3, 1] * y + matrix[3, 2] * z + matrix[3, 3]
        for i in range(3):
            moved = matrix[i, 0] * x + matrix[i, 1] * y + matrix[i, 2] * z + matrix[i, 3]
            result[v, i] = moved / w
    return result


@njit(cache=True, nogil=True, error_model="numpy")
def rasterise(screen: np.ndarray, triangles: np.ndarray, size: int) -> tuple:
    """The nearness and the index of the nearest triangle at each whole (x, y) of a square.

    ``screen`` holds x (rightwards), y (downwards) and a positive nearness for each vertex.
    Triangles that face away are skipped. An empty sample holds 0 and ``NOTHING``.
    """
    screen = np.ascontiguousarray(screen.astype(np.float32))  # As a kernel reads it.
    # The last vector of a row may run past its end.
    nearness = np.zeros(size * size + LANES, np.float32)[:-LANES].reshape(size, size)
    nearest = np.full(size * size + LANES, NOTHING, np.int32)[:-LANES].reshape(size, size)
    places = np.arange(size + LANES).astype(np.float32)
    labels = np.arange(len(triangles)).astype(np.int32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, bx, cx = screen[a, 0], screen[b, 0], screen[c, 0]
        ay, by, cy = screen[a, 1], screen[b, 1], screen[c, 1]
        area = (cx - ax) * (by - ay) - (bx - ax) * (cy - ay)
        if area <= 0:
            continue
        left = max(int(np.ceil(min(ax, bx, cx))), 0)
        right = min(int(np.floor(max(ax, bx, cx))), size - 1)
        top = max(int(np.ceil(min(ay, by, cy))), 0)
        bottom = min(int(np.floor(max(ay, by, cy))), size - 1)
        if (left <= right) & (top <= bottom):
            label = labels[index:]
            _fill(screen, a, b, c, area, left, right, top, bottom, places, label, nearness, nearest)
    return nearness, nearest


@simd.kernel
def _fill(
    screen: Array,
    a: Int,
    b: Int,
    c: Int,
    area: Vector,
    left: Int,
    right: Int,
    top: Int,
    bottom: Int,
    places: Array,
    label: Array,
    nearness: Array,
    nearest: Array,
) -> None:
    """Draw one triangle, a vector of samples at a time. Labels are integers, and only copied."""
    (ax, ay, az), (bx, by, bz), (cx, cy, cz) = (
        [screen.broadcast(corner, axis) for axis in range(3)] for corner in (a, b, c)
    )
    az, bz, cz = az / area, bz / area, cz / area
    for column in simd.loop(left, right + 1, LANES):
        x = places.load(column)
        room = places.broadcast(right) - x
        for row in simd.loop(top, bottom + 1):
            y = places.broadcast(row)
            # Neighbours get exactly opposite values for their shared edge: no cracks.
            wa = (cx - x) * (by - y) - (bx - x) * (cy - y)
            wb = (ax - x) * (cy - y) - (cx - x) * (ay - y)
            wc = (bx - x) * (ay - y) - (ax - x) * (by - y)
            margin = wa.at_most(wb).at_most(wc.at_most(room))
            z = Vector(0).if_above(margin, 0, wa * az + wb * bz + wc * cz)
            before, owner = nearness.load(row, column), nearest.load(row, column)
            nearness.store(z.at_least(before), row, column)
            nearest.store(z.if_above(before, label.broadcast(0), owner), row, column)
