"""A model in two halves, so that models which begin alike compute their first layers once."""

from math import prod

import numpy as np

from steadface.base import simd
from steadface.representations.cortex.ht.cascade import LayerCascade, Stage
from steadface.representations.cortex.ht.spec import Spec, map_shapes
from steadface.representations.cortex.ht.tuned.backend import TunedBackend
from steadface.representations.cortex.ht.tuned.plan import stored_channels


class Halves:
    """Splits a model of two or more layers before its last one. It serves one thread."""

    def __init__(self, spec: Spec) -> None:
        stages = LayerCascade(spec, TunedBackend()).stages
        self._early, self._late = stages[:-2], stages[-2:]
        self._between, self._last = _shape_between(spec), map_shapes(spec)[-1]

    def early(self, images: np.ndarray) -> np.ndarray:
        """From uint8 grey inputs to maps, which ``late`` of any model that begins alike takes."""
        between = simd.zeros(len(images), *self._between)
        for image, place in zip(images, between, strict=True):
            place[...] = _through(self._early, image[..., None] / np.float32(255))
        return between

    def late(self, between: np.ndarray) -> np.ndarray:
        last = np.empty((len(between), *self._last), np.float32)
        for maps, place in zip(between, last, strict=True):
            place[...] = _through(self._late, maps)[..., : place.shape[-1]]
        return last


def bytes_between(spec: Spec) -> int:
    """The size of one image's maps between the halves."""
    return 4 * prod(_shape_between(spec))


def _shape_between(spec: Spec) -> tuple[int, int, int]:
    rows, columns, channels = map_shapes(spec)[-2]
    return rows, columns, stored_channels(max(channels, 2))


def _through(stages: list[Stage], maps: np.ndarray) -> np.ndarray:
    for stage in stages:
        maps = stage(maps)
    return maps
