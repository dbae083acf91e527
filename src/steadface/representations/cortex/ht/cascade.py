"""The cascade of layers, written once over back ends, and its random filters."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from steadface.representations.cortex.ht.spec import Filter, Layer, Norm, Spec, map_shapes

EPSILON = 1e-4  # In the authors' normalisation code, though not in their paper.

Stage = Callable[[Any], Any]


class Backend(Protocol):
    """Makes the two kinds of stage. What a map looks like between stages is its own affair."""

    def normaliser(self, norm: Norm, channels: int) -> Stage: ...

    def responder(self, layer: Layer, weights: np.ndarray, side: int) -> Stage:
        """Filter, activate and pool square maps of the given side."""


class Cascade:
    """Layer 0 normalises the image. Each later layer filters, activates, pools and normalises."""

    def __init__(self, spec: Spec, backend: Backend) -> None:
        self.stages = [backend.normaliser(spec.input_norm, 1)]
        for layer, (side, _, channels) in zip(spec.layers, map_shapes(spec), strict=False):
            self.stages += [
                backend.responder(layer, draw_filters(layer.filter, channels), side),
                backend.normaliser(layer.norm, layer.filter.n_filters),
            ]

    def __call__(self, maps: Any) -> Any:
        for stage in self.stages:
            maps = stage(maps)
        return maps


def draw_filters(bank: Filter, channels: int) -> np.ndarray:
    """Uniform noise of shape (filter, row, column, channel), each filter centred and of length 1.

    NumPy's legacy generator is the one that the authors used, and its stream is frozen for good.
    """
    draws = np.random.RandomState(bank.seed).uniform(size=(bank.n_filters, bank.size**2 * channels))
    draws -= draws.mean(axis=1, keepdims=True)
    draws /= np.linalg.norm(draws, axis=1, keepdims=True)
    return draws.reshape(bank.n_filters, bank.size, bank.size, channels).astype(np.float32)
