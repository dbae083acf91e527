"""From a picture to the 250×250 canvas on which every face has the same place, size and tilt."""

import cv2
import msgspec
import numpy as np

from steadface.base.errors import InputError
from steadface.samples import geometry
from steadface.samples.crops import CANVAS_SIZE
from steadface.samples.detector import Face, detect_faces, refine_landmarks
from steadface.samples.geometry import CANVAS_LANDMARKS

# Part of every cache key. Raise it whenever a change in this package would change a canvas.
ALIGNMENT_VERSION = 1

Pick = str | int  # "largest", "central", or a face's number from the left, starting at 1.


class FoundFace(msgspec.Struct, frozen=True):
    """The face that was used, in pixels of the upright picture."""

    landmarks: list[tuple[float, float]]
    box: tuple[float, float, float, float]
    faces_found: int
    number: int  # From the left, starting at 1.


def find_face(pixels: np.ndarray, pick: Pick = "largest") -> FoundFace | None:
    """One face of 8-bit grey or RGB pixels. None if they show no face."""
    faces = detect_faces(pixels)
    if not faces:
        return None
    index = _choose(faces, pick, pixels)
    landmarks = [(x, y) for x, y in refine_landmarks(pixels, faces[index]).tolist()]
    return FoundFace(landmarks, faces[index].box, len(faces), index + 1)


def parse_pick(typed: str | int) -> Pick:
    """A user's choice of face."""
    text = str(typed).strip().lower()
    if text in ("largest", "central"):
        return text
    if text.isdecimal() and len(text) < 9 and int(text) > 0:
        return int(text)
    raise InputError(f"face must be largest, central or a number from 1 at the left, not {typed!r}")


def warp_to_canvas(pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The canvas of the face with these five landmarks. What the picture lacks is black."""
    part, into_part = geometry.surroundings(pixels, landmarks)
    transform = geometry.fit_similarity(geometry.apply(into_part, landmarks), CANVAS_LANDMARKS)
    return cv2.warpAffine(part, transform, (CANVAS_SIZE, CANVAS_SIZE), flags=cv2.INTER_CUBIC)


def _choose(faces: list[Face], pick: Pick, pixels: np.ndarray) -> int:
    if pick == "largest":
        return int(np.argmax([face.size for face in faces]))
    if pick == "central":
        middle = np.array(pixels.shape[1::-1]) / 2
        return int(np.argmin([np.linalg.norm(face.centre - middle) for face in faces]))
    if isinstance(pick, int) and 1 <= pick <= len(faces):
        return pick - 1
    raise InputError(f"there is no face {pick}: {len(faces)} found, numbered from 1 at the left")
