"""What ``multiscale-v3`` adds: an HT model's view of the face, once it has the mean shape.

``tools/screen_for_book.py`` found the model. The window and the weight were chosen on the training
people of LFW View 1.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from steadface.representations.cortex.ht.spec import output_shape, read_spec, receptive_field
from steadface.representations.cortex.ht.tuned.network import TunedNetwork
from steadface.representations.descriptors.anchored import left_share
from steadface.representations.landmarks import warp

SPEC = read_spec(Path(__file__).with_name("cortical.json"))

_WINDOW = warp.Window(144, 144, top=52)
_STIFFNESS = 1000.0
_WEIGHT = 5  # It gives these values half of the variance that those of multiscale-v2 have.


def describe_frontal(grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Mix the maps of the face and its mirror image, by how much of each place the camera sees."""
    face = frontal_square(grey, landmarks) / np.float32(255)
    maps = np.empty((2, *output_shape(SPEC)), np.float32)
    _network()([face, face[:, ::-1]], maps)
    shares = left_share(warp.sources(landmarks, _STIFFNESS, _WINDOW)).astype(np.float32)
    share = cv2.remap(shares, _centres(len(shares)), None, cv2.INTER_LINEAR)[..., None]  # type: ignore[call-overload]
    return _WEIGHT * (share * maps[0] + (1 - share) * maps[1]).ravel()


def frontal_square(grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The HT model's input, from a uint8 canvas."""
    face = warp.warp(grey, warp.sources(landmarks, _STIFFNESS, _WINDOW))
    return cv2.resize(face, (SPEC.input_size, SPEC.input_size), interpolation=cv2.INTER_AREA)


@cache
def _network() -> TunedNetwork:
    return TunedNetwork(SPEC)


@cache
def _centres(side: int) -> np.ndarray:
    """Where each place of the map looks, on a grid of this ``side`` over the input."""
    stride = np.prod([layer.pool.stride for layer in SPEC.layers])
    pixels = receptive_field(SPEC) / 2 + stride * np.arange(output_shape(SPEC)[0])
    along = pixels * side / SPEC.input_size - 0.5
    return np.dstack(np.meshgrid(along, along)).astype(np.float32)
