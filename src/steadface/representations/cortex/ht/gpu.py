"""The PyTorch back end. Maps are batches, (image, channel, row, column)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.functional import avg_pool2d, conv2d

from steadface.base import devices
from steadface.representations.cortex.ht.cascade import EPSILON, Cascade, Stage
from steadface.representations.cortex.ht.spec import Layer, Norm, Spec, map_shapes

_MAX_BATCH = 256
_COPIES_OF_A_MAP = 8  # Temporaries, and the convolution's workspace.


class TorchNetwork:
    """A spec, ready to run on a device."""

    def __init__(self, spec: Spec, device: Any) -> None:
        self.device = device
        with devices.memory_errors():
            self._cascade = Cascade(spec, TorchBackend(device))
        shapes = map_shapes(spec)
        self._floats_an_image = _COPIES_OF_A_MAP * max(
            before[0] ** 2 * after[2]
            for before, after in zip([shapes[0], *shapes], shapes, strict=False)
        )

    def batch_size(self) -> int:
        fitting = devices.free_bytes(self.device) // (4 * self._floats_an_image)
        return max(1, min(_MAX_BATCH, fitting))

    def __call__(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """One row for each float32 grey picture of the input's size."""
        with devices.full_precision():
            maps = self._cascade(torch.from_numpy(np.stack(images)).to(self.device)[:, None])
            return maps.permute(0, 2, 3, 1).flatten(1).cpu().numpy()


class TorchBackend:
    def __init__(self, device: Any) -> None:
        self._device = device

    def normaliser(self, norm: Norm, channels: int) -> Stage:
        return partial(_normalise, norm=norm)

    def responder(self, layer: Layer, weights: np.ndarray, side: int) -> Stage:
        bank = torch.from_numpy(weights).to(self._device).permute(0, 3, 1, 2).contiguous()
        return lambda maps: _activate_and_pool(conv2d(maps, bank), layer)


def _activate_and_pool(maps: Any, layer: Layer) -> Any:
    bounds, pool = layer.activate, layer.pool
    if bounds.min is not None or bounds.max is not None:
        maps.clamp_(bounds.min, bounds.max)
    if pool.p == 1:
        return _window_sums(maps, pool.size, pool.stride)
    if pool.p == 2:
        return _window_sums(maps.square_(), pool.size, pool.stride).sqrt_()
    # Each image is scaled to the top of float32's range, so that few tenth powers underflow.
    peak = torch.linalg.vector_norm(maps, torch.inf, dim=(1, 2, 3), keepdim=True)
    unit = peak.clamp_(min=1e-20) / 4000
    return _window_sums(maps.div_(unit).pow_(10), pool.size, pool.stride).pow_(0.1).mul_(unit)


def _normalise(maps: Any, norm: Norm) -> Any:
    _, channels, rows, columns = maps.shape
    # The variance cancels badly on the flat parts of an image, so these sums are float64.
    exact = maps.double() if channels == 1 else maps
    squares = _window_sums(exact.square().sum(1, keepdim=True).double(), norm.size)
    half = norm.size // 2
    centre = maps[:, :, half : rows - half, half : columns - half]
    if norm.delta:
        total = _window_sums(exact.sum(1, keepdim=True).double(), norm.size)
        mean = total / (norm.size**2 * channels)
        squares = (squares - mean * total).clamp_(min=0)
        centre = centre - mean.float()
    divisor = norm.rho * (squares.sqrt_() + EPSILON)
    return centre * (norm.rho / torch.where(divisor < norm.tau + EPSILON, 1, divisor)).float()


def _window_sums(maps: Any, size: int, stride: int = 1) -> Any:
    return avg_pool2d(maps, size, stride, divisor_override=1)
