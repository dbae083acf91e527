"""Orbits: sets of pictures of one thing under changes that keep its identity."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product
from typing import NamedTuple

import cv2
import numpy as np

from steadface.base import cluster
from steadface.base.errors import check_choice
from steadface.base.progress import track
from steadface.base.runtime import parallel_map
from steadface.representations.base import Representation
from steadface.samples.framing import keep_stimulus
from steadface.samples.samples import same_model
from steadface.samples.surround import carry_cover

TRANSFORMATIONS = ("shift", "rotation", "scale")

_SHIFTS = (-0.03, 0.0, 0.03)  # Of the picture's width and height.
_DEGREES = (-20.0, -10.0, 0.0, 10.0, 20.0)
_ZOOMS = (1 / 1.15, 1.0, 1.15)
_BATCH = 128
_ORBITS_A_TASK = 4


@dataclass(frozen=True)
class Orbit:
    """Its pictures are made or read when they are asked for, so many orbits take no memory."""

    name: str
    size: int
    pictures: Callable[[], Sequence[np.ndarray]]


class Move(NamedTuple):
    """A rotation and a zoom about a picture's centre, then a shift by shares of its sides."""

    right: float
    down: float
    degrees: float
    zoom: float

    def matrix(self, height: int, width: int) -> np.ndarray:
        """Takes (x, y, 1) to the place where that point goes."""
        centre = (width - 1) / 2, (height - 1) / 2
        matrix = cv2.getRotationMatrix2D(centre, self.degrees, self.zoom)
        matrix[:, 2] += round(self.right * width), round(self.down * height)
        return matrix

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        height, width = pixels.shape[:2]
        matrix = self.matrix(height, width)
        moved = cv2.warpAffine(pixels, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
        return carry_cover(pixels, keep_stimulus(pixels, moved), matrix)


def orbit_vectors(
    features: Representation, orbits: Sequence[Orbit], alike: cluster.Alike | None = None
) -> Iterator[np.ndarray]:
    """The feature vector of each picture, orbit after orbit.

    A cluster takes the work only if we know what must be ``alike`` there to make the pictures.
    """

    def work(numbers: Sequence[int]) -> Iterator[list[np.ndarray]]:
        rows = _rows(features, [orbits[number] for number in numbers])
        return (list(islice(rows, orbits[number].size)) for number in numbers)

    numbers = range(len(orbits))
    if alike is None:
        made = work(numbers)
    else:
        made = cluster.spread(
            work, numbers, _ORBITS_A_TASK, alike={**alike, **same_model(features)}
        )
    return chain.from_iterable(track(made, "Orbits", len(orbits)))


def _rows(features: Representation, orbits: Sequence[Orbit]) -> Iterator[np.ndarray]:
    pictures = chain.from_iterable(parallel_map(lambda orbit: orbit.pictures(), orbits))
    while batch := list(islice(pictures, _BATCH)):
        yield from features._transform(batch)


def transformed_orbit(
    name: str, picture: Callable[[], np.ndarray], transformations: Sequence[str]
) -> Orbit:
    """One picture under every combination of a few shifts, rotations and scales."""
    moves = combined_moves(transformations)

    def pictures() -> list[np.ndarray]:
        pixels = _reduced(picture())
        return [move.apply(pixels) for move in moves]

    return Orbit(name, len(moves), pictures)


def split_names(names: str | Sequence[str]) -> list[str]:
    """The distinct names in a list, or in a text such as ``"rotation, scale"``."""
    text = names if isinstance(names, str) else ",".join(names)
    return list(dict.fromkeys(re.findall(r"[^,+\s]+", text.lower())))


def combined_moves(transformations: Sequence[str]) -> list[Move]:
    """Every combination of the steps of these ``TRANSFORMATIONS``."""
    for transformation in transformations:
        check_choice("transform", transformation, TRANSFORMATIONS)
    shifts = _SHIFTS if "shift" in transformations else (0.0,)
    degrees = _DEGREES if "rotation" in transformations else (0.0,)
    zooms = _ZOOMS if "scale" in transformations else (1.0,)
    return [Move(*steps) for steps in product(shifts, shifts, degrees, zooms)]


def _reduced(pixels: np.ndarray, longest: int = 512) -> np.ndarray:
    """Larger than any built-in model's input, yet small enough to hold a hundred copies."""
    zoom = longest / max(pixels.shape[:2])
    if zoom >= 1:
        return pixels
    size = [max(round(side * zoom), 2) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
