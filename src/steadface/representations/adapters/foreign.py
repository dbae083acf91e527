"""What the adapters share: loading on first use, batching, and checking the model."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from inspect import signature
from itertools import groupby, islice
from typing import Any

import numpy as np

from steadface.base import runtime
from steadface.base.digests import digest
from steadface.base.errors import InputError
from steadface.representations.adapters.check import check_repeatable, checked_rows
from steadface.representations.base import Description, Representation
from steadface.representations.layers import without_unused_layer
from steadface.samples.crops import CropLike
from steadface.samples.images import ImageLike

Batch = list[np.ndarray]

_FIRST_USE = threading.RLock()


@dataclass
class Network:
    """A loaded model, and what it asks of its input."""

    run: Callable[[Batch], Any]
    checksum: str | None  # Of the weights; None if they may change unseen.
    size: tuple[int, int] | None = None
    grey: bool = False
    aligned: bool = False
    crop: CropLike = "whole"
    batch_size: int = 8
    concurrent: bool = True  # Whether batches may run on several threads.
    layers: Callable[[], dict[str, tuple[int, ...]]] = dict  # Each one's shape. It may be slow.
    checked: bool = False


class ForeignModel(Representation):
    """Someone else's model. A subclass supplies ``_name`` and ``_load``."""

    _is_trained_network = True
    _loaded: tuple[str, Any] = ("", None)  # The settings, and the network loaded under them.

    @property
    def _name(self) -> str:
        raise NotImplementedError

    def _load(self) -> Network:
        raise NotImplementedError

    @property
    def _network(self) -> Network:
        kind: type = type(self)
        values = [getattr(self, name) for name in _parameter_names(kind)]
        settings = repr((values, runtime.current().device))
        if self._loaded[0] != settings:
            with _FIRST_USE:
                if self._loaded[0] != settings:
                    self._loaded = settings, self._load()
        return self._loaded[1]

    @property
    def size(self) -> tuple[int, int] | None:  # type: ignore[override]
        return self._network.size

    @property
    def grey(self) -> bool:  # type: ignore[override]
        return self._network.grey

    @property
    def aligned(self) -> bool:  # type: ignore[override]
        return self._network.aligned

    @property
    def _own_crop(self) -> CropLike:  # type: ignore[override]
        return self._network.crop

    @property
    def layers(self) -> list[str]:  # type: ignore[override]
        return list(self._network.layers())

    def _map_shape(self) -> tuple[int, ...] | None:
        layer = getattr(self, "layer", None)
        return None if layer is None else self._network.layers()[layer]

    def _describe(self) -> Description:
        return without_unused_layer(super()._describe())

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_loaded": ForeignModel._loaded}

    def _fingerprint(self) -> str | None:
        checksum = self._network.checksum
        return None if checksum is None else digest(self._describe(), checksum)

    def _fingerprint_in_book(self) -> str | None:
        return None  # The book's probe tells whether it has changed.

    def _transform(self, images: Sequence[ImageLike]) -> np.ndarray:
        network = self._network
        vectors = np.empty((0, 0), np.float32)
        if not len(images):
            return vectors
        with _FIRST_USE:
            if not network.checked:
                check_repeatable(self._name, self._run, self._input(images[0]))
                network.checked = True
        if network.concurrent:
            batches = _batches(map(self._input, images), network.batch_size)
            blocks = runtime.parallel_map(self._run, batches)
        else:
            batches = _batches(runtime.parallel_map(self._input, images), network.batch_size)
            blocks = map(self._run, batches)
        filled = 0
        for block in blocks:
            if not filled:
                vectors = np.empty((len(images), block.shape[1]), np.float32)
            elif block.shape[1] != vectors.shape[1]:
                raise InputError(
                    f"{self._name}: gave vectors of {vectors.shape[1]} values, then of "
                    f"{block.shape[1]}; if it needs pictures of one size, give it a `size`"
                )
            vectors[filled : filled + len(block)] = block
            filled += len(block)
        return vectors

    def _run(self, batch: Batch) -> np.ndarray:
        # Copies, because a model may write to its input.
        output = self._network.run([pixels.copy() for pixels in batch])
        return checked_rows(self._name, output, len(batch))


def first_line(error: BaseException) -> str:
    """The gist of another library's error."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


@cache
def _parameter_names(kind: type) -> list[str]:
    """``get_params`` reads the signature at each call, which is slow beside a small network."""
    return list(signature(kind).parameters)


def _batches(inputs: Iterable[np.ndarray], size: int) -> Iterator[Batch]:
    """Runs of at most ``size`` pictures that share a shape."""
    for _, alike in groupby(inputs, key=np.shape):
        while batch := list(islice(alike, size)):
            yield batch
