"""Fig. 3C: verification as the background around a face grows."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from steadface.base.digests import digest
from steadface.base.progress import track
from steadface.base.runtime import parallel_map
from steadface.papers.experiment import Claim, Experiment, Measured, Values
from steadface.papers.liao import heads
from steadface.papers.report.panels import Lines, Table, curves_of
from steadface.papers.run import Run
from steadface.representations.descriptors.hog import hog
from steadface.representations.signatures.fitting import fold_signatures, group_rows
from steadface.representations.signatures.recipe import make_recipe
from steadface.samples.cache import stack_rows
from steadface.samples.memo import remembered
from steadface.stimuli.camera.backgrounds import Backgrounds
from steadface.stimuli.heads.head import Head
from steadface.stimuli.rendering.renderer import render_head
from steadface.stimuli.rendering.view import View

_TABLE = "AUC by the picture's side in pixels"
_SIDES = range(60, 241, 20)
_VIEW = View(scale=2 / 3)  # The head is 80 pixels tall, so the smallest picture is mostly face.
_SHOTS = 6


def measure(run: Run) -> Measured:
    templates, members, faces = (30, 30, 12) if run.quick else (100, 30, 100)
    numbers, largest = heads.identities(templates, faces), max(_SIDES)
    scenes = Backgrounds("natural", run.backgrounds, run.seed)

    def album(number: int, head: Head) -> list[np.ndarray]:
        rendering, first = render_head(head, _VIEW, largest), numbers.index(number) * members
        indices = range(first, first + (members if number in numbers[:templates] else _SHOTS))
        return [rendering.over(scenes.draw(index, largest), grey=True) for index in indices]

    pictures = heads.picture_heads(numbers, album)
    recipe, checksum = make_recipe("paper"), digest(*pictures)
    orbits = group_rows(
        np.arange(templates).repeat(members).tolist(), range(templates * members), 1
    )
    tested = np.arange(templates * members, len(pictures))

    def areas(side: int) -> dict[str, float]:
        vectors = stack_rows(parallel_map(partial(_middle_hog, side), pictures), len(pictures))
        (signatures,) = fold_signatures(vectors, [orbits], tested, recipe)
        return {
            "signatures": heads.area(signatures, _SHOTS),
            "plain HOG": heads.area(vectors[tested], _SHOTS),
        }

    ours: Table = {}
    for side in track(_SIDES, "Sizes"):
        inputs = _TABLE, checksum, recipe, digest(_middle_hog(side, pictures[0]))
        for name, area in remembered(inputs, dict[str, float], partial(areas, side)).items():
            ours.setdefault(name, {})[str(side)] = area
    panel = Lines("", "Side of the picture (pixels)", "AUC", curves_of(ours), 0.5, percent="")
    notes = [
        f"{templates} template heads have {members} backgrounds each, and {faces} test heads have "
        f"{_SHOTS}. The backgrounds are crops of {scenes.photographs:,} photographs."
    ]
    return Measured({_TABLE: ours}, [panel], notes, checksum)


def _middle_hog(side: int, picture: np.ndarray) -> np.ndarray:
    start = (len(picture) - side) // 2
    return hog(picture[start : start + side, start : start + side] / np.float32(255)).ravel()


def check(values: Values) -> Iterator[Claim]:
    signatures, plain = (list(values[_TABLE][row].values()) for row in ("signatures", "plain HOG"))
    yield Claim(
        "The signatures' AUC stays high while plain HOG's falls. We take high to mean always "
        "nearer to plain HOG's first value than to its last",
        plain[0] > plain[-1] and min(signatures) > (plain[0] + plain[-1]) / 2,
        f"Their lowest AUC is {min(signatures):.3f}",
        by_paper=True,
    )
    yield Claim(
        "The signatures' AUC stays above 0.9 at every size",
        min(signatures) > 0.9,
        f"It goes from {signatures[0]:.3f} to {signatures[-1]:.3f}",
    )
    yield Claim(
        "Plain HOG's AUC falls by more than 0.1",
        plain[0] - plain[-1] > 0.1,
        f"It falls from {plain[0]:.3f} to {plain[-1]:.3f}",
    )


EXPERIMENT: Experiment = Experiment(
    name="liao-fig-3c",
    shows="Growing backgrounds",
    minutes=0.5,
    method="A frontal head, 80 pixels tall, stands in the middle of a natural background, of which "
    "more and more is shown. A template's orbit is that head on many backgrounds, at the size "
    "under test. The paper's method (HOG, PCA, z-scoring, mean pooling) then verifies new faces.",
    differences=f"{heads.DIFFERENCES} Sizes and numbers of faces are our choice. Templates and "
    "test faces have different crops of one pool of photographs.",
    measure=measure,
    check=check,
    formats={_TABLE: ".3f"},
)
