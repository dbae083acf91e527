"""A model in two halves: before its last layer, and from there on.

Images take the last layer together, since it has most weights. Models that differ only in that
layer can share what comes before it.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from steadface.base import simd
from steadface.representations.cortex.ht.cascade import LayerCascade
from steadface.representations.cortex.ht.spec import Spec, map_shapes
from steadface.representations.cortex.ht.tuned.backend import TunedBackend
from steadface.representations.cortex.ht.tuned.plan import BATCH, stored_channels


class Halves:
    """It serves one thread. Each half fills ``out``, or else a new array, and returns that."""

    def __init__(self, spec: Spec, backend: TunedBackend | None = None) -> None:
        stages: list[Any] = LayerCascade(spec, backend or TunedBackend()).stages
        split = max(len(stages) - 2, 1)
        self._early, self._late = stages[:split], stages[split:]
        self._between, self._last = shape_between(spec), map_shapes(spec)[-1]

    def early(
        self, images: Sequence[np.ndarray] | np.ndarray, out: np.ndarray | None = None
    ) -> np.ndarray:
        """From grey inputs in 0..1 to maps, which ``late`` of any model that begins alike takes."""
        out = simd.zeros(len(images), *self._between) if out is None else out
        *stages, normalise = self._early
        for image, place in zip(images, out, strict=True):
            # Numba would compile anew for a read-only or strided array.
            maps = np.array(image[..., None], np.float32, order="C")
            for stage in stages:
                maps = stage(maps)
            normalise(maps, place)
        return out

    def late(self, between: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        out = np.empty((len(between), *self._last), np.float32) if out is None else out
        if not self._late:
            out[...] = between
            return out
        respond, normalise = self._late
        for start in range(0, len(between), BATCH):
            batch = np.s_[start : start + BATCH]
            for row, maps in zip(out[batch], respond(between[batch]), strict=True):
                if row.shape[-1] == maps.shape[-1]:
                    normalise(maps, row)
                else:
                    row[...] = normalise(maps)[..., : row.shape[-1]]
        return out


def shape_between(spec: Spec) -> tuple[int, int, int]:
    """Of one image's maps between the halves."""
    rows, columns, channels = map_shapes(spec)[max(len(spec.layers) - 1, 0)]
    return rows, columns, stored_channels(channels)


def bytes_between(spec: Spec) -> int:
    return 4 * prod(shape_between(spec))
