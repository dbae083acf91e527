"""What candidates are scored on: pictures, and rungs that cost ever more."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from steadface.base import progress, runtime
from steadface.datasets.dataset import Dataset
from steadface.samples import crops
from steadface.samples.images import to_grey

FULL = 2  # The first rung that uses all pictures. One with the real read-out may follow.
HELD_OUT = -1  # The rung that tests the winners, and chooses nothing.


class Prepare(NamedTuple):
    """Makes the models' input of a picture: its ``box``, as a grey square of this ``side``."""

    box: crops.Box
    side: int

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        return crops.cut_to_square(to_grey(pixels), self.box, self.side)


class Rung(Protocol):
    measure: ClassVar[str]  # What its score is.

    @property
    def pictures(self) -> np.ndarray:
        """The numbers of the task's pictures that it needs."""

    def score(self, maps: np.ndarray) -> float:
        """Higher is better. ``maps`` holds a model's output for each of its pictures."""


@dataclass(frozen=True)
class ScreeningTask:
    """Nothing in it depends on the number of candidates, so scores outlive a change of that."""

    name: str
    protocol: str
    chance: float | None
    checksum: str
    images: np.ndarray  # uint8, grey, of the models' input size.
    rungs: tuple[Rung, ...]
    svm_protocol: str = ""  # Of the rung after the full one, if there is one.
    held_out: Rung | None = None
    # A walk takes small steps, so it may need a steadier second and full rung, with their protocol.
    for_walks: tuple[Rung, Rung, str] | None = None
    targets: Mapping[str, str] = field(default_factory=dict)  # Digests of what models must fit.

    def rung(self, number: int) -> Rung:
        return self.held_out if self.held_out and number == HELD_OUT else self.rungs[number]

    def walked(self) -> "ScreeningTask":
        """The task as a screen of a space that is walked takes it."""
        if self.for_walks is None:
            return self
        short, full, protocol = self.for_walks
        rungs = (*self.rungs[: FULL - 1], short, full, *self.rungs[FULL + 1 :])
        return replace(self, rungs=rungs, protocol=protocol)


def model_inputs(data: Dataset, prepare: Prepare) -> np.ndarray:
    """Stack the aligned pictures of ``data``, as the models will see them."""
    for file in data.skipped:
        progress.note(f"Skipped {file.path}: {file.reason}")
    wants_canvas = prepare.box != crops.WHOLE
    squares = runtime.parallel_map(lambda one: prepare(one.model_input(wants_canvas)), data.samples)
    return np.stack(list(progress.track(squares, "Resizing", len(data))))


def short_name(data: Dataset) -> str:
    """Name a data set without the folders above it."""
    return Path(data.source).resolve().name
