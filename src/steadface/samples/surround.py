"""What a canvas shows where its picture ends.

To hand-built features, a black surround is the same in all tight portraits, and makes strangers
look alike. So they see the picture's edge carried on, which keeps the shade of the hair, under
clouds of noise that are each picture's own. Trained networks see black, as in their training, and
so do people. A canvas's mark says where its picture ends, so either form gives the other.
"""

import cv2
import numpy as np
from msgspec.structs import replace

from steadface.samples import geometry
from steadface.samples.crops import CANVAS_SIZE
from steadface.samples.marks import Cover, Mark, mark_of, marked

# The amounts were chosen on LFW View 1's training pictures, cut tight.
LEAST_COVER = 0.85  # Of the canvas. Most of LFW has that, and so its calibrations allow for it.
_BLUR, _BLUR_FADE = 4, 4  # In pixels: its deviation, and how far out it sets in.
_CLOUD_CONTRAST, _CLOUD_FADE = 30, 25
_CLOUD_OCTAVES = {3: 1, 6: 1, 12: 0.8, 24: 0.5, 48: 0.25, 96: 0.1}  # Knots a side, and weights.

_SIZE = CANVAS_SIZE, CANVAS_SIZE


def on_black(pixels: np.ndarray) -> np.ndarray:
    """Return a canvas with its noisy surround blacked out. Any other picture stays as it is."""
    if (cover := cover_of(pixels)) is None or not cover.filled:
        return pixels
    black = cv2.copyTo(pixels, inside(cover).view(np.uint8))
    return with_cover(black, replace(cover, filled=False), pixels)


def filled_in(pixels: np.ndarray) -> np.ndarray:
    """Undo :func:`on_black`, unless the canvas has been edited since."""
    if (cover := cover_of(pixels)) is None or cover.filled:
        return pixels
    covered = inside(cover)
    if not covered.any() or pixels[~covered].any():
        return pixels
    _, nearest = cv2.distanceTransformWithLabels(
        (~covered).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    filled = fill_surround(pixels[covered][nearest - 1], covered, cover.seed)
    return with_cover(filled, replace(cover, filled=True), pixels)


def carry_cover(
    canvas: np.ndarray, changed: np.ndarray, transform: np.ndarray | None = None
) -> np.ndarray:
    """Mark a changed copy of a filled canvas, so that networks see it on black too.

    ``transform`` is the 2×3 matrix by which the copy has moved, if it has.
    """
    if (cover := cover_of(canvas)) is None or not cover.filled:
        return changed
    return with_cover(changed, cover if transform is None else moved(cover, transform), canvas)


def moved(cover: Cover, transform: np.ndarray) -> Cover:
    corners = np.rint(geometry.apply(transform, np.array(cover.corners))).astype(np.int32)
    return replace(cover, corners=[(x, y) for x, y in corners.tolist()])


def cover_of(pixels: np.ndarray) -> Cover | None:
    """Return the cover in a canvas's mark. It no longer holds once the canvas is resized."""
    mark = mark_of(pixels)
    return mark.cover if mark and pixels.shape[:2] == _SIZE else None


def with_cover(canvas: np.ndarray, cover: Cover, source: np.ndarray) -> np.ndarray:
    """Mark ``canvas`` with its cover, and with all else that the mark of ``source`` says."""
    return marked(canvas, replace(mark_of(source) or Mark(), cover=cover))


def inside(cover: Cover) -> np.ndarray:
    """Return the mask of the canvas's pixels that lie inside the photograph."""
    mask = np.zeros(_SIZE, np.uint8)
    return cv2.fillConvexPoly(mask, np.array(cover.corners, np.int32), (1,)).view(bool)


def fill_surround(stretched: np.ndarray, covered: np.ndarray, seed: int) -> np.ndarray:
    """Blur and cloud a canvas whose picture's edge repeats outside the mask ``covered``."""
    rng = np.random.default_rng(seed)
    clouds = sum(
        weight * cv2.resize(noise, _SIZE, interpolation=cv2.INTER_CUBIC)
        for knots, weight in _CLOUD_OCTAVES.items()
        for noise in [rng.standard_normal((knots, knots), np.float32)]
    )
    outside = cv2.distanceTransform((~covered).astype(np.uint8), cv2.DIST_L2, 3)
    blurring = np.minimum(outside / _BLUR_FADE, 1)
    clouding = np.minimum(outside / _CLOUD_FADE, 1) * _CLOUD_CONTRAST * clouds
    blurred = cv2.GaussianBlur(stretched, (0, 0), _BLUR)
    channels = (
        sharp + blurring * (soft - sharp) + clouding
        for sharp, soft in zip(
            cv2.split(stretched.astype(np.float32)), cv2.split(blurred), strict=True
        )
    )
    return cv2.merge([np.rint(one).clip(0, 255).astype(np.uint8) for one in channels])
