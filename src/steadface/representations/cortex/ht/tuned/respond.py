"""Filter, activate and pool in one pass down the map. The filtered map is never stored whole.

The filters go through in *panels* of a few vectors, so that what one step leaves for the next is
still in the cache, however many filters the layer has. An axis named "filter" spans one panel.
"""

from typing import NamedTuple

import numpy as np

from steadface.base import simd
from steadface.base.compiled import njit
from steadface.base.product import multiply_each
from steadface.base.simd import LANES, Array, Variable, Vector, flat, loop
from steadface.representations.cortex.ht.tuned.pooling import (
    LARGEST_SCALED_RESPONSE,
    pool_down,
    sum_across,
)
from steadface.representations.cortex.ht.tuned.sliding import BLOCK, SHAPES, slide
from steadface.representations.cortex.ht.tuned.transforms import from_products, to_products

_inline = njit(inline="always")


class LayerWorkspace(NamedTuple):
    """One layer's settings and working memory. A tile side of 0 means no transform that way."""

    size: int
    step: int  # The rows that a strip gives.
    tile_down: int
    tile_across: int
    low: float
    high: float
    p: int
    pool_size: int
    stride: int
    longest_filter: float  # The largest L2 norm in the bank.
    # (product down, panel, product across, run, term, filter). With no transform across, the
    # products down take the place of those across.
    weights: np.ndarray
    strips: np.ndarray  # (product down, strip, x, channel): the input, transformed downwards
    inputs: np.ndarray  # (product across, tile, channel)
    outputs: np.ndarray  # (product across, tile, filter)
    filtered: np.ndarray  # (product down, panel, strip, x, filter)
    band: np.ndarray  # (y, x, filter): one strip of responses
    recent: np.ndarray  # (panel, y, x, filter): the latest rows, summed across and a stride down
    pooled: np.ndarray  # (picture, y, x, filter of any panel)
    scales: np.ndarray  # What each picture's responses are scaled by before tenth powers.
    peak: np.ndarray


@njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def respond(batch: np.ndarray, layer: LayerWorkspace) -> None:
    """Fill ``layer.pooled``, for each picture's map."""
    step, rows = layer.step, batch.shape[1] - layer.size + 1
    strips, together = -(-rows // step), layer.strips.shape[1]
    for picture in range(len(batch)):
        layer.scales[picture] = _overflow_scale(batch[picture], layer) if layer.p == 10 else 1.0
    for first in range(0, len(batch) * strips, together):
        count = min(together, len(batch) * strips - first)
        if layer.tile_down:
            for at in range(count):
                picture, strip = divmod(first + at, strips)
                target = flat(layer.strips[:, at : at + 1])
                to_products(layer.tile_down, step, strip, flat(batch[picture]), target, 0)
        if layer.tile_across:
            _filter_with_square_tiles(count, layer)

        for panel in range(len(layer.recent)):
            for at in range(count):
                picture, strip = divmod(first + at, strips)
                if not layer.tile_down:
                    _filter(batch[picture, strip:], layer.weights[0, panel], layer.band)
                elif not layer.tile_across:
                    _filter_with_tiles_down(panel, layer)
                else:
                    filtered = flat(layer.filtered[:, panel, at : at + 1])
                    from_products(layer.tile_down, step, filtered, flat(layer.band), 0)
                top = min(strip * step, rows - step)
                for y in range(strip * step, top + step):
                    _pool_row(layer.band[y - top], picture, y, panel, layer)


@_inline
def _filter(sources: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    if sources.shape[2] == 1 and out.shape[1] >= BLOCK and weights.shape[1:3] in SHAPES:
        slide(sources, weights, out)
    else:
        multiply_each(sources, weights, out)


@_inline
def _filter_with_tiles_down(panel: int, layer: LayerWorkspace) -> None:
    piece = layer.filtered.shape[3]
    for x in range(0, layer.band.shape[1], piece):
        band = layer.band[:, x : x + piece]
        filtered = layer.filtered[:, 0, :, : band.shape[1]]
        _filter(layer.strips[:, 0, x:], layer.weights[0, panel], filtered[:, 0])
        from_products(layer.tile_down, layer.step, flat(filtered), flat(band), 0)


@_inline
def _filter_with_square_tiles(count: int, layer: LayerWorkspace) -> None:
    """Several strips at once, so that each weight that is fetched serves many tiles."""
    step = layer.tile_across - layer.size + 1
    tiles = layer.inputs.shape[1] // layer.strips.shape[1]
    next_tile, next_panel = step * layer.strips.shape[3], layer.filtered[0, 0].size
    for down in range(len(layer.strips)):
        for strip in range(count):
            inputs = layer.inputs[:, strip * tiles : (strip + 1) * tiles]
            to_products(layer.tile_across, step, 0, layer.strips[down, strip], inputs, next_tile)
        for panel in range(len(layer.recent)):
            weights, filtered = layer.weights[down, panel], layer.filtered[down, panel]
            multiply_each(layer.inputs, weights, layer.outputs[:, : count * tiles])
            for strip in range(count):
                outputs = layer.outputs[:, strip * tiles : (strip + 1) * tiles]
                from_products(layer.tile_across, step, outputs, filtered[strip], next_panel)


@_inline
def _pool_row(row: np.ndarray, picture: int, y: int, panel: int, layer: LayerWorkspace) -> None:
    recent, scale = layer.recent[panel], layer.scales[picture]
    size, stride, width = layer.pool_size, layer.stride, recent.shape[2]
    sums, kept = recent[y // stride % len(recent)], float(y % stride)
    sum_across(row, sums, kept, layer.low, layer.high, scale, layer.p, size, stride)
    top = y - size + 1
    if top >= 0 and top % stride == 0:
        out = layer.pooled[picture, top // stride, :, panel * width :]
        pool_down(recent, out, scale, layer.p)


@_inline
def _overflow_scale(maps: np.ndarray, layer: LayerWorkspace) -> float:
    """Scale for tenth powers. No response exceeds its window's length times its filter's."""
    if maps[0].size >= LANES:
        _largest_magnitude(flat(maps), layer.peak)
    else:  # No vector fits in a row.
        layer.peak[0] = 0
        for value in maps.flat:
            layer.peak[0] = max(layer.peak[0], abs(value))
    longest = layer.peak[0] * layer.size * np.sqrt(maps.shape[2]) * layer.longest_filter
    return LARGEST_SCALED_RESPONSE / max(min(longest, max(-layer.low, layer.high)), 1e-20)


@simd.kernel
def _largest_magnitude(rows: Array, out: Array) -> None:
    largest = Variable(Vector(0))
    for y in loop(rows.shape[0]):
        for x in loop(0, rows.shape[1], LANES):
            largest.value = abs(rows.load(y, x.at_most(rows.shape[1] - LANES))).at_least(
                largest.value
            )
    out.store_first_lane(largest.value.fold(Vector.at_least), 0)
