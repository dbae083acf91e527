"""V1-like at speed: each row is filtered, normalised and pooled while it is in the cache."""

import threading
from functools import cached_property
from typing import NamedTuple

import numpy as np

from steadface.base import simd
from steadface.base.compiled import njit
from steadface.base.simd import LANES, Array, Int, Variable, Vector
from steadface.representations.cortex.v1 import layout, separable
from steadface.representations.cortex.v1.counting import COARSE_BINS, FINE_BINS, count_block
from steadface.representations.cortex.v1.fourier import LENGTH, inverse_transform
from steadface.representations.cortex.v1.gabor import CHANNELS, SIDE
from steadface.representations.cortex.v1.layout import INPUT_SIDE, POOL_SIDE, POOLED_SIDE
from steadface.representations.cortex.v1.retina import mean_and_scale, preprocess
from steadface.representations.cortex.v1.separable import (
    ORDER,
    SPECTRUM,
    Factors,
    filter_across,
    filter_down,
    fold_rows,
)

_VECTORS = CHANNELS // LANES
_UNCHANGED = np.tile(np.array([[0], [1]], np.float32), (POOLED_SIDE, 1, POOLED_SIDE))


class _Scratch(NamedTuple):
    """The working memory for one row."""

    folded: np.ndarray
    boxes: np.ndarray
    lines: np.ndarray
    spectra: np.ndarray
    responses: np.ndarray  # (filter of the pair, vector, column, lane)
    running: np.ndarray  # (column, lane): the sum of the normalised pixels to the left.


