"""Following faces from frame to frame.

A track must hold one person, whereas a person may have several tracks. So any doubt ends a track:
a frame without the face, a neighbour too close to tell apart, or a change that is no movement.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from steadface.samples.align import warp_to_canvas
from steadface.samples.detector import Face, detect_faces, refine_landmarks

# Part of the cache key. Raise it whenever a change would change a track.
TRACKING_VERSION = 3

LEAST_VIEWS, MOST_VIEWS = 3, 50
_HEAD = np.s_[45:205, 61:189]  # On the canvas.
_DUPLICATE_DISTANCE = 0.15
# What movement leaves unexplained: up to 0.3 as a head turns fast, and from 0.5 between people.
_CUT_CHANGE = 0.4
# Look-alikes in one pose differ less, but their colours mostly change more than they just did.
_SUDDEN_COLOUR_CHANGE, _SUDDEN_RATIO = 0.11, 1.5


@dataclass(frozen=True)
class Track:
    """Distinct views of one face: RGB canvases, and the number of the frame of each."""

    canvases: np.ndarray
    frames: list[int]


@dataclass(frozen=True)
class Detection:
    frame: int
    face: Face
    canvas: np.ndarray
    thumbnail: np.ndarray


def detect_in_frame(frame: int, pixels: np.ndarray) -> list[Detection]:
    detections = []
    for face in detect_faces(pixels, searches=1):
        canvas = warp_to_canvas(pixels, refine_landmarks(pixels, face))
        thumbnail = cv2.resize(canvas[_HEAD], (48, 60), interpolation=cv2.INTER_AREA)
        detections.append(Detection(frame, face, canvas, thumbnail))
    return detections


def link_detections(frames: Iterable[list[Detection]]) -> Iterator[Track]:
    """Yield each track as it ends, given the faces of one frame after another."""
    active: list[_Tracklet] = []
    for detections in frames:
        near = np.array(
            [[tracklet.is_near(seen) for tracklet in active] for seen in detections], bool
        )
        following = []
        for seen, candidates in zip(detections, near, strict=True):
            alone = candidates.sum() == 1 and near[:, candidates].sum() == 1
            tracklet = active[candidates.argmax()] if alone else None
            following.append(tracklet if tracklet and tracklet.extend(seen) else _Tracklet(seen))
        yield from _finish(tracklet for tracklet in active if tracklet not in following)
        active = following
    yield from _finish(active)


class _Tracklet:
    """A track in the making."""

    def __init__(self, first: Detection) -> None:
        self.views = [first]
        self._appearances = [_appearance(first)]
        self._last = first
        self._recolourings: deque[float] = deque(maxlen=3)

    def is_near(self, seen: Detection) -> bool:
        before, now = self._last.face, seen.face
        shift = np.linalg.norm(now.centre - before.centre)
        return bool(shift < 0.6 * before.size and before.size / 1.5 < now.size < before.size * 1.5)

    def extend(self, seen: Detection) -> bool:
        """Take the detection, unless it follows a cut."""
        recolouring = colour_distance(self._last.canvas[_HEAD], seen.canvas[_HEAD], bins=16)
        sudden = max(_SUDDEN_COLOUR_CHANGE, _SUDDEN_RATIO * max(self._recolourings, default=1))
        change = _unexplained_change(self._last.thumbnail, seen.thumbnail)
        if change > _CUT_CHANGE or recolouring > sudden:
            return False
        self._last = seen
        self._recolourings.append(recolouring)
        appearance = _appearance(seen)
        if (
            np.linalg.norm(np.array(self._appearances) - appearance, axis=1).min()
            >= _DUPLICATE_DISTANCE
        ):
            self.views.append(seen)
            self._appearances.append(appearance)
        if len(self.views) > MOST_VIEWS:  # Drop the view that is most like a later one.
            appearances = np.array(self._appearances)
            redundant = (
                np.triu(np.einsum("id,jd->ij", appearances, appearances), 1).max(axis=1).argmax()
            )
            del self.views[redundant], self._appearances[redundant]
        return True


def _finish(tracklets: Iterable[_Tracklet]) -> Iterator[Track]:
    for views in (tracklet.views for tracklet in tracklets if len(tracklet.views) >= LEAST_VIEWS):
        yield Track(np.stack([view.canvas for view in views]), [view.frame for view in views])


def _appearance(seen: Detection) -> np.ndarray:
    appearance = (
        cv2.resize(seen.thumbnail, (16, 20), interpolation=cv2.INTER_AREA).ravel().astype(float)
    )
    appearance -= appearance.mean()
    return appearance / max(float(np.linalg.norm(appearance)), 1)


def colour_distance(before: np.ndarray, after: np.ndarray, bins: int) -> float:
    """Measure the Hellinger distance between two pictures' histograms, of ``bins`` a channel."""
    first, second = (
        cv2.calcHist([picture], [0, 1, 2], None, [bins] * 3, [0, 256] * 3)
        for picture in (before, after)
    )
    return cv2.compareHist(first, second, cv2.HISTCMP_HELLINGER)


def _unexplained_change(before: np.ndarray, after: np.ndarray) -> float:
    """Measure the difference, against the contrast, once optical flow has undone the motion."""
    first, second = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (before, after))
    matcher = cv2.FarnebackOpticalFlow.create(numLevels=2, numIters=3)
    flow = matcher.calc(first, second, np.zeros((*first.shape, 2), np.float32))
    rows, columns = np.indices(first.shape, np.float32)
    x, y = columns + flow[..., 0], rows + flow[..., 1]
    moved_back = cv2.remap(after, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return float(cv2.absdiff(moved_back, before).mean() / max(before.std(), 1))
