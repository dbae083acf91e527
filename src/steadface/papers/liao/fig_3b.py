"""Fig. 3B: verification across rotation in depth, while the templates' orbits lose frames."""

from collections.abc import Iterator

import numpy as np

from steadface.base.digests import digest
from steadface.papers.experiment import Claim, Experiment, Measured, Values
from steadface.papers.liao import heads
from steadface.papers.report.panels import Lines, curves_of
from steadface.papers.run import Run
from steadface.representations import zoo
from steadface.representations.signatures.fitting import fold_signatures, group_rows
from steadface.representations.signatures.recipe import make_recipe
from steadface.stimuli.heads.head import Head
from steadface.stimuli.rendering.renderer import render_head
from steadface.stimuli.rendering.view import View

_TABLE = "Accuracy by percentage of frames discarded"
_FRAMES, _SHOTS = 40, 8
_DISCARDED = (*range(0, 100, 10), 95)


def _evenly(kept: int, rng: np.random.Generator) -> np.ndarray:
    return ((np.arange(kept) + rng.random()) * _FRAMES / kept).astype(int)


def _one_run(kept: int, rng: np.random.Generator) -> np.ndarray:
    before = rng.integers(kept + 1)
    return np.r_[:before, _FRAMES - kept + before : _FRAMES]


GAPS = {"even gaps": _evenly, "one connected gap": _one_run}  # Each gives the frames to keep.


def measure(run: Run) -> Measured:
    templates, faces = (12, 12) if run.quick else (60, 100)
    numbers = heads.identities(templates, faces)

    def album(number: int, head: Head) -> list[np.ndarray]:
        drawn = np.random.default_rng([number, run.seed]).uniform(-90, 90, _SHOTS)
        yaws = np.linspace(-90, 90, _FRAMES) if number in numbers[:templates] else drawn
        return [render_head(head, View(yaw, scale=1.5), 130).over(grey=True) for yaw in yaws]

    vectors = zoo.load("hog", "whole").transform(heads.picture_heads(numbers, album))
    orbit_of = np.arange(templates).repeat(_FRAMES).tolist()
    tested = np.arange(len(orbit_of), len(vectors))

    def frames(gap: str, percent: int) -> np.ndarray:
        kept, rng = _FRAMES * (100 - percent) // 100, np.random.default_rng([percent, run.seed])
        return np.concatenate([one * _FRAMES + GAPS[gap](kept, rng) for one in range(templates)])

    cases = [(gap, percent) for gap in GAPS for percent in _DISCARDED]
    recipe = make_recipe("paper", min_orbit=1)
    books = [group_rows(orbit_of, frames(*case), recipe.min_orbit) for case in cases]
    ours: dict[str, dict[str, float]] = {gap: {} for gap in GAPS}
    learned = fold_signatures(vectors, books, tested, recipe)
    for (gap, percent), signatures in zip(cases, learned, strict=True):
        ours[gap][str(percent)] = heads.accuracy(signatures, _SHOTS)
    ours["plain HOG"] = dict.fromkeys(map(str, _DISCARDED), heads.accuracy(vectors[tested], _SHOTS))
    panel = Lines("", "Frames discarded (%)", "Accuracy", curves_of(ours), chance=0.5)
    notes = [
        f"{templates} templates have {_FRAMES} frames each, and {faces} test faces have {_SHOTS}."
    ]
    return Measured({_TABLE: ours}, [panel], notes, digest(vectors))


def check(values: Values) -> Iterator[Claim]:
    plain = values[_TABLE]["plain HOG"]["0"]
    for gap in GAPS:
        cells = values[_TABLE][gap]
        lowest = min(accuracy for percent, accuracy in cells.items() if int(percent) <= 60)
        yield Claim(
            f"With {gap}, accuracy stays high until most frames are gone. We take high to mean "
            "nearer to the accuracy of whole orbits than to that of plain HOG",
            lowest > max(plain, (cells["0"] + plain) / 2),
            f"Whole orbits give {cells['0']:.1%} and plain HOG gives {plain:.1%}. With up to 60% "
            f"of the frames gone, the lowest accuracy is {lowest:.1%}",
            by_paper=True,
        )
        yield Claim(
            f"With {gap}, accuracy stays above 65% while up to 60% of the frames are discarded",
            lowest > 0.65,
            f"The lowest accuracy is {lowest:.1%}",
        )


EXPERIMENT: Experiment = Experiment(
    name="liao-fig-3b",
    shows="Orbits with frames discarded",
    minutes=0.3,
    method="Each template turns from −90° to 90°, and has its gaps at random places. The paper's "
    "method (HOG, PCA, z-scoring, mean pooling) learns from the frames that are left. New faces at "
    "random yaws are paired, and each half of them takes its threshold from the other.",
    differences=f"{heads.DIFFERENCES} Features and numbers of faces are our choice.",
    measure=measure,
    check=check,
)
