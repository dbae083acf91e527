"""An HT model's PyTorch module, run on a GPU by any number of threads."""

import threading
from typing import Any

import numpy as np
import torch

from steadface.base import devices
from steadface.representations.cortex.ht.spec import Spec, map_shapes
from steadface.representations.cortex.ht.torch_module import HTModule

_COPIES_OF_A_MAP = 8  # Temporaries, and the convolution's workspace.
_TURN = threading.Lock()  # A batch is sized as if it had the GPU's memory to itself.


class GpuNetwork:
    """Threads take turns on the GPU, and prepare their next batches meanwhile."""

    def __init__(self, spec: Spec, device: Any) -> None:
        self._device = device
        with devices.memory_errors():
            self._module = HTModule(spec).to(device)
        shapes = map_shapes(spec)
        floats = [_COPIES_OF_A_MAP * shapes[0][0] ** 2]
        for layer, (side, _, _) in zip(spec.layers, shapes, strict=False):
            unfolded = 0 if layer.pool.p in (1, 2, 10, None) else 2 * layer.pool.size
            floats.append((_COPIES_OF_A_MAP + unfolded) * side**2 * layer.filter.n_filters)
        self._bytes_an_image = 4 * max(floats)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        """Compute a vector for each float32 grey input."""
        with _TURN, devices.full_precision():
            fitting = devices.free_bytes(self._device) // self._bytes_an_image
            batches = torch.from_numpy(images)[:, None].split(max(fitting, 1))
            parts = [self._module(batch.to(self._device)).cpu().numpy() for batch in batches]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
