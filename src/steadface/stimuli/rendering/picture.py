"""A rendered picture, with all that the renderer knows about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from steadface.base.errors import InputError
from steadface.samples.framing import as_stimulus, stimulus_canvas
from steadface.samples.marks import png_bytes
from steadface.stimuli.camera import degrade
from steadface.stimuli.camera.compositing import composite
from steadface.stimuli.rendering.view import View


@dataclass(frozen=True, eq=False, repr=False)
class Rendering:
    """A rendered picture, with its ground truth. Every model takes one, and a notebook shows it.

    Attributes
    ----------
    pixels
        uint8 of shape (size, size, 3), or (size, size) if ``grey``.
    canvas
        The same, aligned by the true landmarks, and turned by ``rotate`` about its centre.
    rgba
        The head alone, with alpha that is not premultiplied.
    landmarks
        x and y of the subject's right and left pupil, the nose's tip, and the right and left corner
        of the mouth. The first pixel's centre is (0, 0). Objects have none.
    mask
        Where the head covers at least half of a pixel.
    inner_face
        Where it fills a pixel inside the oval. An object is measured whole.
    depth
        float32 decimetres in front of the camera, and NaN outside ``mask``.
    """

    rgba: np.ndarray
    landmarks: np.ndarray
    _view: View
    # Few callers want these two, so they are drawn on demand.
    _draw_depth: Callable[[], np.ndarray]
    _draw_oval: Callable[[], np.ndarray]
    background: np.ndarray | None = field(default=None, kw_only=True)
    grey: bool = field(default=False, kw_only=True)

    @cached_property
    def pixels(self) -> np.ndarray:
        return self._marking(degraded(self.over(self.background, self.grey), self._view))

    @cached_property
    def canvas(self) -> np.ndarray:
        if not len(self.landmarks):
            raise InputError("an object has no landmarks to align it by; use its pixels")
        return stimulus_canvas(self.pixels, self.landmarks.round(2), self._view.rotate)

    @property
    def alpha(self) -> np.ndarray:
        """The share of each pixel that the head covers, as float32 in 0..1."""
        return self.rgba[..., 3] / np.float32(255)

    @property
    def mask(self) -> np.ndarray:
        return self.rgba[..., 3] >= 128

    @cached_property
    def inner_face(self) -> np.ndarray:
        filled = self.rgba[..., 3] == 255
        return filled & (self._draw_oval() == 1) if len(self.landmarks) else filled

    @cached_property
    def depth(self) -> np.ndarray:
        return np.where(self.mask, self._draw_depth(), np.float32("nan"))

    def through_oval(self) -> "Rendering":
        rgba = self.rgba.copy()
        rgba[..., 3] = np.rint(rgba[..., 3] * self._draw_oval())
        rgba[rgba[..., 3] == 0] = 0
        return replace(self, rgba=rgba)

    def repainted(self, rgba: np.ndarray) -> "Rendering":
        return self if rgba is self.rgba else replace(self, rgba=rgba)

    def over(self, background: np.ndarray | None = None, grey: bool = False) -> np.ndarray:
        """uint8 pixels of the head on a grey or RGB ``background`` of its size, or on black."""
        return composite(self.rgba, background, grey)

    def _marking(self, pixels: np.ndarray) -> np.ndarray:
        """Mark ``pixels``, which show it, so that they reach a model as they were made."""
        return as_stimulus(pixels, self.landmarks, self._view.rotate)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self._marking(np.array(self.pixels, dtype, copy=copy))

    def __repr__(self) -> str:
        return f"<Rendering of {len(self.rgba)}×{len(self.rgba)} pixels>"

    def _repr_png_(self) -> bytes:
        return png_bytes(self.pixels)


def degraded(pixels: np.ndarray, view: View, seed: Sequence[int] = ()) -> np.ndarray:
    """Apply the view's motion blur, darkness and JPEG, in a camera's order."""
    if view.motion or view.darkness:
        rng = np.random.default_rng([int(pixels.sum()), *seed])  # No two pictures share noise.
        pixels = degrade.motion_blur(pixels, view.motion, rng) if view.motion else pixels
        pixels = degrade.darken(pixels, view.darkness, rng) if view.darkness else pixels
    return degrade.jpeg(pixels, round(view.jpeg)) if view.jpeg < 100 else pixels
