"""The descriptors that the ``multiscale`` models take of half a face."""

from functools import cache

import cv2
import numpy as np
from scipy import fft

from steadface.base.compiled import njit
from steadface.representations.descriptors.lbp import BINS as LBP_BINS
from steadface.representations.descriptors.lbp import lbp_codes
from steadface.representations.descriptors.lpq import BINS as LPQ_BINS
from steadface.representations.descriptors.lpq import lpq_codes

_WAVELENGTHS = (3.5, 5.5, 8.5, 13.0)
_ORIENTATIONS = 8
_DIRECTIONS = 12


def describe_half(grey: np.ndarray) -> np.ndarray:
    """Each part is a map of (rows, columns, channels), cut to the cells that tell people apart."""
    compressed = np.sqrt(grey + 0.01)
    parts = (
        binary_patterns(grey)[2:19, 2:8],
        2.4 * soft_histograms(lpq_codes(grey, 7), LPQ_BINS, 16)[1:, 1:4],
        0.46 * gradient_directions(compressed[32:152, 16:72])[2:-2, 2:-2],
        0.3 * gabor_energies(compressed)[:, :8],
        0.25 * shading(grey)[:, :8],
    )
    return np.concatenate([part.ravel() for part in parts])


def binary_patterns(grey: np.ndarray) -> np.ndarray:
    """Histograms of LBP codes, in cells of eight pixels."""
    return soft_histograms(lbp_codes(_blur(grey, 0.6), 2.0), LBP_BINS, 8)


def gradient_directions(grey: np.ndarray) -> np.ndarray:
    """Which ways the brightness rises in cells of four pixels, as square roots of shares."""
    smooth = _blur(grey, 0.7)
    across, down = cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1)
    steepness = np.sqrt(across * across + down * down) + 1e-6
    angles = np.arange(_DIRECTIONS, dtype=np.float32)[:, None, None] * (2 * np.pi / _DIRECTIONS)
    tuned = np.maximum(
        np.cos(angles) * (across / steepness) + np.sin(angles) * (down / steepness), 0
    )
    for _ in range(3):  # The eighth power.
        tuned *= tuned
    return _root_shares(_pool(tuned * np.sqrt(steepness), 4))


def ridges(grey: np.ndarray) -> np.ndarray:
    """Dark and bright lines at four orientations, in cells of four pixels, as roots of shares."""
    smooth = _blur(grey, 1.2)
    across, down, mixed = (cv2.Sobel(smooth, -1, order, 2 - order) for order in (2, 0, 1))
    mean, excess = (across + down) / 2, (across - down) / 2
    bends = np.stack([across, mean + mixed, down, mean - mixed])
    bends /= np.sqrt(np.sqrt(mean * mean + excess * excess + mixed * mixed) + 1e-5)
    return _root_shares(_pool(np.maximum(np.concatenate([bends, -bends]), 0), 4))


def gabor_energies(grey: np.ndarray, strides: tuple[int, ...] = (2, 2, 2, 2)) -> np.ndarray:
    """Each filter's magnitude over that of its wavelength nearby, in cells of eight pixels.

    Each wavelength is sampled at its own stride, of 2 or 4 pixels.
    """
    spectrum = fft.fft2(grey)
    energies = []
    for filters, stride in zip(_log_gabor_bank(grey.shape), strides, strict=True):
        magnitudes = np.abs(fft.ifft2(_fold(spectrum, filters, stride), overwrite_x=True))
        level = magnitudes.mean(axis=0)
        shares = magnitudes / ((level + _blur(level, 4 / stride)) / 2 + 1e-4)
        energies.append(_pool(shares, 8 // stride))
    return np.sqrt(np.concatenate(energies, axis=-1))


def shading(grey: np.ndarray) -> np.ndarray:
    """Log brightness relative to the cheek's: the one part that sees how dark the hair is."""
    cells = _pool(np.log(grey + 0.04)[None], 8)
    return cells - cells[10:14, 4:8].mean()


@cache
def _log_gabor_bank(shape: tuple[int, int]) -> np.ndarray:
    """Frequency responses, of shape (wavelengths, orientations, *shape)."""
    frequencies = fft.fftfreq(shape[1]) + 1j * fft.fftfreq(shape[0])[:, None]
    turns = np.exp(-1j * np.pi * np.arange(_ORIENTATIONS) / _ORIENTATIONS)[:, None, None]
    detuning = np.log(np.multiply.outer(_WAVELENGTHS, frequencies * turns) + 1e-9)
    bank = np.exp(-((detuning.real / 0.33) ** 2 + (detuning.imag / 0.3) ** 2) / 2)
    return np.where(bank > 1e-9, bank, 0).astype(np.float32)  # Subnormal numbers are slow.


def _root_shares(cells: np.ndarray) -> np.ndarray:
    return np.sqrt(cells / (cells.sum(axis=-1, keepdims=True) + 1e-3))


def _blur(grey: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(grey, (0, 0), sigma)


def _pool(maps: np.ndarray, cell: int) -> np.ndarray:
    """From (channels, height, width) to (rows, columns, channels): means under tents."""
    _, height, width = maps.shape
    return (_tents(height, cell) @ maps @ _tents(width, cell).T).transpose(1, 2, 0)


@cache
def _tents(length: int, cell: int) -> np.ndarray:
    distances = np.abs(np.arange(length) + 0.5 - np.arange(cell / 2, length, cell)[:, None])
    tents = np.maximum(1 - distances / cell, 0)
    return (tents / tents.sum(axis=1, keepdims=True)).astype(np.float32)


@njit(cache=True, nogil=True)
def _fold(spectrum: np.ndarray, filters: np.ndarray, stride: int) -> np.ndarray:
    """The filtered spectra of every ``stride``-th row and column, which cost less to invert."""
    count, height, width = filters.shape
    rows, columns, share = height // stride, width // stride, np.float32(1 / stride**2)
    folded = np.zeros((count, rows, columns), np.complex64)
    for index in range(count):
        for y in range(height):
            sums = folded[index, y % rows]
            for start in range(0, width, 2 * columns):
                values, gains = spectrum[y, start:], filters[index, y, start:]
                later_values, later_gains = values[columns:], gains[columns:]
                for x in range(columns):
                    sums[x] += (values[x] * gains[x] + later_values[x] * later_gains[x]) * share
    return folded


@njit(cache=True, nogil=True)
def soft_histograms(codes: np.ndarray, bins: int, cell: int) -> np.ndarray:
    """Square roots of each code's share of each cell: (rows, columns, bins).

    A pixel's vote is split among the four nearest cells, so a small shift changes little.
    """
    height, width = codes.shape
    rows, columns = height // cell, width // cell
    votes = np.zeros((rows + 2, columns + 2, bins), np.float32)
    for y in range(rows * cell):
        row, down = divmod((y + 0.5) / cell + 0.5, 1)
        upper, lower = votes[int(row)], votes[int(row) + 1]
        for x in range(columns * cell):
            place = (x + 0.5) / cell + 0.5
            column, code = int(place), codes[y, x]
            right = place - column
            upper[column, code] += (1 - down) * (1 - right)
            upper[column + 1, code] += (1 - down) * right
            lower[column, code] += down * (1 - right)
            lower[column + 1, code] += down * right
    return np.sqrt(votes[1:-1, 1:-1]) / np.float32(cell)
