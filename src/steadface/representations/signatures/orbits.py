"""Orbits: sets of pictures of one thing under changes that keep its identity."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product

import cv2
import numpy as np

from steadface.base.errors import check_choice
from steadface.base.progress import track
from steadface.base.runtime import parallel_map
from steadface.representations.base import Representation

TRANSFORMATIONS = ("shift", "rotation", "scale")

_SHIFTS = (-0.03, 0.0, 0.03)  # Of the picture's width and height.
_DEGREES = (-20.0, -10.0, 0.0, 10.0, 20.0)
_ZOOMS = (1 / 1.15, 1.0, 1.15)
_BATCH = 128


@dataclass(frozen=True)
class Orbit:
    """Its pictures are made or read when they are asked for, so many orbits take no memory."""

    name: str
    size: int
    pictures: Callable[[], Sequence[np.ndarray]]


def orbit_vectors(features: Representation, orbits: Sequence[Orbit]) -> Iterator[np.ndarray]:
    """The feature vector of each picture, orbit after orbit."""
    made = track(parallel_map(lambda orbit: orbit.pictures(), orbits), "Orbits", len(orbits))
    pictures = chain.from_iterable(made)
    while batch := list(islice(pictures, _BATCH)):
        yield from features.transform(batch)


def transformed_orbit(
    name: str, picture: Callable[[], np.ndarray], transformations: Sequence[str]
) -> Orbit:
    """One picture under every combination of a few shifts, rotations and scales."""
    for transformation in transformations:
        check_choice("transform", transformation, TRANSFORMATIONS)
    shifts = _SHIFTS if "shift" in transformations else (0.0,)
    degrees = _DEGREES if "rotation" in transformations else (0.0,)
    zooms = _ZOOMS if "scale" in transformations else (1.0,)
    moves = list(product(shifts, shifts, degrees, zooms))

    def pictures() -> list[np.ndarray]:
        pixels = _reduced(picture())
        return [_moved(pixels, *move) for move in moves]

    return Orbit(name, len(moves), pictures)


def _reduced(pixels: np.ndarray, longest: int = 512) -> np.ndarray:
    """Larger than any built-in model's input, yet small enough to hold a hundred copies."""
    zoom = longest / max(pixels.shape[:2])
    if zoom >= 1:
        return pixels
    size = [max(round(side * zoom), 2) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _moved(
    pixels: np.ndarray, right: float, down: float, degrees: float, zoom: float
) -> np.ndarray:
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, zoom)
    matrix[:, 2] += round(right * width), round(down * height)
    return cv2.warpAffine(pixels, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
