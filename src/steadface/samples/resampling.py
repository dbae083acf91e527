"""Two ways to resize 8-bit pictures, which every photograph meets on its way to a model.

Each gives the very pixels that its library gives, in a third of the time. So each sums in its
library's order and precision, but on whole rows at once, which the compiler can vectorise.
"""

from functools import lru_cache

import cv2
import numpy as np

from steadface.base.compiled import njit

Taps = tuple[np.ndarray, np.ndarray]  # For each new pixel: the first old one, and the weights.

_LOBES = 3
_FRACTION_BITS = 22


def reduce_by_area(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Reduce to (width, height), as OpenCV's ``resize`` does with ``INTER_AREA``."""
    height, width = pixels.shape[:2]
    if width % size[0] == height % size[1] == 0:  # OpenCV has quicker ways, which round otherwise.
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    columns = _mix_rows(cv2.transpose(pixels), _area_taps(width, size[0]))
    return cv2.convertScaleAbs(_mix_rows(cv2.transpose(columns), _area_taps(height, size[1])))


def resize_lanczos(
    pixels: np.ndarray, size: tuple[int, int], box: tuple[float, float, float, float]
) -> np.ndarray:
    """Resize a box to (width, height), as Pillow's ``resize`` does with ``LANCZOS``."""
    (height, width), (left, top, right, bottom) = pixels.shape[:2], box
    across = _lanczos_taps(width, size[0], left, right)
    down = _lanczos_taps(height, size[1], top, bottom)
    if height - size[1] > 2 * max(width - size[0], 0):  # Pillow then starts with the rows.
        return cv2.transpose(_mix_bytes(cv2.transpose(_mix_bytes(pixels.copy(), down)), across))
    return _mix_bytes(cv2.transpose(_mix_bytes(cv2.transpose(pixels), across)), down)


@lru_cache(64)
def _area_taps(old: int, new: int) -> Taps:
    """Weigh each old pixel by the share of the new one that it covers."""
    step = 1 / (new / old)
    starts = step * np.arange(new)[:, None]
    places = starts.astype(int) + np.arange(int(step) + 2)
    overlaps = np.minimum(places + 1, starts + step) - np.maximum(places, starts)
    shares = np.where((overlaps > 1e-3) & (places < old), overlaps / step, 0)
    return places[:, 0].copy(), shares.astype(np.float32)


@lru_cache(64)
def _lanczos_taps(old: int, new: int, start: float, end: float) -> Taps:
    step = float(np.float32(end) - np.float32(start)) / new
    centres = float(np.float32(start)) + step * (np.arange(new)[:, None] + 0.5)
    stretch = max(step, 1)
    firsts = np.maximum(centres - _LOBES * stretch + 0.5, 0).astype(int)
    ends = np.minimum(centres + _LOBES * stretch + 0.5, old).astype(int)
    places = firsts + np.arange((ends - firsts).max())
    distances = (places - centres + 0.5) / stretch
    weights = np.where(places < ends, np.sinc(distances) * np.sinc(distances / _LOBES), 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return firsts.ravel(), np.rint(weights * (1 << _FRACTION_BITS)).astype(np.int32)


def _mix_rows(pixels: np.ndarray, taps: Taps) -> np.ndarray:
    mixed = _weighted_sums(pixels.reshape(len(pixels), -1), *taps)
    return mixed.reshape(-1, *pixels.shape[1:])


@njit(cache=True, nogil=True)
def _weighted_sums(rows: np.ndarray, firsts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(weights), rows.shape[1]), weights.dtype)
    for new, first in enumerate(firsts):
        total = sums[new]
        for tap in range(min(weights.shape[1], len(rows) - first)):
            row, weight = rows[first + tap], weights[new, tap]
            for x in range(len(row)):
                total[x] += weight * row[x]
    return sums


def _mix_bytes(pixels: np.ndarray, fixed_point_taps: Taps) -> np.ndarray:
    sums = _mix_rows(pixels, fixed_point_taps)
    sums += 1 << _FRACTION_BITS - 1
    sums >>= _FRACTION_BITS
    return sums.clip(0, 255, sums).astype(np.uint8)
