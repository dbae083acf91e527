"""The YuNet that we download, in our own kernels: OpenCV's outputs at two fifths of its cost.

After one strided convolution, the network is made of *units*. A unit mixes the channels of each
pixel, then filters each channel on its own with 3×3 weights. Maps are (row, column, channel).
"""

import re
from typing import NamedTuple

import cv2
import numpy as np

from steadface.base import simd
from steadface.base.compiled import njit
from steadface.base.product import WIDEST_PANEL, multiply, pack
from steadface.base.simd import LANES, Array, Variable, Vector, loop

_STRIDES = (8, 16, 32)
_MOST_OVERLAP = 0.3

# The file names each unit's mixing weights. Its filters are numbered 462, 465… in this order.
_UNITS = (
    "backbone.model0.conv2",
    *(f"backbone.model{stage}.conv{unit}" for stage in range(1, 6) for unit in (1, 2)),
    *(f"neck.lateral_convs.{level}" for level in (2, 1, 0)),
    *(f"bbox_head.multi_level_share_convs.{level}.0" for level in range(3)),
)
_HEADS = ("cls", "obj", "bbox", "kps")  # 1, 1, 4 and 10 channels, which we join in one unit.
_LATERAL, _SHARED, _HEAD = 11, 14, 17  # Where each kind of unit starts.


class Weights(NamedTuple):
    stem: np.ndarray
    stem_bias: np.ndarray
    # A row for each unit, since two arrays are quicker to hand to Numba than forty.
    mixers: np.ndarray  # Packed for `multiply`.
    filters: np.ndarray  # (11, channel): nine weights, the mixer's bias and the filter's.


