"""Runs candidates on a rung. The same code serves local threads and a cluster's workers."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError

import numpy as np

from steadface.base import devices, runtime
from steadface.base.errors import InputError, SteadfaceError
from steadface.experiments.screening.task import ScreeningTask
from steadface.experiments.screening.trials import Candidate, Trial
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.ht.spec import output_shape
from steadface.representations.cortex.ht.tuned.halves import Halves, bytes_between

_CHUNK = 128  # Pictures between two looks at whether to stop.
_MOST_SHARED_BYTES = 1 << 30  # Of the early maps that a litter keeps.


class TrialRunner:
    """Each trial takes one thread, so that its score cannot depend on how many there are."""

    def __init__(self, task: ScreeningTask, device: str) -> None:
        self._task = task
        self._device = device
        self._stopped = threading.Event()

    def run(self, litter: Sequence[Candidate], rung: int) -> list[Trial]:
        """Score one of the :func:`litters`, whose early layers are computed once."""
        early: list[np.ndarray] = []
        return [self._trial(candidate, rung, early) for candidate in litter]

    def _trial(self, candidate: Candidate, rung: int, early: list[np.ndarray]) -> Trial:
        with runtime.as_worker(self._device):
            on_gpu = devices.torch_device() is not None  # A missing GPU is no candidate's fault.
            score, error, accident, started = None, None, False, time.thread_time()
            try:
                maps = self._maps(candidate, rung, None if on_gpu else early)
                score = self._task.rung(rung).score(maps)
            except CancelledError:
                raise
            except SteadfaceError as cause:
                error, accident = str(cause), not isinstance(cause, InputError)
            except Exception as cause:
                error, accident = f"{type(cause).__name__}: {cause}", True
            return Trial(candidate, rung, time.thread_time() - started, score, error, accident)

    def stop(self) -> None:
        """Make the trials under way give up soon."""
        self._stopped.set()

    def _maps(self, candidate: Candidate, rung: int, early: list[np.ndarray] | None) -> np.ndarray:
        spec, count = candidate.spec, len(self._task.rung(rung).pictures)
        # Halves round otherwise, so the choice must not hang on which siblings are still to run.
        is_halved = candidate.shares and len(spec.layers) > 1
        if early is not None and is_halved and count * bytes_between(spec) <= _MOST_SHARED_BYTES:
            halves = Halves(spec)
            early[:] = early or [halves.early(one / np.float32(255)) for one in self._images(rung)]
            chunks: Iterator[np.ndarray] = map(halves.late, early)
        else:
            chunks = map(HT(spec).transform, self._images(rung))
        maps = np.empty((count, *output_shape(spec)), np.float32)
        for start, chunk in zip(range(0, count, _CHUNK), chunks, strict=True):
            if not np.isfinite(chunk).all():
                raise InputError("its features are not finite")
            maps[start : start + _CHUNK] = chunk.reshape(-1, *maps.shape[1:])
        return maps

    def _images(self, rung: int) -> Iterator[np.ndarray]:
        pictures = self._task.rung(rung).pictures
        for start in range(0, len(pictures), _CHUNK):
            if self._stopped.is_set():
                raise CancelledError
            yield self._task.images[pictures[start : start + _CHUNK]]