class _ThreadBuffers(threading.local):
    """Each thread keeps its arrays, since fresh memory costs a fault for every page."""

    @cached_property
    def activations(self) -> np.ndarray:
        return simd.zeros(_VECTORS, INPUT_SIDE, INPUT_SIDE + 1, LANES)

    @cached_property
    def scratch(self) -> _Scratch:
        return _Scratch(
            folded=simd.zeros(SIDE, SPECTRUM),
            boxes=simd.zeros(SPECTRUM),
            lines=simd.zeros(_VECTORS, SPECTRUM + 2, LANES),
            spectra=simd.zeros(2, 2, LENGTH, LANES),
            responses=simd.zeros(2, _VECTORS // 2, LENGTH, LANES),
            running=simd.zeros(INPUT_SIDE + 1, LANES),
        )


_BUFFERS = _ThreadBuffers()


class _Maps(NamedTuple):
    """Channels are in ``ORDER``. The thread's next picture overwrites the activations."""

    activations: np.ndarray  # (vector, row, column, lane)
    norms: np.ndarray  # (row, mean or scale, column): what normalises the activations.
    pooled: np.ndarray  # (vector, row, column, lane)
    # (half across, half down, plain or normalised, least or most, channel). The last row and
    # column, which no histogram counts, come after the two halves.
    extremes: np.ndarray


def features(pixels: np.ndarray) -> np.ndarray:
    """Compute the whole vector, as :func:`plain.features` does."""
    prepared = preprocess(pixels)
    vector = np.zeros(sum(layout.SECTIONS.values()), np.float32)
    pooled, *histograms, grey_pixels, colour_hists = layout.sections(vector).values()
    grey_pixels[:], colour_hists[:] = prepared.grey_pixels, prepared.colour_hists
    maps = _respond(prepared.retina)
    _put_in_order(maps.pooled, pooled.reshape(POOLED_SIDE, POOLED_SIDE, CHANNELS))
    _count_activations(maps, *histograms[:2])
    _count_pooled(maps.pooled, histograms[2])
    return vector


def layer(pixels: np.ndarray, index: int) -> np.ndarray:
    """Compute one map of :func:`plain.layers`."""
    retina = preprocess(pixels).retina
    if index == 0:
        return retina[..., None]
    activations, norms, pooled, _ = _respond(retina)
    maps = np.empty((*(pooled.shape[1:3] if index == 3 else retina.shape), CHANNELS), np.float32)
    _put_in_order(pooled if index == 3 else activations, maps)
    return (maps - norms[:, 0, :, None]) * norms[:, 1, :, None] if index == 2 else maps


@njit(cache=True, nogil=True)
def _put_in_order(maps: np.ndarray, out: np.ndarray) -> None:
    """From (vector, row, column, lane) to (row, column, channel)."""
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            for place in range(CHANNELS):
                out[y, x, ORDER[place]] = maps[place // LANES, y, x, place % LANES]


def _count_activations(maps: _Maps, plain: np.ndarray, normalised: np.ndarray) -> None:
    """The plain map has a histogram for each quarter, and the normalised map one for all four."""
    height, _, width = maps.norms.shape
    extremes = maps.extremes[:2, :2].reshape(4, 2, 2, CHANNELS)
    extremes[:, 1] = extremes[:, 1, 0].min(axis=0), extremes[:, 1, 1].max(axis=0)
    coarse = _by_channel(plain, 4 * COARSE_BINS).reshape(CHANNELS, 4, COARSE_BINS)
    fine = _by_channel(normalised, FINE_BINS)
    for number, (rows, columns) in enumerate(layout.blocks((height, width), 2)):
        block, norms = maps.activations[:, rows, columns], maps.norms[rows, :, columns]
        count_block(block, norms, extremes[number], coarse[:, number], fine)


def _count_pooled(pooled: np.ndarray, section: np.ndarray) -> None:
    """Count it as a normalised map, with a mean of 0 and a scale of 1."""
    ((rows, columns),) = layout.blocks((POOLED_SIDE, POOLED_SIDE), 1)
    block = pooled[:, rows, columns]
    limits = [find(find(block, axis=1), axis=1).ravel() for find in (np.min, np.max)]
    unwanted = np.zeros((CHANNELS, FINE_BINS), np.float32)[:, :COARSE_BINS]
    fine = _by_channel(section, FINE_BINS)
    count_block(block, _UNCHANGED[rows, :, columns], np.array([limits] * 2), unwanted, fine)


def _by_channel(section: np.ndarray, bins: int) -> np.ndarray:
    return section[: CHANNELS * bins].reshape(CHANNELS, bins)


def _respond(retina: np.ndarray) -> _Maps:
    height, width = retina.shape
    maps = _Maps(
        _BUFFERS.activations,
        np.empty((height, 2, width), np.float32),
        simd.zeros(_VECTORS, POOLED_SIDE, POOLED_SIDE, LANES),
        np.empty((3, 3, 2, 2, CHANNELS), np.float32),
    )
    maps.extremes[:] = [[np.inf], [-np.inf]]
    centres = map(layout.pool_centres, retina.shape)
    _sweep(separable.row_spectra(retina), separable.factors(), *centres, _BUFFERS.scratch, maps)
    return maps


@njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    rows: np.ndarray,
    factors: Factors,
    pool_rows: np.ndarray,
    pool_columns: np.ndarray,
    scratch: _Scratch,
    maps: _Maps,
) -> None:
    height, _, width = maps.norms.shape
    # Each pixel's sum and sum of squares over the channels, in a frame of zeros.
    moments = np.zeros((height + 2, 2, width + 2), np.float32)
    for y in range(height + 1):
        if y < height:
            _filter_row(rows[y:], factors, scratch)
            _activate(scratch.responses, width, maps.activations[:, y], moments[y + 1])
        if y > 0:  # A row can be normalised once the row below it is known.
            _find_norms(moments[y - 1 :], maps.norms[y - 1])
            _pool_row(y - 1, pool_rows, pool_columns, scratch.running, maps)


@njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def _filter_row(rows: np.ndarray, factors: Factors, scratch: _Scratch) -> None:
    folded, boxes, lines, spectra, responses, _ = scratch
    fold_rows(rows, folded, boxes)
    filter_down(folded, factors.down, lines)
    for at in range(len(factors.box)):
        boxes[at] *= factors.box[at]
    for vector in range(_VECTORS // 2):
        filter_across(lines, boxes, factors.across, factors.constants, vector, spectra[0])
        inverse_transform(spectra[0], spectra[1], responses[:, vector])


@simd.kernel
def _activate(responses: Array, width: Int, row: Array, moments: Array) -> None:
    """Clip the responses to 0..1, into ``row`` (vector, column, lane), and sum their channels."""
    for x in simd.loop(width):
        values = []
        for vector in range(_VECTORS):
            row.prefetch(vector, x + (INPUT_SIDE + 1), 0)  # The next row's memory.
            response = responses.load(0, 0, x + vector * LENGTH, 0)
            values.append(response.at_least(0).at_most(1))
            row.store(values[-1], vector, x, 0)
        total, *others = values
        squares = total * total
        for value in others:
            total, squares = total + value, squares.plus_product(value, value)
        moments.store_first_lane(total.fold(Vector.__add__), 0, x + 1)
        moments.store_first_lane(squares.fold(Vector.__add__), 1, x + 1)


@njit(cache=True, nogil=True, error_model="numpy")
def _find_norms(moments: np.ndarray, norms: np.ndarray) -> None:
    for x in range(norms.shape[1]):
        total = squares = np.float32(0)
        for down in range(3):
            for across in range(3):
                total += moments[down, 0, x + across]
                squares += moments[down, 1, x + across]
        norms[0, x], norms[1, x] = mean_and_scale(total, squares, 9 * CHANNELS)


@njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def _pool_row(
    y: int, pool_rows: np.ndarray, pool_columns: np.ndarray, running: np.ndarray, maps: _Maps
) -> None:
    height, _, width = maps.norms.shape
    edges = 0, (width - 1) // 2, width - 1, width  # As ``layout.blocks`` cuts.
    half_down = (y >= (height - 1) // 2) + (y == height - 1)
    first = last = 0  # The pooled rows whose windows hold this one.
    for centre in pool_rows:
        first += centre < y - POOL_SIDE // 2
        last += centre <= y + POOL_SIDE // 2
    for vector in range(_VECTORS):
        row = maps.activations[vector, y]
        for half in range(3):
            extremes = maps.extremes[half, half_down, :, :, vector * LANES :]
            _accumulate(row, maps.norms[y], edges[half], edges[half + 1], running, extremes)
        for column in range(POOLED_SIDE):
            left = max(pool_columns[column] - POOL_SIDE // 2, 0)
            right = min(pool_columns[column] + POOL_SIDE // 2 + 1, width)
            _add_span(running, left, right, maps.pooled[vector, first:last, column])


@simd.kernel
def _accumulate(
    row: Array, norms: Array, left: Int, right: Int, running: Array, extremes: Array
) -> None:
    """Carry ``running`` on from ``left`` to ``right``, and widen ``extremes`` on the way."""
    total = Variable(running.load(left, 0))
    limits = [[Variable(extremes.load(kind, end, 0)) for end in (0, 1)] for kind in (0, 1)]
    for x in simd.loop(left, right):
        value = row.load(x, 0)
        normalised = (value - norms.broadcast(0, x)) * norms.broadcast(1, x)
        total.value += normalised
        running.store(total.value, x + 1, 0)
        for seen, (least, most) in zip((value, normalised), limits, strict=True):
            least.value, most.value = least.value.at_most(seen), most.value.at_least(seen)
    for kind, ends in enumerate(limits):
        for end, limit in enumerate(ends):
            extremes.store(limit.value, kind, end, 0)


@simd.kernel
def _add_span(running: Array, left: Int, right: Int, sums: Array) -> None:
    span = running.load(right, 0) - running.load(left, 0)
    for row in simd.loop(sums.shape[0]):
        sums.store(sums.load(row, 0) + span, row, 0)
