"""How many pictures an orbit needs, on as many rendered heads as the paper had people."""

from collections.abc import Mapping

import numpy as np

from steadface.base.digests import digest
from steadface.papers.experiment import Claim, Experiment, Measured, Values, listed
from steadface.papers.liao import heads
from steadface.papers.liao.photographs import RECIPE
from steadface.papers.report.panels import Lines, curves_of
from steadface.papers.run import Run
from steadface.representations import zoo
from steadface.representations.signatures.fitting import Grouping, fold_signatures
from steadface.stimuli.heads.head import Head
from steadface.stimuli.rendering.renderer import render_head
from steadface.stimuli.rendering.view import View

SIZES = (1, 2, 5, 10, 15, 20, 30)
ENOUGH = 15
_TABLE = "Accuracy by pictures an orbit"
_SHOTS = 8


def measure(run: Run) -> Measured:
    templates, faces = (12, 12) if run.quick else (450, 200)
    numbers = heads.identities(templates, faces)

    def album(number: int, head: Head) -> list[np.ndarray]:
        rng = np.random.default_rng([number, run.seed])
        views = rng.uniform(-1, 1, (_SHOTS if number < faces else SIZES[-1], 4)) * (60, 20, 60, 30)
        return [
            render_head(head, View(yaw, pitch, 0, 0, 0, 1.5, side, 30 + up), 100).over(grey=True)
            for yaw, pitch, side, up in views
        ]

    vectors = zoo.load("hog", "whole").transform(heads.picture_heads(numbers, album))
    rows = np.arange(templates * SIZES[-1]).reshape(templates, -1)
    books = [Grouping(rows[:, :size].ravel(), np.full(templates, size)) for size in SIZES]
    learned = fold_signatures(vectors, books, np.arange(rows.size, len(vectors)), RECIPE)
    accuracies = (heads.accuracy(signatures, _SHOTS) for signatures in learned)
    ours = {"heads": dict(zip(map(str, SIZES), accuracies, strict=True))}
    panel = Lines("", "Pictures an orbit", "Accuracy", curves_of(ours))
    notes = [f"There are {templates} template heads, and {faces} test heads in {_SHOTS} views."]
    return Measured({_TABLE: ours}, [panel], notes, digest(vectors))


def check_sizes(name: str, cells: Mapping[str, float]) -> Claim:
    largest = max(map(int, cells))
    one, enough, most = cells["1"], cells[str(ENOUGH)], cells[str(largest)]
    return Claim(
        f"On {name}, orbits of {ENOUGH} images beat single images, and come within a point of "
        f"orbits of {largest}",
        enough > one and most - enough < 0.01,
        listed({"With one": one, f"with {ENOUGH}": enough, f"with {largest}": most}),
    )


def check(values: Values) -> list[Claim]:
    return [check_sizes(*row) for row in values[_TABLE].items()]


EXPERIMENT: Experiment = Experiment(
    name="liao-orbit-size",
    shows="Whether 15 pictures an orbit suffice",
    minutes=1.2,
    method="Each image draws its yaw (±60°), pitch (±20°) and light. The paper's method (HOG, "
    "PCA, z-scoring, mean pooling) learns anew from the first images of each orbit. New faces "
    "are paired, and each half of them takes its threshold from the other.",
    differences=f"The paper had photographs. {heads.DIFFERENCES}",
    measure=measure,
    check=check,
)