def read_weights(content: bytes) -> Weights:
    """From the bytes of the one file whose checksum we know."""

    def tensor(name: str | int) -> np.ndarray:
        field = b"\x42%c%s\x4a" % (len(str(name)), str(name).encode())  # Protobuf: name, raw data.
        found = re.search(re.escape(field) + rb"([\x80-\xff]*.)", content, re.DOTALL)
        assert found
        size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(found[1]))
        return np.frombuffer(content, "<f4", size // 4, found.end())

    def unit(name: str, *filtering: str | int) -> np.ndarray:
        parts = [f"{name}.conv1.weight", filtering[0], f"{name}.conv1.bias", filtering[1]]
        channels = len(tensor(filtering[1]))
        return np.hstack([tensor(part).reshape(channels, -1) for part in parts]).T

    units = [unit(name, 462 + 3 * place, 463 + 3 * place) for place, name in enumerate(_UNITS)]
    for level in range(3):
        names = [f"bbox_head.multi_level_{head}.{level}" for head in _HEADS]
        units.append(np.hstack([unit(n, f"{n}.conv2.weight", f"{n}.conv2.bias") for n in names]))
    stem = tensor(459).reshape(16, 3, 3, 3)[:, ::-1].transpose(2, 3, 1, 0)  # It expects BGR.
    mixers, filters = simd.zeros(len(units), 64 * 64), simd.zeros(len(units), 11, 64)
    for place, rows in enumerate(units):
        mixers[place, : rows[:-11].size] = pack(rows[None, :-11]).ravel()
        filters[place, :, : rows.shape[1]] = rows[-11:]
    return Weights(pack(stem.reshape(3, 9, 16)), tensor(460).copy(), mixers, filters)


def detect(pixels: np.ndarray, close: bool, weights: Weights, least_score: float) -> np.ndarray:
    """Rows as OpenCV gives them: left, top, width, height, five points and the score."""
    picture = np.require(np.atleast_3d(pixels), None, ["C", "W"])
    rows = _candidates(picture, int(close), least_score, *weights)
    kept = cv2.dnn.NMSBoxes(rows[:, :4].astype(np.int32), rows[:, 14], least_score, _MOST_OVERLAP)
    return rows[np.asarray(kept, int)]


@njit(cache=True, nogil=True, error_model="numpy")
def _candidates(
    pixels: np.ndarray,
    finest_level: int,
    least_score: float,
    stem: np.ndarray,
    stem_bias: np.ndarray,
    mixers: np.ndarray,
    filters: np.ndarray,
) -> np.ndarray:
    maps = _stem(pixels, stem, stem_bias)
    levels: list[np.ndarray] = []
    for unit in range(_LATERAL):
        if unit in (1, 5, 7, 9):
            maps = _halved(maps.copy() if len(levels) > finest_level else maps)
        maps = _unit(maps, mixers, filters, unit)
        if unit in (6, 8, 10):
            levels.append(maps)

    for level in range(2, finest_level - 1, -1):
        if level < 2:
            _add_doubled(levels[level + 1], levels[level])
        _unit(levels[level], mixers, filters, _SHARED - 1 - level)

    found = np.empty((0, 15), np.float32)
    for level in range(finest_level, 3):
        maps = _unit(levels[level], mixers, filters, _SHARED + level)
        outputs = _unit(maps, mixers, filters, _HEAD + level)
        found = np.concatenate((found, _decode(outputs, _STRIDES[level], least_score)))
    return found


@njit(error_model="numpy")
def _stem(pixels: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """The picture is padded with black to a multiple of the coarsest stride."""
    height, width, channels = pixels.shape
    rows, columns = -(-height // 32) * 16, -(-width // 32) * 16
    out = np.empty((rows, columns, 16), np.float32)
    window = np.zeros((3, columns + 1, 6), np.float32)  # Three rows, as pairs of RGB pixels.
    lines = window.reshape(3, -1)
    for y in range(2 * rows):
        line = lines[1 + y % 2, 3:]
        if y >= height:
            line[:] = 0
        elif channels == 3:
            source = pixels[y].reshape(-1)
            for x in range(3 * width):
                line[x] = source[x]
        else:
            for x in range(width):
                line[3 * x] = line[3 * x + 1] = line[3 * x + 2] = pixels[y, x, 0]
        if y % 2:
            multiply(window, weights, out[y // 2])
            _rectify(out[y // 2], bias)
            for x in range(lines.shape[1]):
                lines[0, x] = lines[2, x]
    return out


@njit(error_model="numpy")
def _unit(maps: np.ndarray, mixers: np.ndarray, banks: np.ndarray, unit: int) -> np.ndarray:
    """In place, unless the number of channels changes."""
    rows, columns, inputs = maps.shape
    channels, floor = 64 if 2 <= unit < _HEAD else 16, 0.0 if unit < _HEAD else -np.inf
    mixer = mixers[unit, : inputs * channels].reshape(-1, 1, inputs, min(channels, WIDEST_PANEL))
    filters = banks[unit]
    out = maps if channels == inputs else np.empty((rows, columns, channels), np.float32)
    mixed = np.empty((3, columns, channels), np.float32)
    beyond = np.empty((columns, channels), np.float32)  # Zero, once the mixer's bias is added.
    for x in range(columns):
        for channel in range(channels):
            beyond[x, channel] = -filters[9, channel]
    for y in range(-1, rows):
        below = beyond
        if y + 1 < rows:
            below = mixed[(y + 1) % 3]
            multiply(maps[y + 1 :], mixer, below)
        if y >= 0:
            above = mixed[(y - 1) % 3] if y else beyond
            _filter_row(above, mixed[y % 3], below, filters, floor, out[y])
    return out


@njit()
def _halved(maps: np.ndarray) -> np.ndarray:
    """In place."""
    out = maps.reshape(-1)[: maps.size // 4].reshape(len(maps) // 2, -1, maps.shape[2])
    _pool_maxima(maps, out)
    return out


@njit()
def _add_doubled(coarse: np.ndarray, fine: np.ndarray) -> None:
    for y in range(len(fine)):
        for x in range(fine.shape[1]):
            for channel in range(fine.shape[2]):
                fine[y, x, channel] += coarse[y // 2, x // 2, channel]


@njit(error_model="numpy")
def _decode(outputs: np.ndarray, stride: int, least_score: float) -> np.ndarray:
    rows, count = np.empty((len(outputs) * outputs.shape[1], 15), np.float32), 0
    for y in range(len(outputs)):
        for x in range(outputs.shape[1]):
            cell, row = outputs[y, x], rows[count]
            row[14] = 1 / np.sqrt((1 + np.exp(-cell[0])) * (1 + np.exp(-cell[1])))
            if row[14] >= least_score:
                for axis, place in enumerate((x, y)):
                    row[2 + axis] = np.exp(cell[4 + axis]) * stride
                    row[axis] = (place + cell[2 + axis]) * stride - row[2 + axis] / 2
                    for point in range(axis, 10, 2):
                        row[4 + point] = (place + cell[6 + point]) * stride
                count += 1
    return rows[:count]


@simd.kernel
def _rectify(row: Array, bias: Array) -> None:
    for x in loop(row.shape[0]):
        for channel in range(0, 16, LANES):
            row.store((row.load(x, channel) + bias.load(channel)).at_least(0), x, channel)


@simd.kernel
def _filter_row(
    above: Array, level: Array, below: Array, filters: Array, floor: Vector, out: Array
) -> None:
    """Each column is loaded once, and added to the three outputs that it touches."""
    rows = above, level, below
    for channel in loop(0, out.shape[1], LANES):
        *weights, mixer_bias, bias = (filters.load(index, channel) for index in range(11))
        column = [row.load(0, channel) + mixer_bias for row in rows]
        following, current = map(Variable, _add_column([bias, bias], column, weights))
        for x in loop(1, out.shape[0]):
            column = [row.load(x, channel) + mixer_bias for row in rows]
            totals = [bias, following.value, current.value]
            following.value, current.value, done = _add_column(totals, column, weights)
            out.store(done.at_least(floor), x - 1, channel)
        out.store(current.value.at_least(floor), out.shape[0] - 1, channel)


def _add_column(totals: list[Vector], column: list[Vector], weights: list[Vector]) -> list[Vector]:
    for y, value in enumerate(column):
        totals = [total.plus_product(value, weights[3 * y + x]) for x, total in enumerate(totals)]
    return totals


@simd.kernel
def _pool_maxima(maps: Array, out: Array) -> None:
    for y in loop(out.shape[0]):
        for x in loop(out.shape[1]):
            for channel in loop(0, out.shape[2], LANES):
                a, b, c, d = (
                    maps.load(2 * y + i, 2 * x + j, channel) for i in (0, 1) for j in (0, 1)
                )
                out.store(a.at_least(b).at_least(c.at_least(d)), y, x, channel)
