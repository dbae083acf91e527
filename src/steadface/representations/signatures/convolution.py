"""A convolutional layer is a signature whose orbits are the shifts of small templates.

Liao, Leibo & Poggio, "Learning invariant representations and applications to face verification"
(NIPS 2013). Maps are (row, column, channel), and nothing is padded.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from steadface.representations.signatures.pooling import pool
from steadface.representations.signatures.responses import respond


def convolutional_layer(
    maps: np.ndarray, templates: np.ndarray, subsampling: int, pooling: str = "mean"
) -> np.ndarray:
    """The classic layer: correlate, apply tanh, and pool squares that do not overlap."""
    responses = respond_everywhere(maps, templates, "tanh", normalise=False)
    return pool_nearby(responses, pooling, subsampling, subsampling)


def respond_everywhere(
    maps: np.ndarray,
    templates: np.ndarray,
    response: str = "dot",
    *,
    width: float = 1.0,
    normalise: bool = True,
) -> np.ndarray:
    """A map of responses for each of the square ``templates`` (template, row, column, channel)."""
    windows = _windows(maps, templates.shape[1], 1)
    rows, columns = windows.shape[3:]
    responses = respond(
        windows.reshape(-1, rows * columns).T,
        templates.reshape(len(templates), -1),
        response,
        width=width,
        normalise=normalise,
    )
    return responses.reshape(rows, columns, -1)


def pool_nearby(responses: np.ndarray, pooling: str, side: int, stride: int) -> np.ndarray:
    """Pool each channel over the partial orbits that are squares of ``side`` shifts."""
    windows = np.ascontiguousarray(_windows(responses, side, stride))
    return pool(windows, pooling, axis=(0, 1)).transpose(1, 2, 0)


def _windows(maps: np.ndarray, side: int, stride: int) -> np.ndarray:
    """Shape (side, side, channel, row, column): positions last, so that NumPy's loops are long."""
    windows = sliding_window_view(maps, (side, side), axis=(0, 1))[::stride, ::stride]
    return windows.transpose(3, 4, 2, 0, 1)
