"""Local phase quantisation (Ojansivu & Heikkilä): signs of a local Fourier transform.

A symmetric blur leaves the phase of low frequencies as it is, and so leaves the codes too.
"""

import numpy as np

from steadface.base.compiled import njit
from steadface.representations.descriptors.base import (
    HEIGHT,
    WIDTH,
    FaceDescriptor,
    cell_histograms,
    pad_edges,
)
from steadface.samples.images import ImageLike

BINS = 256
CELL = 10
WINDOW = 7
# Coefficients this small are zero, as on a flat patch: rounding must not give them a sign.
_ZERO = np.float32(2e-5)


class LPQ(FaceDescriptor):
    """Histograms of local phase codes."""

    _kind = "lpq"
    _settings = (CELL, WINDOW)

    def _encode(self, image: ImageLike) -> np.ndarray:
        return cell_histograms(lpq_codes(self._grey_input(image)), BINS, CELL)

    def _map_shape(self) -> tuple[int, ...]:
        return HEIGHT // CELL, WIDTH // CELL, BINS


def lpq_codes(grey: np.ndarray, window: int = WINDOW) -> np.ndarray:
    """Each pixel's code, 0..255, from the odd ``window`` around it. ``grey`` is float32 in 0..1.

    With a = 1 / window, bits 2k and 2k + 1 say whether the real and the imaginary part are
    positive at the k-th (across, down) frequency of (a, 0), (0, a), (a, a) and (a, -a).
    The coefficients are not decorrelated.
    """
    phases = 2 * np.pi * np.arange(-(window // 2), window // 2 + 1) / window
    waves = np.array([np.ones(window), np.cos(phases), -np.sin(phases)], np.float32)
    return _quantise(pad_edges(grey, window // 2), waves)


@njit(cache=True, nogil=True)
def _quantise(padded: np.ndarray, waves: np.ndarray) -> np.ndarray:
    window, stride = waves.shape[1], padded.shape[1]
    height, width = padded.shape[0] - window + 1, stride - window + 1
    flat = padded.reshape(-1)
    level = _filter(flat, waves[0], 1)
    real, imaginary = _filter(flat, waves[1], 1), _filter(flat, waves[2], 1)
    across_real, across_imaginary = (
        _filter(real, waves[0], stride),
        _filter(imaginary, waves[0], stride),
    )
    down_real, down_imaginary = _filter(level, waves[1], stride), _filter(level, waves[2], stride)
    # The two diagonal frequencies are sums and differences of the same four products.
    rr, ri = _filter(real, waves[1], stride), _filter(real, waves[2], stride)
    ir, ii = _filter(imaginary, waves[1], stride), _filter(imaginary, waves[2], stride)
    codes = np.empty(height * stride, np.uint8)
    for at in range(rr.size):
        codes[at] = (
            (across_real[at] > _ZERO)
            | (across_imaginary[at] > _ZERO) << 1
            | (down_real[at] > _ZERO) << 2
            | (down_imaginary[at] > _ZERO) << 3
            | (rr[at] - ii[at] > _ZERO) << 4
            | (ir[at] + ri[at] > _ZERO) << 5
            | (rr[at] + ii[at] > _ZERO) << 6
            | (ir[at] - ri[at] > _ZERO) << 7
        )
    return codes.reshape(height, stride)[:, :width].copy()


@njit(cache=True, nogil=True)
def _filter(signal: np.ndarray, taps: np.ndarray, step: int) -> np.ndarray:
    """Correlate a flattened picture with ``taps`` that lie ``step`` apart."""
    sums = np.zeros(signal.size - (taps.size - 1) * step, np.float32)
    for index in range(taps.size):
        shifted, tap = signal[index * step :], taps[index]
        for at in range(sums.size):
            sums[at] += tap * shifted[at]
    return sums
