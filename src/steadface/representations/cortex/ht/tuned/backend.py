"""The stages of the tuned cascade. Each owns its working memory, so one serves one thread."""

import numpy as np

from steadface.base import simd
from steadface.base.product import pack
from steadface.representations.cortex.ht.cascade import Stage
from steadface.representations.cortex.ht.spec import Layer, Norm
from steadface.representations.cortex.ht.tuned.normalise import Normaliser
from steadface.representations.cortex.ht.tuned.plan import (
    PIECE,
    Convolution,
    Plan,
    choose,
    stored_channels,
)
from steadface.representations.cortex.ht.tuned.respond import Job, respond
from steadface.representations.cortex.ht.tuned.tiles import TILES


class TunedBackend:
    """Maps are contiguous float32 (row, column, stored channel), and the next call reuses them.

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
            respond(maps, job)
            return job.pooled

        return stage


def _transform_weights(weights: np.ndarray, work: Convolution, plan: Plan) -> np.ndarray:
    filters, size, _, channels = weights.shape
    bank = np.zeros((size, size, work.channels, work.filters))
    bank[:, :, :channels, :filters] = np.moveaxis(weights, 0, -1)
    if not plan.tile_down:
        return pack(bank.reshape(1, 1, size, -1, work.filters))
    bank = np.tensordot(TILES[plan.tile_down].evaluation(size), bank, 1)
    if not plan.tile_across:
        return pack(bank.reshape(len(bank), 1, 1, -1, work.filters))
    bank = TILES[plan.tile_across].evaluation(size) @ bank.reshape(len(bank), size, -1)
    return pack(bank.reshape(*bank.shape[:2], 1, -1, work.filters))


def _allocate(layer: Layer, weights: np.ndarray, work: Convolution, plan: Plan) -> Job:
    pool, bounds = layer.pool, layer.activate
    down, across = weights.shape[:2]
    tiles = plan.together * work.tiles(plan.tile_across) if plan.tile_across else 0
    width = work.out_side if plan.tile_across else PIECE
    pooled_side = (work.out_side - pool.size) // pool.stride + 1
    return Job(
        size=work.size,
        tile_down=plan.tile_down,
        tile_across=plan.tile_across,
        low=-np.inf if bounds.min is None else float(bounds.min),
        high=np.inf if bounds.max is None else float(bounds.max),
        p=pool.p,
        stride=pool.stride,
        weights=weights,
        strips=simd.zeros(down, plan.together, work.side, work.channels),
        inputs=simd.zeros(across, tiles, work.channels),
        outputs=simd.zeros(across, tiles, work.filters),
        filtered=simd.zeros(down, plan.together, width, work.filters),
        band=simd.zeros(work.step(plan.tile_down), work.out_side, work.filters),
        recent=simd.zeros(pool.size, pooled_side, work.filters),
        pooled=simd.zeros(pooled_side, pooled_side, work.filters),
        peak=simd.zeros(1),
    )
