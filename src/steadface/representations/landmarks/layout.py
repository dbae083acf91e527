"""The 56 landmarks: their names, and where each lies on the base head.

Places are decimetres in the frame of ``stimuli.mesh``. Sides are the subject's. A landmark is a
point of the skin, so one that a turn hides lies behind the face, and not on its outline.
"""

import numpy as np

_MIDDLE = {
    "forehead": (7.85, 1.49),
    "glabella": (7.5, 1.53),
    "nose_root": (7.31, 1.505),
    "nose_bridge": (7.1, 1.58),
    "nose_tip": (6.91, 1.68),
    "nose_base": (6.8, 1.57),
    "upper_lip_top": (6.71, 1.59),
    "upper_lip_bottom": (6.635, 1.565),
    "lower_lip_top": (6.6, 1.55),
    "lower_lip_bottom": (6.5, 1.53),
    "chin": (6.32, 1.49),
    "chin_bottom": (6.18, 1.38),
}
_LEFT = {
    "eye_inner": (0.18, 7.275, 1.37),
    "eye_top": (0.31, 7.335, 1.41),
    "eye_outer": (0.44, 7.285, 1.33),
    "eye_bottom": (0.31, 7.24, 1.39),
    "brow_inner": (0.15, 7.46, 1.51),
    "brow_middle": (0.36, 7.49, 1.46),
    "brow_outer": (0.56, 7.45, 1.28),
    "nose_side": (0.12, 7.1, 1.45),
    "nose_wing": (0.175, 6.9, 1.48),
    "nostril": (0.1, 6.84, 1.52),
    "mouth_corner": (0.245, 6.618, 1.44),
    "upper_lip": (0.12, 6.7, 1.56),
    "lower_lip": (0.13, 6.53, 1.51),
    "upper_cheek": (0.42, 7.0, 1.36),
    "lower_cheek": (0.42, 6.7, 1.3),
    "forehead": (0.35, 7.83, 1.38),
    "upper_temple": (0.6, 7.75, 1.1),
    "temple": (0.69, 7.4, 0.95),
    "cheekbone": (0.68, 7.05, 0.9),
    "upper_jaw": (0.62, 6.7, 0.9),
    "jaw": (0.5, 6.43, 0.98),
    "lower_jaw": (0.28, 6.25, 1.25),
}

NAMES = (*_MIDDLE, *(f"{side}_{name}" for side in ("right", "left") for name in _LEFT))
PLACES = np.array(
    [(0, y, z) for y, z in _MIDDLE.values()]
    + [(side * x, y, z) for side in (-1, 1) for x, y, z in _LEFT.values()]
)
# Each landmark's counterpart in a mirror image.
MIRRORED = np.r_[: len(_MIDDLE), np.roll(np.arange(len(_MIDDLE), len(NAMES)), len(_LEFT))]
