"""The z-buffer. It finds the nearest triangle at each sample, for the camera and for lights."""

import numpy as np
from numba import njit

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
    nearness = np.zeros((size, size), np.float32)
    nearest = np.full((size, size), NOTHING, np.int32)

    # Triangles cover a sample or two, so branches would be mispredicted. Arithmetic replaces them.
    queue = np.empty((len(triangles), 5), np.int32)
    count = 0
    for index in range(len(triangles)):
        ax, ay, bx, by, cx, cy, area = _corners(screen, triangles, index)
        left = max(int(np.ceil(min(ax, bx, cx))), 0)
        right = min(int(np.floor(max(ax, bx, cx))), size - 1)
        top = max(int(np.ceil(min(ay, by, cy))), 0)
        bottom = min(int(np.floor(max(ay, by, cy))), size - 1)
        for field, value in enumerate((index, left, right, top, bottom)):
            queue[count, field] = value
        count += (area > 0) & (left <= right) & (top <= bottom)

    for place in range(count):
        index, left, right = queue[place, 0], queue[place, 1], queue[place, 2]
        ax, ay, bx, by, cx, cy, area = _corners(screen, triangles, index)
        az = screen[triangles[index, 0], 2] / area
        bz = screen[triangles[index, 1], 2] / area
        cz = screen[triangles[index, 2], 2] / area
        column, row = left, queue[place, 3]
        while row <= queue[place, 4]:
            x, y = np.float32(column), np.float32(row)
            # Neighbours get exactly opposite values for their shared edge, so no crack opens.
            wa = (cx - x) * (by - y) - (bx - x) * (cy - y)
            wb = (ax - x) * (cy - y) - (cx - x) * (ay - y)
            wc = (bx - x) * (ay - y) - (ax - x) * (by - y)
            z = (wa * az + wb * bz + wc * cz) * np.float32(min(wa, wb, wc) >= 0)
            sample = np.uint64(row), np.uint64(column)
            nearest[sample] ^= (nearest[sample] ^ index) & -int(z > nearness[sample])
            nearness[sample] = max(z, nearness[sample])
            wraps = column == right
            row += wraps
            column += 1 - wraps * (right - left + 1)
    return nearness, nearest


@njit(forceinline=True)
def _corners(screen: np.ndarray, triangles: np.ndarray, index: int) -> tuple[float, ...]:
    """The x and y of each corner, then twice the area, which is negative if it faces away."""
    a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
    ax, bx, cx = screen[a, 0], screen[b, 0], screen[c, 0]
    ay, by, cy = screen[a, 1], screen[b, 1], screen[c, 1]
    return ax, ay, bx, by, cx, cy, (cx - ax) * (by - ay) - (bx - ax) * (cy - ay)
