"""From a picture to the 250×250 canvas on which every face has the same place, size and tilt."""

from math import ceil, log2

import cv2
import msgspec
import numpy as np

from steadface.base.errors import InputError
from steadface.samples import geometry, surround
from steadface.samples.crops import CANVAS_SIZE
from steadface.samples.detector import Face, detect_faces, refine_landmarks
from steadface.samples.geometry import CANVAS_LANDMARKS
from steadface.samples.marks import Cover, Mark, marked

# Part of every cache key. Raise it whenever a change in this package would change a canvas.
ALIGNMENT_VERSION = 2

# The detector also finds faces that lie on their side or upside down, but is less sure of them.
# For each number of quarter turns, the upright score below which they are tried.
_DOUBTS = {2: 0.915, 1: 0.89, 3: 0.89}
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_SCORE_TO_RETRY_FOR, _SCORE_TO_OVERRULE, _LEAD_TO_OVERRULE = 0.8, 0.88, 0.015
_QUICK_SEARCHES = 2
_CLEAR_FACE = 64  # Its width in pixels.
_MOST_FLOATS = 1 << 20 if cv2.getVersionMajor() >= 5 else 0  # Version 4 rounds bytes otherwise.
_LEAST_COVERED = surround.LEAST_COVER * CANVAS_SIZE**2
_NARROWEST_RANGE = 64  # Of grey levels. Below it, a picture was badly exposed or badly scaled.

Pick = str | int  # "largest", "central", or a face's number from the left, starting at 1.


class FoundFace(msgspec.Struct, frozen=True):
    """The face that was used, in pixels of the picture as its orientation tag shows it."""

    landmarks: list[tuple[float, float]]
    box: tuple[float, float, float, float]
    faces_found: int
    number: int  # From the left, starting at 1.


def find_face(pixels: np.ndarray, pick: Pick = "largest") -> FoundFace | None:
    """Find one face in 8-bit grey or RGB pixels, whichever way up they are, or return None."""
    turns, faces = _faces_of_large_portrait(pixels) or _upright_faces(pixels)
    if not faces:
        pixels = cv2.LUT(pixels, (255 * np.linspace(0, 1, 256) ** 0.5).astype(np.uint8))
        lifted = detect_faces(pixels, _QUICK_SEARCHES)  # It may be in the shade of a bright scene.
        faces = [face for face in lifted if face.score > _SCORE_TO_RETRY_FOR]
    if not faces:
        return None
    upright = _turned(pixels, turns)
    index = _choose(faces, pick, upright)
    points = np.vstack(
        [refine_landmarks(upright, faces[index]), np.reshape(faces[index].box, (2, 2))]
    )
    height, width = upright.shape[:2]
    for _ in range(turns):  # Back, a quarter turn at a time.
        points, height, width = (height - 1, 0) + points[:, ::-1] * (-1, 1), width, height
    left, top, right, bottom = np.sort(points[5:], axis=0).ravel().tolist()
    landmarks = [(x, y) for x, y in points[:5].tolist()]
    return FoundFace(landmarks, (left, top, right, bottom), len(faces), index + 1)


