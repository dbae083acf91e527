"""The Gabor bank: six periods by sixteen orientations, under one envelope."""

import numpy as np

PERIODS = (2, 3, 4, 6, 11, 18)
ORIENTATIONS = 16
CHANNELS = len(PERIODS) * ORIENTATIONS
REACH = 21
SIDE = 2 * REACH + 1

ENVELOPE = np.exp(-np.pi * (np.arange(-REACH, REACH + 1) / REACH) ** 2)


def frequencies() -> tuple[np.ndarray, np.ndarray]:
    """Each channel's radians a pixel, down and across. The orientation changes fastest."""
    rates = 2 * np.pi / np.array(PERIODS)
    angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    return np.outer(rates, np.sin(angles)).ravel(), np.outer(rates, np.cos(angles)).ravel()


def raw_gabors() -> np.ndarray:
    """Shape (channel, row, column). As in the authors' code, the phase is zero at the corner."""
    down, across = (rates[:, None, None] for rates in frequencies())
    y, x = np.indices((SIDE, SIDE))
    return np.outer(ENVELOPE, ENVELOPE) * np.cos(down * y + across * x)


def gabor_bank() -> np.ndarray:
    """The filters of the model: each has mean 0 and length 1."""
    gabors = raw_gabors()
    gabors -= gabors.mean(axis=(1, 2), keepdims=True)
    return gabors / np.linalg.norm(gabors, axis=(1, 2), keepdims=True)
