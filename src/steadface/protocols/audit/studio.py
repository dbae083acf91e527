"""The audit's heads, and pictures of them with what only the renderer knows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from steadface.base.digests import digest
from steadface.base.runtime import parallel_map
from steadface.samples.align import align_face, warp_to_canvas
from steadface.samples.images import to_grey
from steadface.stimuli.heads import make_head
from steadface.stimuli.renderer import Rendering, render_head
from steadface.stimuli.view import View

ALIGNMENTS = ("none", "truth", "detect")


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray
    landmarks: np.ndarray
    brightness: float  # The mean grey of the head alone.

    @classmethod
    def of(cls, rendering: Rendering, pixels: np.ndarray) -> "Picture":
        # Pixels on the rim would blend the background in.
        inside = rendering.rgba[..., 3] == 255
        return cls(pixels, rendering.landmarks, float(to_grey(pixels)[inside].mean()))

    def seen(self, align: str) -> np.ndarray | None:
        """What a model is shown. None if the detector misses the face."""
        if align == "detect":
            found = align_face(self.pixels)
            return found.canvas if found else None
        return warp_to_canvas(self.pixels, self.landmarks) if align == "truth" else self.pixels


class Pictures:
    """The pictures of one condition, aligned once for all the models that want them so."""

    def __init__(self, pictures: Iterable[Picture]) -> None:
        self.items = list(pictures)
        self._seen: dict[str, list[np.ndarray | None]] = {}

    def seen(self, align: str) -> list[np.ndarray | None]:
        if align not in self._seen:
            self._seen[align] = list(parallel_map(lambda one: one.seen(align), self.items))
        return self._seen[align]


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
