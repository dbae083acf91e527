"""V1-like in PyTorch, from the Gabor bank on. Maps are (picture, channel, row, column)."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from steadface.base import devices
from steadface.representations.cortex.v1 import layout
from steadface.representations.cortex.v1.gabor import CHANNELS, REACH, gabor_bank
from steadface.representations.cortex.v1.retina import Seen

# The filters wrap around into the padding only, which needs INPUT_SIDE + REACH. 180 factors well.
_FOURIER_SIZE = (180, 180)
_BYTES_PER_PICTURE = 80 << 20
_LARGEST_BATCH = 64  # Enough to fill a GPU, and the next batch is being read meanwhile.


def encode(pictures: Iterable[Seen], layer: int | None, device: Any) -> Iterator[np.ndarray]:
    """Yield each picture's vector, or its (row, column, channel) map at ``layer``."""
    size = min(max(devices.free_bytes(device) // _BYTES_PER_PICTURE, 1), _LARGEST_BATCH)
    for _, alike in groupby(pictures, key=lambda seen: seen.retina.shape):
        while batch := list(islice(alike, size)):
            with devices.full_precision():
                retinas, *ready = (
                    torch.from_numpy(np.stack(part)).to(device) for part in zip(*batch, strict=True)
                )
                maps = _layers(retinas[:, None])
                done = _features(maps, ready) if layer is None else _channels_last(maps[layer])
                results = done.cpu().numpy()
            yield from results


def _layers(retinas: Any) -> list[Any]:
    height, width = retinas.shape[2:]
    spectra = torch.fft.rfft2(retinas, _FOURIER_SIZE) * _bank_spectra(retinas.device)
    full = torch.fft.irfft2(spectra, _FOURIER_SIZE, norm="forward")
    activations = full[..., REACH : REACH + height, REACH : REACH + width].clamp(0, 1)

    sums = torch.stack([activations.sum(dim=1), activations.square().sum(dim=1)], dim=1)
    total, squares = functional.avg_pool2d(sums, 3, 1, 1, divisor_override=1).split(1, dim=1)
    mean = total / (9 * CHANNELS)
    length = (squares - total * mean).clamp(min=0).sqrt()
    normalised = (activations - mean).div_(torch.where(length < 1, 1, length + layout.EPSILON))

    rows, columns = (_pooling_matrix(side, retinas.device) for side in (height, width))
    return [retinas, activations, normalised, rows @ (normalised @ columns.T)]


def _features(layers: list[Any], ready: list[Any]) -> Any:
    _, activations, normalised, pooled = layers
    counts = [_histograms(activations, 2), _histograms(normalised, 1), _histograms(pooled, 1)]
    return torch.cat([_channels_last(pooled).flatten(1), *counts, *ready], dim=1)


def _histograms(maps: Any, divisions: int) -> Any:
    bins = layout.bins_per_block(divisions)
    counts = maps.new_zeros(len(maps), CHANNELS, divisions**2, bins)
    for block, (rows, columns) in enumerate(layout.blocks(maps.shape[2:], divisions)):
        values = maps[:, :, rows, columns].flatten(2)
        if values.numel():
            low, high = values.aminmax(dim=2, keepdim=True)
            varies = high - low > layout.LEAST_SPAN
            low, span = torch.where(varies, low, low - 0.5), torch.where(varies, high - low, 1)
            places = (values - low).mul_(bins / span).clamp_(max=bins - 1).long()
            counts[:, :, block].scatter_add_(2, places, counts.new_ones(()).expand(places.shape))
    return functional.pad(counts.flatten(1), (0, layout.HISTOGRAM_LENGTH - counts[0].numel()))


def _channels_last(maps: Any) -> Any:
    return maps.permute(0, 2, 3, 1).contiguous()


@lru_cache(maxsize=1)
def _bank_spectra(device: Any) -> Any:
    """They hold the inverse transform's division too, which saves a pass over its output."""
    spectra = np.fft.rfft2(gabor_bank(), _FOURIER_SIZE, norm="forward")
    return torch.from_numpy(spectra.astype(np.complex64)).to(device)


def _pooling_matrix(side: int, device: Any) -> Any:
    near = np.abs(layout.pool_centres(side)[:, None] - np.arange(side)) <= layout.POOL_SIDE // 2
    return torch.from_numpy(near.astype(np.float32)).to(device)
