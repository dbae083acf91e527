"""The stages of the tuned cascade. Each owns its working memory, so one serves one thread."""

from math import prod

import numpy as np

from steadface.base import simd
from steadface.base.product import pack
from steadface.representations.cortex.ht.cascade import Stage
from steadface.representations.cortex.ht.spec import Layer, Norm
from steadface.representations.cortex.ht.tuned.normalise import Normaliser
from steadface.representations.cortex.ht.tuned.plan import (
    BATCH,
    PIECE,
    Convolution,
    Plan,
    choose,
    pictures_together,
    stored_channels,
)
from steadface.representations.cortex.ht.tuned.respond import Job, respond
from steadface.representations.cortex.ht.tuned.tiles import TILES

_WEIGHTS_AT_ONCE = 256


class TunedBackend:
    """Maps are contiguous float32 (row, column, stored channel), and the next call reuses them.

    A responder also takes a stack of up to ``BATCH`` maps.
    The cascades of one spec should share one back end, and with it the transformed weights.
    """

    def __init__(self) -> None:
        self._weights: dict[tuple[Layer, Convolution], np.ndarray] = {}

    def normaliser(self, norm: Norm, channels: int) -> Stage:
        return Normaliser(norm, channels)

    def responder(self, layer: Layer, weights: np.ndarray, side: int) -> Stage:
        filters, size, _, channels = weights.shape
        work = Convolution(side, size, stored_channels(channels), stored_channels(filters))
        plan = choose(work)
        if (layer, work) not in self._weights:
            self._weights[layer, work] = _transform_weights(weights, work, plan)
        job = _allocate(layer, self._weights[layer, work], work, plan)

        def stage(maps: np.ndarray) -> np.ndarray:
            respond(maps[None] if maps.ndim == 3 else maps, job)
            return job.pooled[0] if maps.ndim == 3 else job.pooled[: len(maps)]

        return stage


def _transform_weights(weights: np.ndarray, work: Convolution, plan: Plan) -> np.ndarray:
    filters, size, _, channels = weights.shape
    bank = np.zeros((size, size, work.channels, work.filters), np.float32)
    bank[:, :, :channels, :filters] = np.moveaxis(weights, 0, -1)
    if not plan.tile_down:
        return pack(bank.reshape(1, 1, size, -1, work.filters))
    down = TILES[plan.tile_down].weighting(size)
    if not plan.tile_across:
        return pack(np.tensordot(down, bank, 1).reshape(len(down), 1, 1, -1, work.filters))
    # Packed while it is small, and then grown a part at a time: a screen does this very often.
    across, packed = TILES[plan.tile_across].weighting(size), pack(bank[:, :, None])
    grown = simd.zeros(len(down), len(across), *packed.shape[2:])
    source, target = packed.reshape(size, size, -1), grown.reshape(len(down), len(across), -1)
    for start in range(0, source.shape[2], _WEIGHTS_AT_ONCE):
        part = np.s_[..., start : start + _WEIGHTS_AT_ONCE]
        target[part] = across @ np.tensordot(down, source[part], 1)
    return grown


def _allocate(layer: Layer, weights: np.ndarray, work: Convolution, plan: Plan) -> Job:
    pool, bounds = layer.pool, layer.activate
    down, across = weights.shape[:2]
    together = plan.together * pictures_together(work, plan)
    tiles = together * work.tiles(plan.tile_across) if plan.tile_across else 1
    width = work.out_side if plan.tile_across else PIECE
    pooled_side = (work.out_side - pool.size) // pool.stride + 1
    return Job(
        size=work.size,
        step=work.step(plan.tile_down),
        tile_down=plan.tile_down,
        tile_across=plan.tile_across,
        low=-np.inf if bounds.min is None else float(bounds.min),
        high=np.inf if bounds.max is None else float(bounds.max),
        p=pool.p,
        stride=pool.stride,
        weights=weights,
        strips=_staggered(down, together, work.side, work.channels),
        inputs=_staggered(across, tiles, work.channels),
        outputs=_staggered(across, tiles, work.filters),
        filtered=_staggered(down, together, width, work.filters),
        band=_staggered(work.step(plan.tile_down), work.out_side, work.filters),
        recent=simd.zeros(pool.size, pooled_side, work.filters),
        pooled=simd.zeros(BATCH, pooled_side, pooled_side, work.filters),
        peak=simd.zeros(1),
    )


def _staggered(count: int, *shape: int) -> np.ndarray:
    """Slices an odd number of cache lines apart, so that a transform's do not evict each other.

    There are at least two, since Numba would take a lone one for another type of array.
    """
    size = prod(shape)
    return simd.zeros(max(count, 2), 16 * (size // 16 + 1 | 1))[:, :size].reshape(-1, *shape)
