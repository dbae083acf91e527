"""Who is tested: a model with its alignment, or the control that sees only brightness."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from steadface.base.digests import digest
from steadface.base.errors import InputError
from steadface.protocols.audit.studio import Pictures
from steadface.representations.base import Representation
from steadface.samples.align import ALIGNMENT_VERSION
from steadface.samples.yunet import detector_digest

Advance = Callable[[float], None]

_PICTURES_A_CALL = 256
_MOST_GIGABYTES = 8


class Encoded(NamedTuple):
    vectors: np.ndarray  # A row for each picture in `found`.
    found: np.ndarray  # The numbers of the pictures whose face was not missed.


class Subject:
    """A model under a ``name``. Without an ``align``, it gets what it expects."""

    def __init__(self, name: str, model: Representation, align: str | None = None) -> None:
        self.name, self.model = name, model
        self.align = align or ("truth" if model.aligned else "none")

    @cached_property
    def fingerprint(self) -> str | None:
        """Changes whenever its answers could. None keeps them out of the cache."""
        model = self.model._fingerprint()
        warp = None if self.align == "none" else ALIGNMENT_VERSION
        detector = detector_digest() if self.align == "detect" else None
        return model and digest(model, self.align, warp, detector)

    def check(self, sample: Pictures, pictures_at_once: int) -> None:
        """Run the model once, so that a faulty one is refused before any long work."""
        length = self.encode(sample, lambda pictures: None).vectors.shape[1]
        if (gigabytes := 4e-9 * length * pictures_at_once) > _MOST_GIGABYTES:
            raise InputError(
                f"{self.name}: {pictures_at_once:,} vectors of {length:,} values would fill "
                f"{gigabytes:.0f} GB; the limit is {_MOST_GIGABYTES} GB"
            )

    def encode(self, pictures: Pictures, advance: Advance) -> Encoded:
        seen = pictures.seen(self.align)
        found = np.flatnonzero([pixels is not None for pixels in seen])
        # Without variation or background, all pictures of a head are one picture.
        _, firsts, copies = np.unique(
            [digest(seen[number]) for number in found], return_index=True, return_inverse=True
        )
        advance(len(seen) - len(firsts))
        vectors = np.empty((0, 0), np.float32)
        for start in range(0, len(firsts), _PICTURES_A_CALL):
            rows = firsts[start : start + _PICTURES_A_CALL]
            block = self.model.transform([seen[number] for number in found[rows]])
            if not start:
                vectors = np.empty((len(found), block.shape[1]), np.float32)
            vectors[rows] = block
            advance(len(rows))
        for row in np.setdiff1d(np.arange(len(found)), firsts):
            vectors[row] = vectors[firsts[copies[row]]]
        return Encoded(vectors, found)

    def similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.model.similarity(first, second)


class Brightness:
    """The control. A model that does no better has not shown that it sees a face."""

    fingerprint = "brightness"

    def encode(self, pictures: Pictures, advance: Advance) -> Encoded:
        advance(len(pictures.items))  # Stands for the rendering, which has just ended.
        greys = np.array([[picture.brightness] for picture in pictures.items])
        return Encoded(greys, np.arange(len(greys)))

    def similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return -np.abs(first - second.T)


CONTROL = Brightness()
Tested = Subject | Brightness
