"""What a book has learned, and how that turns feature vectors into signatures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from steadface import devices
from steadface.runtime import parallel_map
from steadface.signatures.arrays import Array, library_of, like, normalised
from steadface.signatures.pooling import pool_orbits
from steadface.signatures.responses import respond
from steadface.storage import digest

_BATCH = 256
_WIDTHS = {"dot": 1.0, "tanh": 0.25, "gaussian": 1.0}


@dataclass(frozen=True)
class Projection:
    """Centres one region of a feature vector, and maps it by a (length, outputs) matrix."""

    mean: np.ndarray
    matrix: np.ndarray


@dataclass(frozen=True)
class Orbits:
    """Templates (members, length), orbit after orbit, and the way their responses are pooled."""

    members: np.ndarray
    sizes: np.ndarray
    response: str
    pooling: tuple[str, ...]
    thresholds: np.ndarray

    def responses(self, inputs: Array) -> Array:
        members = like(inputs, self.members)
        return respond(inputs, members, self.response, width=_WIDTHS[self.response])

    def pooled(self, inputs: Array) -> Array:
        return pool_orbits(self.responses(inputs), self.sizes, self.pooling, self.thresholds)


@dataclass(frozen=True)
class Templates:
    """Projections of consecutive regions, each to unit length, then pooling. Each is optional."""

    projections: tuple[Projection, ...]
    orbits: Orbits | None

    @property
    def input_length(self) -> int:
        if self.orbits is not None and not self.projections:
            return self.orbits.members.shape[1]
        return sum(len(projection.mean) for projection in self.projections)

    @cached_property
    def checksum(self) -> str:
        stages = [*self.projections, *([] if self.orbits is None else [self.orbits])]
        return digest(*(value for stage in stages for value in vars(stage).values()))

    def signatures(self, vectors: np.ndarray) -> np.ndarray:
        """Float32 signatures, one row for each feature vector."""
        device = devices.torch_device()
        if device is not None:
            return self._on_device(vectors, device)
        batches = (vectors[start : start + _BATCH] for start in range(0, len(vectors), _BATCH))
        return np.concatenate(list(parallel_map(self._apply, batches)), dtype=np.float32)

    def _on_device(self, vectors: np.ndarray, device: Any) -> np.ndarray:
        import torch

        responses = 0 if self.orbits is None else len(self.orbits.members)
        step = max(devices.free_bytes(device) // (16 * (vectors.shape[1] + responses)), 1)
        with devices.full_precision():
            batches = (
                torch.tensor(vectors[start : start + step], dtype=torch.float32, device=device)
                for start in range(0, len(vectors), step)
            )
            return np.concatenate([self._apply(batch).cpu().numpy() for batch in batches])

    def _apply(self, vectors: Array) -> Array:
        parts, start = [], 0
        for projection in self.projections:
            region = vectors[:, start : start + len(projection.mean)]
            centred = region - like(vectors, projection.mean)
            parts.append(normalised(centred @ like(vectors, projection.matrix)))
            start += len(projection.mean)
        if parts:
            vectors = library_of(vectors).concatenate(parts, axis=1)
        return vectors if self.orbits is None else self.orbits.pooled(vectors)
