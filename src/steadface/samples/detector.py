"""Finding faces of any size, and placing their landmarks precisely.

The network is quick on small inputs, under-corrects tilt, and its landmarks jump by pixels when
the picture shifts. So reduced copies of the picture only propose faces. Each is confirmed by a
close look at it upright, and its landmarks are the mean of several more looks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, reduce
from itertools import islice
from math import dist, hypot, sqrt
from operator import add

import cv2
import numpy as np

from steadface.samples import geometry
from steadface.samples.geometry import CANVAS_LANDMARKS
from steadface.samples.yunet import Network, this_threads_network

_COARSE_SIDE, _FINE_SIDE, _FINEST_SIDE = 128, 1280, 2560
_MARGIN = 16  # The network misses a face that fills its input.
_CONFIRMING_SCORE = 0.6
_LOOK_SIDE = 128
_LOOK_CENTRE = (125.5, 128.0)  # On the canvas.
_CONFIRMING_ZOOM = 0.6
_REFINING_LOOKS = ((0.9, True), (0.8, False), (0.7, True), (0.6, False))  # Zoom, mirrored.
_MIRRORED_ORDER = [1, 0, 2, 4, 3]


@dataclass(frozen=True)
class Face:
    """A detection in the picture's pixels: (left, top, right, bottom) and five points (x, y)."""

    box: tuple[float, float, float, float]
    landmarks: np.ndarray
    score: float

    @property
    def centre(self) -> np.ndarray:
        left, top, right, bottom = self.box
        return np.array([(left + right) / 2, (top + bottom) / 2])

    @property
    def size(self) -> float:
        left, top, right, bottom = self.box
        return sqrt(abs((right - left) * (bottom - top)))

    def enlarged(self, factor: int) -> "Face":
        """The same face, in a picture that is ``factor`` times as wide."""
        return _mapped_back(geometry.scaling(np.full(2, 1 / factor)), self)


def detect_faces(pixels: np.ndarray, searches: int | None = None) -> list[Face]:
    """Detect the faces in 8-bit grey or RGB pixels, left to right, with rough landmarks.

    A picture that shows none is searched again for ever smaller ones, up to ``searches`` times.
    """
    network = this_threads_network()
    for sides in islice(_searches(max(pixels.shape[:2])), searches):
        proposals = _suppress_overlaps(
            [face for side in sides for face in _propose(network, pixels, side)]
        )
        faces = _suppress_overlaps(
            [face for one in proposals if (face := _confirm(network, pixels, one))]
        )
        if faces:
            break
    return sorted(faces, key=lambda face: face.centre[0])


def refine_landmarks(pixels: np.ndarray, face: Face) -> np.ndarray:
    """Average the landmarks from several looks, each aimed by those before it."""
    network = this_threads_network()
    part, into_part = geometry.face_region(pixels, face.landmarks)
    landmarks, seen = geometry.apply(into_part, face.landmarks), []
    for zoom, mirrored in _REFINING_LOOKS:
        transform, found = _look(network, part, landmarks, zoom, mirrored, close=True)
        if found:
            points = _points(found)
            seen.append(geometry.undo(transform, points[_MIRRORED_ORDER] if mirrored else points))
            landmarks = reduce(add, seen) / len(seen)
    return geometry.undo(into_part, landmarks)


def _searches(longer_side: int) -> Iterator[tuple[int, ...]]:
    """Yield the sizes at which to search: first for every usable face, then for smaller ones."""
    side = min(max(longer_side // 2, _COARSE_SIDE), _FINE_SIDE)
    yield (side,) if side <= 1.25 * _COARSE_SIDE else (_COARSE_SIDE, side)
    yield (_COARSE_SIDE // 2,)  # A tight crop, which shows only part of a face.
    while (side := 2 * side) <= min(2 * longer_side, _FINEST_SIDE):
        yield (side,)


def _propose(network: Network, pixels: np.ndarray, side: int) -> list[Face]:
    reduced, transform = geometry.resize(pixels, side / max(pixels.shape[:2]))
    padded = cv2.copyMakeBorder(reduced, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_CONSTANT)
    transform[:, 2] += _MARGIN
    return [_mapped_back(transform, _face(found)) for found in network(padded, False).tolist()]


def _confirm(network: Network, pixels: np.ndarray, rough: Face) -> Face | None:
    part, into_part = geometry.face_region(pixels, rough.landmarks)
    landmarks = geometry.apply(into_part, rough.landmarks)
    transform, found = _look(network, part, landmarks, _CONFIRMING_ZOOM, False, close=False)
    if not found or found[-1] < _CONFIRMING_SCORE:
        return None
    return _mapped_back(into_part, _mapped_back(transform, _face(found)))


def _look(
    network: Network,
    pixels: np.ndarray,
    landmarks: np.ndarray,
    zoom: float,
    mirrored: bool,
    close: bool,
) -> tuple[np.ndarray, list[float]]:
    """Detect again, on the face upright and at ``zoom`` times the canvas's scale.

    Gives the transform into that view, and the network's row for the face, empty if there is none.
    """
    expected, middle = _expected(zoom)
    transform = geometry.fit_similarity(landmarks, expected)
    if mirrored:
        transform[0] = (0, 0, _LOOK_SIDE - 1) - transform[0]
    rows = network(cv2.warpAffine(pixels, transform, (_LOOK_SIDE, _LOOK_SIDE)), close).tolist()
    distances = [dist((sum(row[4:14:2]) / 5, sum(row[5:14:2]) / 5), middle) for row in rows]
    if not distances or min(distances) > 40 * zoom:  # Further off is a neighbour.
        return transform, []
    return transform, rows[distances.index(min(distances))]


@cache
def _expected(zoom: float) -> tuple[np.ndarray, list[float]]:
    """Return where a look should show the landmarks, and their mean."""
    landmarks = (CANVAS_LANDMARKS - _LOOK_CENTRE) * zoom + (_LOOK_SIDE - 1) / 2
    return landmarks, landmarks.mean(axis=0).tolist()


def _points(row: list[float]) -> np.ndarray:
    return np.array(row[4:14]).reshape(5, 2)


def _face(row: list[float]) -> Face:
    left, top, width, height = row[:4]
    return Face((left, top, left + width, top + height), _points(row), row[-1])


def _mapped_back(transform: np.ndarray, face: Face) -> Face:
    """Map a face back through ``transform``. Its box keeps its centre and size."""
    left, top, right, bottom = face.box
    centre = (left + right) / 2, (top + bottom) / 2
    points = geometry.undo(transform, np.array([centre, *face.landmarks.tolist()]))
    zoom_x, zoom_y = (hypot(*row[:2]) for row in transform.tolist())
    (x, y), wide, high = points[0].tolist(), (right - left) / zoom_x, (bottom - top) / zoom_y
    return Face((x - wide / 2, y - high / 2, x + wide / 2, y + high / 2), points[1:], face.score)


def _suppress_overlaps(faces: list[Face]) -> list[Face]:
    """Keep the surest of faces that overlap: non-maximum suppression."""
    if len(faces) < 2:
        return faces
    boxes = [(x, y, right - x, bottom - y) for x, y, right, bottom in (face.box for face in faces)]
    kept = cv2.dnn.NMSBoxes(boxes, [face.score for face in faces], 0, 0.3)
    return [faces[index] for index in kept]
