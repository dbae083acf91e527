"""What candidates are scored on: pictures, and three rungs that use ever more of them."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

FULL = 2  # The number of the last rung, whose score is the one that counts.


class Rung(Protocol):
    measure: ClassVar[str]  # What its score is.

    @property
    def pictures(self) -> np.ndarray:
        """The numbers of the exam's pictures that it needs."""

    def score(self, maps: np.ndarray) -> float:
        """In 0..1, from a model's output for each of its pictures."""


@dataclass(frozen=True)
class Exam:
    """Nothing in it depends on the number of candidates, so scores outlive a change of that."""

    name: str
    protocol: str
    chance: float
    checksum: str
    images: np.ndarray  # uint8, grey, of the models' input size.
    rungs: tuple[Rung, Rung, Rung]
