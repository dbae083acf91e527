"""Fig. 4: signatures of HOG, against plain HOG and two kinds of meaningless template."""

from collections.abc import Iterator

import numpy as np

from steadface.papers.experiment import Check, Experiment, Measured, Values, listed
from steadface.papers.liao import photographs
from steadface.papers.liao.photographs import PLAIN, Task, Variant, area, roc_curve
from steadface.papers.run import Run
from steadface.report.papers.panels import Bars, Lines
from steadface.representations import zoo
from steadface.representations.signatures.fitting import Grouping
from steadface.representations.signatures.model import TemplateModel
from steadface.scores.table import Scores

_TABLE = "HOG with each kind of template"
_PUBLISHED = {
    "signatures": {"AUC": 0.817},
    "plain HOG": {"AUC": 0.707},
    "mixed identities": {"AUC": 0.681},
    "noise": {"AUC": 0.649},
}


def mixed_up(orbits: Grouping, rng: np.random.Generator) -> Grouping:
    return Grouping(rng.permutation(orbits.rows), orbits.sizes)


_VARIANTS = {
    "signatures": Variant(),
    "mixed identities": Variant(regroup=mixed_up),
    "PCA and z-scoring alone": Variant(pooling=None),
}


def measure(run: Run) -> Measured:
    task, hog = Task(run, run.dataset("sufr-w", "lfw")), zoo.load("hog")

    def noise() -> Scores:
        sizes, (width, height) = task.orbits[0].sizes, hog.size or (0, 0)
        shape = sizes.sum(), height, width
        pictures = np.random.default_rng(run.seed).integers(256, size=shape, dtype=np.uint8)
        model = TemplateModel(hog, method="paper").fit(
            pictures, np.arange(len(sizes)).repeat(sizes)
        )
        signatures = model.book_._from_vectors(task.photos.vectors(hog))
        return task.plain(signatures)

    scores = task.scores("hog", _VARIANTS)
    scores["plain HOG"] = scores.pop(PLAIN)
    scores["noise"] = noise()
    ours = {name: {"AUC": area(scores[name])} for name in _PUBLISHED | _VARIANTS}
    curves = [roc_curve(name, scores[name]) for name in ours]
    panels = (
        Lines("ROC", "False accepts", "True accepts", curves, percent="xy"),
        Bars("Area under it", "AUC", ours, _PUBLISHED, base=0.5, percent=False),
    )
    return Measured({_TABLE: ours}, panels, [task.note], task.checksum)


def check(values: Values) -> Iterator[Check]:
    areas = {name: cells["AUC"] for name, cells in values[_TABLE].items()}

    def above(higher: str, lower: str) -> tuple[bool, str]:
        return areas[higher] > areas[lower], listed({n: areas[n] for n in (higher, lower)}, ".3f")

    yield Check("Signatures beat plain HOG", *above("signatures", "plain HOG"))
    yield Check(
        "Plain HOG beats orbits of mixed identities",
        *above("plain HOG", "mixed identities"),
        "Mixed orbits still hold faces, so they keep the PCA and z-scoring, which on LFW give most "
        "of the gain by themselves. Against that control, mixed orbits lose and true ones gain.",
    )
    yield Check("Plain HOG beats orbits of noise", *above("plain HOG", "noise"))


EXPERIMENT = Experiment(
    name="liao-fig-4",
    shows="ROC of signatures, with both controls",
    photographs="SUFR-W or LFW",
    minutes=1,
    method=f"{photographs.METHOD} One control deals the same pictures into orbits at random. The "
    "other learns everything, PCA too, from as many pictures of white noise. PCA and z-scoring "
    "alone is a third control, of our own.",
    differences="The published values are for SUFR-W, whose people have about 28 pictures each. "
    "LFW is easier, and most of its orbits have under ten. The paper states neither the size of "
    "its PCA nor its HOG settings, and had another detector.",
    measure=measure,
    check=check,
    published={_TABLE: _PUBLISHED},
    formats={_TABLE: ".3f"},
)
