"""Dot products between all rows of a matrix that is too wide to hold: on the CPU or the GPU."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from steadface.base import devices
from steadface.base.runtime import parallel_map

_PANEL_COLUMNS = 4096
_TILE_ROWS = 1024


def gram(strips: Iterable[np.ndarray], rows: int, train: int) -> np.ndarray:
    """``X @ X[:train].T``, where X is the float32 ``strips`` side by side and has ``rows`` rows."""
    device = devices.torch_device()
    if device is not None:
        return _gram_on_device(strips, rows, train, device)
    products = np.zeros((rows, train), np.float32)
    # Tiles share the work among threads, and do not depend on how many there are.
    train_bands = _bands(0, train)
    lower_triangle = [
        (band, other)
        for band in train_bands + _bands(train, rows)
        for other in train_bands
        if other.start <= band.start
    ]
    for panel in _panels(strips):
        list(parallel_map(partial(_add_tile, products, panel), lower_triangle))
    for band, other in lower_triangle:
        if other.start < band.start < train:
            products[other, band] = products[band, other].T
    return products


def _add_tile(products: np.ndarray, panel: np.ndarray, tile: tuple[slice, slice]) -> None:
    band, other = tile
    products[band, other] += panel[band] @ panel[other].T  # NumPy calls syrk on the diagonal.


def _gram_on_device(strips: Iterable[np.ndarray], rows: int, train: int, device: Any) -> np.ndarray:
    import torch

    with devices.full_precision():
        products = torch.zeros((rows, train), dtype=torch.float32, device=device)
        for strip in strips:
            columns = torch.from_numpy(strip).to(device)
            products.addmm_(columns, columns[:train].T)
        return products.cpu().numpy()


def _bands(start: int, stop: int) -> list[slice]:
    count = -(-(stop - start) // _TILE_ROWS)
    edges = np.linspace(start, stop, count + 1).astype(int).tolist()
    return [slice(*ends) for ends in pairwise(edges)]


def _panels(strips: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Join strips until they are wide enough for BLAS to reach its full speed."""
    waiting: list[np.ndarray] = []
    for strip in strips:
        waiting.append(strip)
        if sum(part.shape[1] for part in waiting) >= _PANEL_COLUMNS:
            yield np.hstack(waiting)
            waiting = []
    if waiting:
        yield np.hstack(waiting)
