"""Filter, activate and pool in one pass down the map. The filtered map is never stored whole."""

from typing import NamedTuple

import numpy as np

from steadface.base import simd
from steadface.base.compiled import njit
from steadface.base.product import multiply
from steadface.base.simd import LANES, Array, Variable, Vector, flat, loop
from steadface.representations.cortex.ht.tuned.pooling import (
    LARGEST_SCALED_RESPONSE,
    sum_across,
    sum_down,
)
from steadface.representations.cortex.ht.tuned.sliding import BLOCK, SHAPES, slide
from steadface.representations.cortex.ht.tuned.transforms import from_products, to_products

_inline = njit(inline="always")


class Job(NamedTuple):
    """One layer's settings and working memory. A tile side of 0 means no transform that way."""

    size: int
    step: int  # The rows that a strip gives.
    tile_down: int
    tile_across: int
    low: float
    high: float
    p: int
    stride: int
    weights: np.ndarray  # (product down, product across, panel, run, term, filter)
    strips: np.ndarray  # (product down, strip, x, channel): the input, transformed downwards
    inputs: np.ndarray  # (product across, tile, channel)
    outputs: np.ndarray  # (product across, tile, filter)
    filtered: np.ndarray  # (product down, strip, x, filter)
    band: np.ndarray  # (y, x, filter): one strip of responses
    recent: np.ndarray  # (y, x, filter): the rows that the next pooled row sums
    pooled: np.ndarray  # (picture, y, x, filter)
    peak: np.ndarray


@njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def respond(batch: np.ndarray, job: Job) -> None:
    """Fill ``job.pooled``, for each picture's map."""
    step, rows = job.step, batch.shape[1] - job.size + 1
    strips, together = -(-rows // step), job.strips.shape[1]
    for picture in range(len(batch)):
        maps = batch[picture]
        scale = _headroom(maps, job) if job.p == 10 else 1.0
        for strip in range(strips):
            if not job.tile_down:
                _filter(maps[strip:], job.weights[0, 0], job.band[0])
            elif not job.tile_across:
                _filter_with_tiles_down(maps, strip, job)
            else:
                number = picture * strips + strip
                at = number % together
                if at == 0:
                    count = min(together, len(batch) * strips - number)
                    _filter_with_square_tiles(batch, strips, number, count, job)
                filtered = flat(job.filtered[:, at : at + 1])
                from_products(job.tile_down, step, filtered, flat(job.band))

            top = min(strip * step, rows - step)
            for y in range(strip * step, top + step):
                _pool_row(job.band[y - top], y, scale, job, job.pooled[picture])


@_inline
def _filter(source: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    if source.shape[2] == 1 and len(out) >= BLOCK and weights.shape[1:3] in SHAPES:
        slide(source, weights, out)
    else:
        multiply(source, weights, out)


@_inline
def _filter_with_tiles_down(maps: np.ndarray, strip: int, job: Job) -> None:
    step, piece = job.step, job.filtered.shape[2]
    to_products(job.tile_down, step, strip, flat(maps), flat(job.strips))
    for x in range(0, job.band.shape[1], piece):
        band = job.band[:, x : x + piece]
        filtered = job.filtered[:, :, : band.shape[1]]
        for product in range(len(filtered)):
            _filter(job.strips[product, :, x:], job.weights[product, 0], filtered[product, 0])
        from_products(job.tile_down, step, flat(filtered), flat(band))


@_inline
def _filter_with_square_tiles(
    batch: np.ndarray, strips: int, first: int, count: int, job: Job
) -> None:
    """Several strips at once, so that each weight that is fetched serves many tiles."""
    for at in range(count):
        picture, strip = divmod(first + at, strips)
        target = flat(job.strips[:, at : at + 1])
        to_products(job.tile_down, job.step, strip, flat(batch[picture]), target)
    step = job.tile_across - job.size + 1
    tiles = job.inputs.shape[1] // job.strips.shape[1]
    for down in range(len(job.strips)):
        for strip in range(count):
            inputs = job.inputs[:, strip * tiles : (strip + 1) * tiles]
            to_products(job.tile_across, step, 0, job.strips[down, strip], inputs)
        for across in range(len(job.inputs)):
            out = job.outputs[across, : count * tiles]
            multiply(job.inputs[across:], job.weights[down, across], out)
        for strip in range(count):
            outputs = job.outputs[:, strip * tiles : (strip + 1) * tiles]
            from_products(job.tile_across, step, outputs, job.filtered[down, strip])


@_inline
def _pool_row(row: np.ndarray, y: int, scale: float, job: Job, pooled: np.ndarray) -> None:
    size = len(job.recent)
    sum_across(row, job.recent[y % size], job.low, job.high, scale, job.p, size, job.stride)
    top = y - size + 1
    if top >= 0 and top % job.stride == 0:
        sum_down(flat(job.recent), flat(pooled[top // job.stride]), scale, job.p)


@_inline
def _headroom(maps: np.ndarray, job: Job) -> float:
    """Filters have length 1, so no response exceeds the length of its window."""
    if maps[0].size >= LANES:
        _largest_magnitude(flat(maps), job.peak)
    else:  # No vector fits in a row.
        job.peak[0] = 0
        for value in maps.flat:
            job.peak[0] = max(job.peak[0], abs(value))
    longest = job.peak[0] * job.size * np.sqrt(maps.shape[2])
    return LARGEST_SCALED_RESPONSE / max(min(longest, max(-job.low, job.high)), 1e-20)


@simd.kernel
def _largest_magnitude(rows: Array, out: Array) -> None:
    largest = Variable(Vector(0))
    for y in loop(rows.shape[0]):
        for x in loop(0, rows.shape[1], LANES):
            largest.value = abs(rows.load(y, x.at_most(rows.shape[1] - LANES))).at_least(
                largest.value
            )
    out.store_first_lane(largest.value.fold(Vector.at_least), 0)
