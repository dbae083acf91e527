"""Small sets of rendered heads or photographs, for how well a model separates people."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from steadface.representations.base import Representation, unit_rows
from steadface.samples.crops import CANVAS_SIZE
from steadface.samples.images import InMemory, read_image
from steadface.samples.samples import Sample, open_samples
from steadface.scores.separation import separations
from steadface.scores.table import Scores

PARTS = 3
SITTINGS = Path(__file__).with_name("sittings.npz")  # From tools/render_sittings.py.

_FACE = (126, 135), (100, 120), 0  # On the canvas: its middle, width and height, and tilt.


class ValidationSet:
    """Labelled canvases, in parts, so that a rough question need not wait for them all.

    ``part`` gives a part's canvases and the person on each.
    """

    def __init__(self, part: Callable[[int], tuple[Sequence[np.ndarray], Sequence[str]]]) -> None:
        self._part = cache(part)
        self._vectors: dict[tuple[object, int], np.ndarray] = {}

    def scores(self, model: Representation, parts: int = 1) -> Scores:
        vectors, people = self._run(model, parts)
        return Scores.among(model.similarity(vectors, vectors), people)

    def separations(
        self, model: Representation, parts: int = 1, centred: bool = True
    ) -> np.ndarray:
        """Measure the separation. Vectors are centred, since what all share tells nobody apart."""
        vectors, people = self._run(model, parts)
        units = unit_rows(vectors.astype(np.float64))
        units = unit_rows((units - centred * units.mean(axis=0)).round(7))
        return separations(Scores.among(units @ units.T, people))

    def of_faces_alone(self) -> "ValidationSet":
        """The same people, who now all look alike beyond an oval from forehead to chin."""

        def part(number: int) -> tuple[Sequence[np.ndarray], Sequence[str]]:
            oval = cv2.ellipse(np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.float32), _FACE, (1,), -1)
            own = cv2.GaussianBlur(oval, (0, 0), 3)[..., None]
            shared = (1 - own) * np.mean(self._part(0)[0], axis=0, dtype=np.float32)
            canvases, people = self._part(number)
            return [(own * canvas + shared).astype(np.uint8) for canvas in canvases], people

        return ValidationSet(part)

    def _run(self, model: Representation, parts: int) -> tuple[np.ndarray, list[str]]:
        keys = [(model._fingerprint() or model, part) for part in range(parts)]
        for key in keys:
            if key not in self._vectors:
                self._vectors[key] = model.transform(self._part(key[1])[0])
        people = [person for part in range(parts) for person in self._part(part)[1]]
        return np.vstack([self._vectors[key] for key in keys]), people


def on_heads() -> ValidationSet:
    return ValidationSet(_sittings)


def _sittings(part: int) -> tuple[Sequence[np.ndarray], Sequence[str]]:
    """They ship as JPEG files, since rendering them takes longer than most searches."""
    with np.load(SITTINGS) as stored:
        files = np.split(stored["jpegs"], stored["ends"])
        people, landmarks = stored["people"].tolist(), stored["landmarks"]
    rows = np.split(np.arange(len(people)), PARTS)[part]
    photographs = [
        Sample(read_image(InMemory("sitting", files[row].tobytes())), landmarks=landmarks[row])
        for row in rows
    ]
    canvases = open_samples(photographs, "truth").canvases()
    return [np.asarray(one) for one in canvases], [people[row] for row in rows]
