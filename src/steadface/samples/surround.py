"""What a canvas shows where its picture ends.

Left black, that part would be the same in all tight portraits, and make strangers look alike. So
the picture's edge is carried on, which keeps the shade of the hair, under clouds of noise that are
each picture's own.
"""

import cv2
import numpy as np

from steadface.samples.crops import CANVAS_SIZE

# The amounts were chosen on LFW View 1's training pictures, cut tight.
LEAST_COVER = 0.85  # Of the canvas. Most of LFW has that, and so its calibrations allow for it.
_BLUR, _BLUR_FADE = 4, 4  # In pixels: its deviation, and how far out it sets in.
_CLOUD_CONTRAST, _CLOUD_FADE = 30, 25
_CLOUD_OCTAVES = {3: 1, 6: 1, 12: 0.8, 24: 0.5, 48: 0.25, 96: 0.1}  # Knots a side, and weights.


def fill_surround(stretched: np.ndarray, covered: np.ndarray, seed: int) -> np.ndarray:
    """``stretched`` is a canvas whose picture's edge repeats outside the mask ``covered``."""
    rng = np.random.default_rng(seed)
    size = CANVAS_SIZE, CANVAS_SIZE
    clouds = sum(
        weight * cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)
        for knots, weight in _CLOUD_OCTAVES.items()
        for noise in [rng.standard_normal((knots, knots), np.float32)]
    )
    outside = cv2.distanceTransform((~covered).astype(np.uint8), cv2.DIST_L2, 3)
    blurring = np.minimum(outside / _BLUR_FADE, 1)[..., None]
    clouding = np.minimum(outside / _CLOUD_FADE, 1) * _CLOUD_CONTRAST * clouds
    sharp = np.atleast_3d(stretched).astype(np.float32)
    blurred = np.atleast_3d(cv2.GaussianBlur(stretched, (0, 0), _BLUR))
    filled = sharp + blurring * (blurred - sharp) + clouding[..., None]
    return np.rint(filled).clip(0, 255).astype(np.uint8).reshape(stretched.shape)
