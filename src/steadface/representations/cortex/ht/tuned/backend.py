"""The stages of the tuned cascade. Each owns its working memory, so one serves one thread."""

from math import ceil, prod

import numpy as np
from msgspec.structs import replace

from steadface.base import simd
from steadface.base.product import pack
from steadface.representations.cortex.ht import plain
from steadface.representations.cortex.ht.cascade import Stage
from steadface.representations.cortex.ht.spec import Activate, Layer, Norm, Pool
from steadface.representations.cortex.ht.tuned.normalise import Normaliser
from steadface.representations.cortex.ht.tuned.plan import (
    BATCH,
    PIECE,
    Convolution,
    ConvolutionPlan,
    choose,
    pictures_together,
    products,
    stored_channels,
)
from steadface.representations.cortex.ht.tuned.pooling import EXPONENTS
from steadface.representations.cortex.ht.tuned.respond import LayerWorkspace, respond
from steadface.representations.cortex.ht.tuned.tiles import TILES

_WEIGHTS_AT_ONCE = 256


class TunedBackend:
    """Maps are contiguous float32 (row, column, stored channel), and the next call reuses them.

    A responder also takes a stack of up to ``BATCH`` maps.
    The cascades of one spec should share one back end, and with it the transformed weights.
    """

    def __init__(self) -> None:
        self._weights: dict[tuple[Layer, Convolution], np.ndarray] = {}

    def normaliser(self, norm: Norm | None, channels: int) -> Stage:
        return _copy if norm is None else Normaliser(norm, channels)

    def responder(self, layer: Layer, weights: np.ndarray, side: int) -> Stage:
        if _kernels_can_pool(layer):
            return self._fused(layer, weights, side)
        only_filter = replace(layer, activate=Activate(None, None), pool=Pool(1, 1, 1))
        correlate = self._fused(only_filter, weights, side)
        return lambda maps: _activate_and_pool(correlate(maps), layer)

    def _fused(self, layer: Layer, weights: np.ndarray, side: int) -> Stage:
        filters, size, _, channels = weights.shape
        # Even a lone filter is padded to a whole vector.
        work = Convolution(side, size, stored_channels(channels), stored_channels(max(filters, 2)))
        plan = choose(work)
        if (layer, work) not in self._weights:
            self._weights[layer, work] = _transform_weights(weights, work, plan)
        workspace = _allocate(layer, self._weights[layer, work], work, plan)
        if layer.filter.weights is not None:
            lengths = np.linalg.norm(weights.reshape(filters, -1).astype(np.float64), axis=1)
            workspace = workspace._replace(longest_filter=float(lengths.max()))

        def stage(maps: np.ndarray) -> np.ndarray:
            respond(maps[None] if maps.ndim == 3 else maps, workspace)
            return workspace.pooled[0] if maps.ndim == 3 else workspace.pooled[: len(maps)]

        return stage


def _kernels_can_pool(layer: Layer) -> bool:
    """They know three exponents, and rely on clipping to leave the padded channels at zero."""
    bounds = layer.activate
    keeps_zero = (bounds.min or 0) <= 0 <= (bounds.max or 0)
    return layer.pool.p in EXPONENTS and keeps_zero and layer.filter.n_filters > 1


def _activate_and_pool(responses: np.ndarray, layer: Layer) -> np.ndarray:
    """Apply the plain operators to a map of stored channels, or to a stack of such maps."""
    if responses.ndim == 4:
        return np.stack([_activate_and_pool(one, layer) for one in responses])
    filters = layer.filter.n_filters
    pooled = plain.pool(plain.activate(responses[..., :filters], layer.activate), layer.pool)
    stored = simd.zeros(*pooled.shape[:2], stored_channels(filters))
    stored[..., :filters] = pooled
    return stored


def _copy(maps: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Stand in for a ``Normaliser`` where a layer has no normalisation."""
    if out is None:
        return maps
    out[...] = maps
    return out


def _transform_weights(weights: np.ndarray, work: Convolution, plan: ConvolutionPlan) -> np.ndarray:
    filters, size, _, channels = weights.shape
    bank = np.zeros((size, size, work.channels, work.filters), np.float32)
    bank[:, :, :channels, :filters] = np.moveaxis(weights, 0, -1)
    if not plan.tile_down:
        return np.expand_dims(pack(bank.reshape(size, -1, work.filters)), (0, 2))
    down = TILES[plan.tile_down].weighting(size)
    if not plan.tile_across:
        lines = np.tensordot(down, bank, 1).reshape(len(down), -1, work.filters)
        return np.expand_dims(pack(lines), (0, 3))
    # Packed while it is small, and then grown a part at a time: a screen does this very often.
    across = TILES[plan.tile_across].weighting(size)
    packed = pack(bank.reshape(size**2, -1, work.filters))
    grown = simd.zeros(len(down), len(packed), len(across), 1, *packed.shape[2:])
    for panel, source in enumerate(packed.reshape(len(packed), size, size, -1)):
        target = grown[:, panel].reshape(len(down), len(across), -1)
        for start in range(0, source.shape[2], _WEIGHTS_AT_ONCE):
            part = np.s_[..., start : start + _WEIGHTS_AT_ONCE]
            target[part] = across @ np.tensordot(down, source[part], 1)
    return grown


def _allocate(
    layer: Layer, weights: np.ndarray, work: Convolution, plan: ConvolutionPlan
) -> LayerWorkspace:
    pool, bounds = layer.pool, layer.activate
    down, across = products(plan.tile_down), products(plan.tile_across)
    panels, filters = weights.shape[1], weights.shape[-1]
    together = plan.together * pictures_together(work, plan)
    tiles = together * work.tiles(plan.tile_across) if plan.tile_across else 1
    waiting = (panels, together, work.out_side) if plan.tile_across else (1, 1, PIECE)
    pooled_side = (work.out_side - pool.size) // pool.stride + 1
    return LayerWorkspace(
        size=work.size,
        step=work.step(plan.tile_down),
        tile_down=plan.tile_down,
        tile_across=plan.tile_across,
        low=-np.inf if bounds.min is None else float(bounds.min),
        high=np.inf if bounds.max is None else float(bounds.max),
        p=int(pool.p or 0),
        pool_size=pool.size,
        stride=pool.stride,
        longest_filter=1.0,
        weights=weights,
        strips=_staggered(down, together, work.side, work.channels),
        inputs=_staggered(across, tiles, work.channels),
        outputs=_staggered(across, tiles, filters),
        filtered=_staggered(down, *waiting, filters),
        band=_staggered(work.step(plan.tile_down), work.out_side, filters),
        recent=simd.zeros(panels, ceil(pool.size / pool.stride), pooled_side, filters),
        pooled=simd.zeros(BATCH, pooled_side, pooled_side, work.filters),
        scales=simd.zeros(BATCH),
        peak=simd.zeros(1),
    )


def _staggered(count: int, *shape: int) -> np.ndarray:
    """Slices an odd number of cache lines apart, so that a transform's do not evict each other.

    There are at least two, since Numba would take a lone one for another type of array.
    """
    size = prod(shape)
    return simd.zeros(max(count, 2), 16 * (size // 16 + 1 | 1))[:, :size].reshape(-1, *shape)
