"""A spec, ready to run on any number of threads."""

import threading
from collections.abc import Sequence

import numpy as np

from steadface.base import simd
from steadface.base.runtime import single_threaded_blas
from steadface.representations.cortex.ht.spec import Spec, trimmed
from steadface.representations.cortex.ht.tuned.backend import TunedBackend
from steadface.representations.cortex.ht.tuned.halves import Halves, shape_between
from steadface.representations.cortex.ht.tuned.plan import BATCH


class TunedNetwork:
    """Runs a spec on the CPU. Working memory is allocated once for each thread, and reused."""

    def __init__(self, spec: Spec) -> None:
        self._spec = trimmed(spec)
        self._backend = TunedBackend()
        self._idle: list[tuple[Halves, np.ndarray]] = []
        self._lock = threading.Lock()

    def __call__(self, images: Sequence[np.ndarray], out: np.ndarray) -> None:
        """Fill ``out`` with the last layer's maps of up to ``BATCH`` float32 grey inputs."""
        with self._lock:
            if not self._idle:
                with single_threaded_blas():
                    halves = Halves(self._spec, self._backend)
                self._idle.append((halves, simd.zeros(BATCH, *shape_between(self._spec))))
            halves, between = self._idle.pop()
        side = self._spec.input_size
        used = [image[:side, :side] for image in images]
        halves.late(halves.early(used, between[: len(used)]), out)
        with self._lock:
            self._idle.append((halves, between))
