"""Our strongest hand-built features: several descriptors, each at its own scale and place.

After Chen, Cao, Wen & Sun, "Blessing of dimensionality" (CVPR 2013). The left half of the face and
the mirrored right half are described alike and mixed. That halves the length, and cancels to first
order what a turn of the head or a light from one side adds to one half and takes from the other.

The sizes and weights were chosen on LFW View 1.
"""

from typing import ClassVar, Literal

import numpy as np

from steadface.representations.base import Representation
from steadface.samples import crops
from steadface.samples.images import ImageLike, read_image, to_grey

# A half face runs from beyond the ear to the canvas's midline, and then on for a margin.
_TOP, _HEIGHT = 40, 160
_MIDLINE, _WIDTH, _MARGIN = 126, 64, 16


class Multiscale(Representation):
    """Descriptors at several scales, at fixed places of an aligned face's canvas."""

    _kind = "multiscale"
    _training_data: ClassVar[Literal["none", "unlabelled"]] = "none"

    size = (250, 250)
    aligned = True

    def _encode(self, image: ImageLike) -> np.ndarray:
        # Here, so that a command whose vectors are all cached never waits for Numba.
        from steadface.representations.descriptors.half_face import describe_half

        rows = self._canvas(image)[_TOP : _TOP + _HEIGHT]
        left = rows[:, _MIDLINE - _WIDTH : _MIDLINE + _MARGIN]
        right = rows[:, _MIDLINE - _MARGIN : _MIDLINE + _WIDTH]
        return (describe_half(left.copy()) + describe_half(right[:, ::-1].copy())) / 2

    def _canvas(self, image: ImageLike) -> np.ndarray:
        pixels = image if isinstance(image, np.ndarray) else read_image(image)
        if self.crop is None and not crops.is_surely_canvas(pixels, if_canvas="whole"):
            pixels = crops.onto_canvas(to_grey(read_image(pixels)))
        return self._grey_input(pixels)


class MultiscaleV2(Multiscale):
    """Descriptors at several scales, anchored to dense landmarks, with the pose undone."""

    _kind = "multiscale-v2"
    _training_data = "unlabelled"

    def _encode(self, image: ImageLike) -> np.ndarray:
        from steadface.representations.landmarks.cascade import shipped_cascade

        grey = np.rint(255 * self._canvas(image)).astype(np.uint8)
        return self._at_landmarks(grey, shipped_cascade().find(grey))

    def _at_landmarks(self, grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        from steadface.representations.descriptors.anchored import describe_face

        return describe_face(grey, landmarks)


class MultiscaleV3(MultiscaleV2):
    """The values of ``multiscale-v2``, and then an HT model's, of the face in the mean shape."""

    _kind = "multiscale-v3"

    def _at_landmarks(self, grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        from steadface.representations.descriptors.cortical import describe_frontal

        parts = super()._at_landmarks(grey, landmarks), describe_frontal(grey, landmarks)
        return np.concatenate(parts)