def stretch_contrast(pixels: np.ndarray) -> np.ndarray:
    """Stretch a picture to the full range, if it spans only a few grey levels."""
    step = max(min(pixels.shape[:2]) // 48, 1)
    sample = pixels[::step].take(range(0, pixels.shape[1], step), axis=1).ravel()
    ranks = sample.size // 500, sample.size - 1 - sample.size // 500
    low, high = np.bincount(sample).cumsum().searchsorted(ranks, "right").tolist()
    if not 0 < high - low < _NARROWEST_RANGE:
        return pixels
    gain = 255 / (high - low)
    stretched = cv2.LUT(pixels, np.interp(np.arange(256), (low, high), (0, 255)).astype(np.uint8))
    # Flat steps would make strangers alike, as black does, and so would strong noise.
    rng = np.random.default_rng(_seed(pixels))
    noise = 0.3 * gain * (rng.random(pixels.shape[:2], np.float32) - 0.5)
    dithered = (stretched.T + noise.T).T.clip(0, 255).astype(np.uint8, order="C")
    return cv2.GaussianBlur(dithered, (0, 0), 1)


def parse_pick(typed: str | int) -> Pick:
    """Parse a user's choice of face."""
    text = str(typed).strip().lower()
    if text in ("largest", "central"):
        return text
    if text.isdecimal() and len(text) < 9 and int(text) > 0:
        return int(text)
    raise InputError(f"face must be largest, central or a number from 1 at the left, not {typed!r}")


def warp_to_canvas(pixels: np.ndarray, landmarks: np.ndarray, *, fill: bool = False) -> np.ndarray:
    """Warp a picture so that these five landmarks come nearest to their places on the canvas.

    What the picture lacks is black. With ``fill`` it is filled in, if that is much of the canvas,
    and the canvas is marked with its cover.
    """
    pixels = surround.filled_in(pixels) if fill else pixels
    part, into_part = geometry.face_region(pixels, landmarks)
    transform = geometry.fit_similarity(geometry.apply(into_part, landmarks), CANVAS_LANDMARKS)
    cover = cover_of_picture(pixels, landmarks) if fill else None
    if cover and np.count_nonzero(covered := surround.inside(cover)) < _LEAST_COVERED:
        cover = msgspec.structs.replace(cover, seed=_seed(pixels))
        stretched = warp(part, transform, cv2.BORDER_REPLICATE)
        canvas = marked(surround.fill_surround(stretched, covered, cover.seed), Mark(cover=cover))
    else:
        canvas = warp(part, transform, cv2.BORDER_CONSTANT)
    # The picture may be a canvas itself, with a surround of its own.
    return surround.carry_cover(
        pixels, canvas, geometry.fit_similarity(landmarks, CANVAS_LANDMARKS)
    )


def cover_of_picture(pixels: np.ndarray, landmarks: np.ndarray) -> Cover:
    """Find the part of the canvas that a picture really covers."""
    right, bottom = pixels.shape[1] - 1, pixels.shape[0] - 1
    picture = Cover([(0, 0), (right, 0), (right, bottom), (0, bottom)], seed=0, filled=True)
    return surround.moved(picture, geometry.fit_similarity(landmarks, CANVAS_LANDMARKS))


def warp(pixels: np.ndarray, transform: np.ndarray, border: int) -> np.ndarray:
    """Warp onto the canvas. Floats give the same pixels sooner, unless the picture is large."""
    size = CANVAS_SIZE, CANVAS_SIZE
    if pixels.size >= _MOST_FLOATS:
        return cv2.warpAffine(pixels, transform, size, None, cv2.INTER_CUBIC, border)
    floats = pixels.astype(np.float32)
    warped = cv2.warpAffine(floats, transform, size, None, cv2.INTER_CUBIC, border)
    return cv2.convertScaleAbs(cv2.threshold(warped, 0, 0, cv2.THRESH_TOZERO, warped)[1])


def _faces_of_large_portrait(pixels: np.ndarray) -> tuple[int, list[Face]] | None:
    """As :func:`_upright_faces`, from a reduced copy of a large picture, if that is enough.

    It is if the copy shows a face well. Any face that it hides is under a third as wide.
    """
    halvings = ceil(log2(max(pixels.shape[:2]) / geometry.LARGE_SIDE))
    if halvings < 1 or min(pixels.shape[:2]) >> halvings < _CLEAR_FACE:
        return None
    turns, faces = _upright_faces(geometry.halved(pixels, halvings), _QUICK_SEARCHES)
    if all(face.size < _CLEAR_FACE for face in faces):
        return None
    return turns, [face.enlarged(2**halvings) for face in faces]


def _upright_faces(pixels: np.ndarray, searches: int | None = None) -> tuple[int, list[Face]]:
    """Return the anticlockwise quarter turns that set a picture upright, and its faces then."""
    best = 0, detect_faces(pixels, searches)
    as_it_is = max((face.score for face in best[1]), default=0)
    to_beat = (
        max(as_it_is + _LEAD_TO_OVERRULE, _SCORE_TO_OVERRULE) if as_it_is else _SCORE_TO_RETRY_FOR
    )
    for turns, doubt in _DOUBTS.items():
        faces = detect_faces(_turned(pixels, turns), _QUICK_SEARCHES) if as_it_is < doubt else []
        if (score := max((face.score for face in faces), default=0)) > to_beat:
            best, to_beat = (turns, faces), score
    return best


def _seed(pixels: np.ndarray) -> int:
    """Derive a seed that is the same for a picture in any format, and whichever way up."""
    return int(cv2.sumElems(pixels)[0])


def _turned(pixels: np.ndarray, turns: int) -> np.ndarray:
    return cv2.rotate(pixels, _ROTATIONS[turns]) if turns else np.ascontiguousarray(pixels)


def _choose(faces: list[Face], pick: Pick, pixels: np.ndarray) -> int:
    if pick == "largest":
        return int(np.argmax([face.size for face in faces]))
    if pick == "central":
        middle = np.array(pixels.shape[1::-1]) / 2
        return int(np.argmin([np.linalg.norm(face.centre - middle) for face in faces]))
    if isinstance(pick, int) and 1 <= pick <= len(faces):
        return pick - 1
    raise InputError(f"there is no face {pick}: {len(faces)} found, numbered from 1 at the left")
