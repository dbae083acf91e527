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
TRACKING_VERSION = 2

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
class Sighting:
    frame: int
    face: Face
    canvas: np.ndarray
    thumbnail: np.ndarray


def sight_faces(frame: int, pixels: np.ndarray) -> list[Sighting]:
    sightings = []
    for face in detect_faces(pixels, searches=1):
        canvas = warp_to_canvas(pixels, refine_landmarks(pixels, face))
        thumbnail = cv2.resize(canvas[_HEAD], (48, 60), interpolation=cv2.INTER_AREA)
        sightings.append(Sighting(frame, face, canvas, thumbnail))
    return sightings


def link_sightings(frames: Iterable[list[Sighting]]) -> Iterator[Track]:
    """Yield each track as it ends, given the faces of one frame after another."""
    active: list[_Trail] = []
    for sightings in frames:
        near = np.array([[trail.is_near(seen) for trail in active] for seen in sightings], bool)
        following = []
        for seen, candidates in zip(sightings, near, strict=True):
            alone = candidates.sum() == 1 and near[:, candidates].sum() == 1
            trail = active[candidates.argmax()] if alone else None
            following.append(trail if trail and trail.extend(seen) else _Trail(seen))
        yield from _finish(trail for trail in active if trail not in following)
        active = following
    yield from _finish(active)


class _Trail:
    """A track in the making."""

    def __init__(self, first: Sighting) -> None:
        self.views = [first]
        self._gists = [_gist(first)]
        self._last = first
        self._recolourings: deque[float] = deque(maxlen=3)

    def is_near(self, seen: Sighting) -> bool:
        before, now = self._last.face, seen.face
        shift = np.linalg.norm(now.centre - before.centre)
        return bool(shift < 0.6 * before.size and before.size / 1.5 < now.size < before.size * 1.5)

    def extend(self, seen: Sighting) -> bool:
        """Take the sighting, unless it follows a cut."""
        recolouring = _colour_change(self._last.canvas, seen.canvas)
        sudden = max(_SUDDEN_COLOUR_CHANGE, _SUDDEN_RATIO * max(self._recolourings, default=1))
        change = _unexplained_change(self._last.thumbnail, seen.thumbnail)
        if change > _CUT_CHANGE or recolouring > sudden:
            return False
        self._last = seen
        self._recolourings.append(recolouring)
        gist = _gist(seen)
        if np.linalg.norm(np.array(self._gists) - gist, axis=1).min() >= _DUPLICATE_DISTANCE:
            self.views.append(seen)
            self._gists.append(gist)
        if len(self.views) > MOST_VIEWS:  # Drop the view that is most like a later one.
            gists = np.array(self._gists)
            redundant = np.triu(np.einsum("id,jd->ij", gists, gists), 1).max(axis=1).argmax()
            del self.views[redundant], self._gists[redundant]
        return True


def _finish(trails: Iterable[_Trail]) -> Iterator[Track]:
    for views in (trail.views for trail in trails if len(trail.views) >= LEAST_VIEWS):
        yield Track(np.stack([view.canvas for view in views]), [view.frame for view in views])


def _gist(seen: Sighting) -> np.ndarray:
    gist = cv2.resize(seen.thumbnail, (16, 20), interpolation=cv2.INTER_AREA).ravel().astype(float)
    gist -= gist.mean()
    return gist / max(float(np.linalg.norm(gist)), 1)


def _colour_change(before: np.ndarray, after: np.ndarray) -> float:
    """The Hellinger distance between the heads' colour histograms."""
    first, second = (
        cv2.calcHist([canvas[_HEAD]], [0, 1, 2], None, [16] * 3, [0, 256] * 3)
        for canvas in (before, after)
    )
    return cv2.compareHist(first, second, cv2.HISTCMP_HELLINGER)


def _unexplained_change(before: np.ndarray, after: np.ndarray) -> float:
    """The mean difference, against the contrast, once optical flow has undone the movement."""
    first, second = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (before, after))
    matcher = cv2.FarnebackOpticalFlow.create(numLevels=2, numIters=3)
    flow = matcher.calc(first, second, np.zeros((*first.shape, 2), np.float32))
    rows, columns = np.indices(first.shape, np.float32)
    x, y = columns + flow[..., 0], rows + flow[..., 1]
    moved_back = cv2.remap(after, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return float(cv2.absdiff(moved_back, before).mean() / max(before.std(), 1))
