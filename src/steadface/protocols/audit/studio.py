"""The audit's heads, and pictures of them with what only the renderer knows."""

from functools import cached_property, lru_cache

import numpy as np

from steadface.base.digests import digest
from steadface.base.runtime import parallel_map
from steadface.samples.images import to_grey
from steadface.samples.samples import Sample
from steadface.stimuli.heads import make_head
from steadface.stimuli.renderer import Rendering, render_head
from steadface.stimuli.view import View

ALIGNMENTS = ("none", "truth", "detect")


def sample_of(rendering: Rendering, pixels: np.ndarray) -> Sample:
    """``pixels`` show ``rendering``. The column ``brightness`` is the head's mean grey."""
    inside = rendering.rgba[..., 3] == 255  # Pixels on the rim would blend the background in.
    brightness = float(to_grey(pixels)[inside].mean())
    return Sample(pixels, columns={"brightness": brightness}, landmarks=rendering.landmarks)


class Studio:
    """The first ``count`` heads. No seed changes them, so that any two audits can be compared."""

    def __init__(self, count: int, albedo: str, size: int) -> None:
        self.size = size
        self.heads = list(parallel_map(lambda number: make_head(number, albedo), range(count)))
        # Many conditions show the same frontal view.
        self.render = lru_cache(maxsize=2 * count)(self._render)

    @cached_property
    def portraits(self) -> list[np.ndarray]:
        """Each head close up, on grey."""
        size, view = 128, View(scale=1.45)
        backdrop = np.full((size, size), 150, np.uint8)
        renderings = parallel_map(lambda head: render_head(head, view, size), self.heads)
        return [rendering.over(backdrop) for rendering in renderings]

    @cached_property
    def checksum(self) -> str:
        return digest(self.size, *self.portraits)

    def _render(self, head: int, view: View) -> Rendering:
        return render_head(self.heads[head], view, self.size)
