"""HT models in PyTorch, for gradients and for the GPU. Maps are (image, channel, row, column)."""

from functools import partial
from typing import Any

import torch
from torch.nn.functional import avg_pool2d, conv2d, max_pool2d

from steadface.representations.cortex.ht.cascade import EPSILON, LayerCascade, Stage, unchanged
from steadface.representations.cortex.ht.filters import filter_banks
from steadface.representations.cortex.ht.spec import Layer, Norm, Pool, Spec
from steadface.representations.cortex.maps import check_torch_input

_SMALLEST_SUM = 1e-30  # The slope of a root overflows float32 not far below this.


class HTModule(torch.nn.Module):
    """Maps grey pictures in 0..1, of shape (batch, 1, size, size), to an HT model's vectors.

    Attributes
    ----------
    filters : the parameters, by layer from ``"1"`` on, each (filters, size, size, channels).
    """

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self._spec = spec
        self.filters = torch.nn.ParameterDict()
        for number, weights in enumerate(filter_banks(spec), start=1):
            bank = torch.nn.Parameter(torch.from_numpy(weights), requires_grad=False)
            self.filters[str(number)] = bank

    def forward(self, images: Any) -> Any:
        check_torch_input(images, self._spec.input_size)
        return self._cascade()(images).permute(0, 2, 3, 1).flatten(1)

    def feature_maps(self, images: Any) -> dict[str, Any]:
        """Compute every layer's output, as (picture, row, column, channel)."""
        check_torch_input(images, self._spec.input_size)
        layers = self._cascade().layer_outputs(images)
        return {str(number): maps.permute(0, 2, 3, 1) for number, maps in enumerate(layers)}

    def _cascade(self) -> LayerCascade:
        """Built for each call, so that it follows parameters that were moved or replaced."""
        return LayerCascade(self._spec, TorchBackend(), self.filters.values())


class TorchBackend:
    """Stages that compute in the precision of their input."""

    def normaliser(self, norm: Norm | None, channels: int) -> Stage:
        return unchanged if norm is None else partial(_normalise, norm=norm)

    def responder(self, layer: Layer, weights: Any, side: int) -> Stage:
        return partial(_respond, layer=layer, weights=torch.as_tensor(weights))


def _respond(maps: Any, layer: Layer, weights: Any) -> Any:
    maps = conv2d(maps, weights.to(maps).permute(0, 3, 1, 2).contiguous())
    bounds = layer.activate
    if bounds.min is not None or bounds.max is not None:
        maps = maps.clamp(bounds.min, bounds.max)
    return _pool(maps, layer.pool)


def _pool(maps: Any, pool: Pool) -> Any:
    if pool.p is None:
        return max_pool2d(maps.abs(), pool.size, pool.stride)
    if pool.p == 1:
        return _window_sums(maps, pool.size, pool.stride)
    if pool.p == 2:
        return _root(_window_sums(maps.square(), pool.size, pool.stride), 2)
    if pool.p == 10:
        # Each image is scaled to the top of float32's range, so that few tenth powers underflow.
        peak = torch.linalg.vector_norm(maps.detach(), torch.inf, dim=(1, 2, 3), keepdim=True)
        unit = peak.clamp(min=1e-20) / 4000
        return _root(_window_sums((maps / unit) ** 10, pool.size, pool.stride), 10) * unit
    # Any exponent: down and then across, with each window divided by its largest value.
    maps = maps.abs()
    for axis in (2, 3):
        windows = maps.unfold(axis, pool.size, pool.stride)
        unit = windows.detach().amax(-1).clamp(min=1e-20)
        maps = _root(((windows / unit[..., None]) ** pool.p).sum(-1), pool.p) * unit
    return maps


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
        squares = squares - mean * total
        centre = centre - mean.to(maps.dtype)
    divisor = norm.rho * (_root(squares, 2) + EPSILON)
    gain = norm.rho / torch.where(divisor < norm.tau + EPSILON, 1, divisor)
    return centre * gain.to(maps.dtype)


def _root(sums: Any, p: float) -> Any:
    """Take the p-th root. At zero, where its slope is infinite, the gradient is 0."""
    is_zero = sums < _SMALLEST_SUM
    return (sums.masked_fill(is_zero, 1) ** (1 / p)).masked_fill(is_zero, 0)


def _window_sums(maps: Any, size: int, stride: int = 1) -> Any:
    return avg_pool2d(maps, size, stride, divisor_override=1)
