"""What heads and other objects share: they draw themselves."""

from dataclasses import replace
from typing import Any

import numpy as np

from steadface.base.errors import InputError, check_choice, check_range
from steadface.samples.images import ImageLike, read_image
from steadface.stimuli.matching.statistics import LowLevelMatching
from steadface.stimuli.rendering.picture import Rendering
from steadface.stimuli.rendering.renderer import Drawable, render_head
from steadface.stimuli.rendering.view import CHOICES, LIMITS, SIZES, View


class Solid(Drawable):
    """A head or another 3D object."""

    skin_tone: float | None = None  # As painted: 0 is the lightest and 1 the darkest.

    def render(
        self,
        *,
        size: int = 200,
        background: int | ImageLike = 0,
        grey: bool = False,
        oval: bool = False,
        luminance: float | None = None,
        contrast: float | None = None,
        **view: Any,
    ) -> Rendering:
        """Draw one picture in memory.

        Parameters
        ----------
        size
            Width and height in pixels.
        background
            A grey level, or a picture of that size.
        grey
            Give grey pixels.
        oval
            Show only the inner face.
        luminance, contrast
            Give the inner face this mean and this deviation of grey levels.
        **view
            One value for any of ``yaw``, ``pitch``, ``roll``, ``x``, ``y``, ``scale``,
            ``light_azimuth``, ``light_elevation``, ``expression``, ``expression_strength``,
            ``gaze_yaw``, ``gaze_pitch``, ``rotate``, ``lamp``, ``wear``, ``wear_style``,
            ``motion``, ``darkness`` and ``jpeg``, as in :func:`steadface.render`.

        Returns
        -------
        Rendering
            A rendering, with its ``pixels``, ``landmarks``, ``depth`` and ``mask``. Every model
            takes one, and a notebook shows it.

        Examples
        --------
        >>> from steadface import Head
        >>> upright = Head(3).render(expression="smile", size=64, grey=True)
        >>> inverted = Head(3).render(expression="smile", size=64, grey=True, rotate=180)
        >>> bool((inverted.pixels == upright.pixels[::-1, ::-1]).all())
        True
        """
        for name, value in view.items():
            check_choice("a keyword of the view", name, vars(View()))
            if name in LIMITS:
                check_range(name, value, *LIMITS[name])
            if name in CHOICES:
                check_choice(name, value, CHOICES[name])
        check_range("size", size, *SIZES)
        matching, size = LowLevelMatching((), luminance, contrast), int(size)
        if isinstance(background, int | np.integer):
            check_range("background", int(background), 0, 255)
            behind = np.full((size, size), background, np.uint8)
        elif (behind := read_image(background)).shape[:2] != (size, size):
            height, width = behind.shape[:2]
            raise InputError(f"the background must be {size}×{size} pixels, not {width}×{height}")
        drawn = render_head(self, View(**view), size)
        drawn = drawn.through_oval() if oval else drawn
        (rgba,) = matching([(drawn.rgba, drawn.inner_face)])
        return replace(drawn, rgba=rgba, background=behind, grey=grey)

    def _repr_png_(self) -> bytes:
        return self.render(scale=1.4, background=128)._repr_png_()
