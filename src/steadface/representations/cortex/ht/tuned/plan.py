"""Chooses each layer's convolution by a fixed model of its cost, so the choice is repeatable."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from steadface.representations.cortex.ht.tuned.tiles import TILES, rounding_gain

BATCH = 4  # The most pictures that pass a layer together.
PIECE = 24  # Columns filtered at a time when tiles run downwards only.
_CORE_CACHE_BYTES = 1 << 20
_SHARED_CACHE_BYTES = 12 << 20
_MAX_STRIP_BYTES = 4 << 20
_MAX_WEIGHT_BYTES = 1 << 26
_MAX_ROUNDING_GAIN = 2000  # Keeps a layer's errors near 1e-5 of its largest response, at most.


def stored_channels(channels: int) -> int:
    """Channels are padded to whole vectors of any processor, except the lone one of an image."""
    return 1 if channels == 1 else ceil(channels / 16) * 16


@dataclass(frozen=True)
class Convolution:
    """The dimensions of a layer's filtering, with channels and filters as they are stored."""

    side: int
    size: int
    channels: int
    filters: int

    @property
    def out_side(self) -> int:
        return self.side - self.size + 1

    def step(self, tile_side: int) -> int:
        """The outputs that one tile gives."""
        return tile_side - self.size + 1 if tile_side else 1

    def tiles(self, tile_side: int) -> int:
        """The tiles that cover a side."""
        return ceil(self.out_side / self.step(tile_side))


@dataclass(frozen=True)
class ConvolutionPlan:
    """Tile sides, with 0 for direct filtering that way, and how many strips go together."""

    tile_down: int = 0
    tile_across: int = 0
    together: int = 1


class OperationCounts(NamedTuple):
    """What a plan does, counted in floats."""

    products: float
    transform_products: float
    stores: float
    calls: float
    responses: float
    memory_traffic: float
    strip_traffic: float


# Nanoseconds for each, fitted to timings of whole batches on one AMD Zen 3 core.
_NANOSECONDS = OperationCounts(0.0211, 0.008, 0.0836, 13, 0.16, 0.03, 0.012)


@lru_cache(maxsize=4096)
def choose(work: Convolution) -> ConvolutionPlan:
    return min(candidates(work), key=lambda plan: seconds(work, plan))


def seconds(work: Convolution, plan: ConvolutionPlan) -> float:
    counts = count_operations(work, plan)
    return 1e-9 * sum(count * each for count, each in zip(counts, _NANOSECONDS, strict=True))


def candidates(work: Convolution) -> list[ConvolutionPlan]:
    sides = [side for side in TILES if 1 < work.size < side <= work.side]
    plans = []
    if work.side * work.channels >= 16:  # A transform needs one whole vector in a row.
        plans += [ConvolutionPlan(side) for side in sides]
    if work.channels > 1:
        for down in sides:
            strips = work.tiles(down)
            groups = sorted({ceil(strips / passes) for passes in range(1, strips + 1)})
            spare_gain = _MAX_ROUNDING_GAIN / rounding_gain(down, work.size)
            exact_enough = [side for side in sides if rounding_gain(side, work.size) <= spare_gain]
            plans += [
                ConvolutionPlan(down, across, group) for across in exact_enough for group in groups
            ]
    return [ConvolutionPlan()] + [plan for plan in plans if _fits(work, plan)]


def _fits(work: Convolution, plan: ConvolutionPlan) -> bool:
    """More strips at once spare fetches of weights, until they crowd the weights out."""
    is_lean = plan.together == 1 or 4 * _strip_floats(work, plan) <= _MAX_STRIP_BYTES
    return is_lean and 4 * _weights(work, plan) <= _MAX_WEIGHT_BYTES


def pictures_together(work: Convolution, plan: ConvolutionPlan) -> int:
    """Where weights far outweigh a map, one fetch of them should serve several pictures."""
    if not plan.tile_across or plan.together < work.tiles(plan.tile_down):
        return 1
    ratio = _weights(work, plan) / _strip_floats(work, plan)
    return next((count for count in (BATCH, BATCH // 2) if ratio >= count), 1)


def _strip_floats(work: Convolution, plan: ConvolutionPlan) -> int:
    return plan.together * products(plan.tile_down) * work.side * (work.channels + work.filters)


def count_operations(work: Convolution, plan: ConvolutionPlan) -> OperationCounts:
    strips, tiles = work.tiles(plan.tile_down), work.tiles(plan.tile_across)
    down, across = products(plan.tile_down), products(plan.tile_across)
    passes, weights = ceil(strips / plan.together), _weights(work, plan)
    channels, filters, step = work.channels, work.filters, work.step(plan.tile_down)

    strip_in, strip_out = down * work.side * channels, down * work.out_side * filters
    tiles_in, tiles_out = across * tiles * channels, across * tiles * filters
    stores, transforms = down * tiles_out, 0
    held = step * work.out_side * filters
    calls = strips
    if plan.tile_down:
        stores += strip_in + held
        transforms += strip_in * plan.tile_down + strip_out * step
        calls *= down * ceil(work.out_side / PIECE)
    if plan.tile_across:
        stores += down * tiles_in + strip_out
        transforms += down * (tiles_in * plan.tile_across + tiles_out * work.step(plan.tile_across))
        held += plan.together * (strip_in + strip_out + tiles_in + tiles_out)
        calls = passes * down * across
    fetches = passes / pictures_together(work, plan)
    return OperationCounts(
        products=strips * tiles * weights,
        transform_products=strips * transforms / 2,
        stores=strips * stores,
        calls=calls,
        responses=work.out_side**2 * filters,
        memory_traffic=fetches * weights * _share_beyond(held + weights, _SHARED_CACHE_BYTES),
        strip_traffic=strips * stores * _share_beyond(held, _CORE_CACHE_BYTES),
    )


def products(tile_side: int) -> int:
    return TILES[tile_side].products if tile_side else 1


def _weights(work: Convolution, plan: ConvolutionPlan) -> int:
    down, across = (
        products(side) if side else work.size for side in (plan.tile_down, plan.tile_across)
    )
    return down * across * work.channels * work.filters


def _share_beyond(floats: int, cache_bytes: int) -> float:
    """Roughly how much of a working set misses a cache."""
    fill = (4 * floats / cache_bytes) ** 2
    return fill / (1 + fill)
