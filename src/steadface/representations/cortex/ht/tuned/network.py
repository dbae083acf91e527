"""A spec, ready to run on any number of threads."""

import threading

import numpy as np

from steadface.representations.cortex.ht.cascade import Cascade
from steadface.representations.cortex.ht.spec import Spec, output_shape
from steadface.representations.cortex.ht.tuned.backend import TunedBackend


class Network:
    """Lends each caller an idle cascade, so working memory is allocated once for each thread."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._channels = output_shape(spec)[2]
        self._backend = TunedBackend()
        self._idle: list[Cascade] = []
        self._lock = threading.Lock()

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """The last layer's map, for float32 grey pixels of the input's size."""
        with self._lock:
            cascade = self._idle.pop() if self._idle else Cascade(self._spec, self._backend)
        # Numba would compile anew for a read-only or strided array.
        pixels = np.array(image[..., None], np.float32, order="C")
        features = cascade(pixels)[..., : self._channels].copy()
        with self._lock:
            self._idle.append(cascade)
        return features
