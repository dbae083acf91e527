"""A spec, ready to run on any number of threads."""

import threading
from collections.abc import Sequence

import numpy as np

from steadface.base import simd
from steadface.representations.cortex.ht.cascade import Cascade
from steadface.representations.cortex.ht.spec import Spec
from steadface.representations.cortex.ht.tuned.backend import TunedBackend
from steadface.representations.cortex.ht.tuned.plan import BATCH


class Network:
    """Lends each caller an idle pass, so working memory is allocated once for each thread."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._backend = TunedBackend()
        self._idle: list[_Pass] = []
        self._lock = threading.Lock()

    def __call__(self, images: Sequence[np.ndarray], out: np.ndarray) -> None:
        """Fill ``out`` with the last layer's maps of up to ``BATCH`` float32 grey inputs."""
        with self._lock:
            lent = self._idle.pop() if self._idle else _Pass(Cascade(self._spec, self._backend))
        lent.run(images, out)
        with self._lock:
            self._idle.append(lent)


class _Pass:
    """Pictures go one by one to the last layer, and through it together: it has most weights."""

    def __init__(self, cascade: Cascade) -> None:
        *self._stages, self._normalise = cascade.stages
        self._respond = self._stages.pop() if self._stages else np.asarray
        self._waiting: np.ndarray | None = None

    def run(self, images: Sequence[np.ndarray], out: np.ndarray) -> None:
        for place, image in enumerate(images):
            # Numba would compile anew for a read-only or strided array.
            maps = np.array(image[..., None], np.float32, order="C")
            for stage in self._stages:
                maps = stage(maps)
            if self._waiting is None:
                self._waiting = simd.zeros(BATCH, *maps.shape)
            batch = maps[None] if len(images) == 1 else self._waiting[: len(images)]
            if len(images) > 1:
                batch[place] = maps
        for row, maps in zip(out, self._respond(batch), strict=True):
            row[...] = self._normalise(maps)[..., : row.shape[-1]]
