"""Fig. 4: signatures of HOG, against plain HOG and two kinds of meaningless template."""

from collections.abc import Iterator

import numpy as np

from steadface.papers.experiment import Claim, Experiment, Measured, Values
from steadface.papers.liao import photographs
from steadface.papers.liao.photographs import (
    CENTRED,
    PLAIN,
    PairTask,
    Variant,
    area,
    mixed_up,
    roc_curve,
)
from steadface.papers.report.panels import Bars, Lines
from steadface.papers.run import Run
from steadface.representations import zoo
from steadface.representations.signatures.fitting import Grouping, fit_templates

_TABLE = "HOG with each kind of template"
_PUBLISHED = {
    "signatures": {"AUC": 0.817},
    "plain HOG": {"AUC": 0.707},
    "mixed identities": {"AUC": 0.681},
    "noise": {"AUC": 0.649},
}


def measure(run: Run) -> Measured:
    task, hog = PairTask(run, run.dataset("sufr-w", "lfw")), zoo.load("hog")
    width, height = hog.size or (0, 0)
    shape = max(len(orbits.rows) for orbits in task.orbits), height, width
    noise = hog.transform(np.random.default_rng(run.seed).integers(256, size=shape, dtype=np.uint8))
    variants = {
        "signatures": Variant(),
        "mixed identities": Variant(regroup=mixed_up),
        "noise, under the faces' PCA": Variant(control_templates=noise),
        "PCA and z-scoring alone": Variant(pooling=None),
    }
    scores = task.scores("hog", variants)
    scores["plain HOG"], scores["centred HOG"] = scores.pop(PLAIN), scores.pop(CENTRED)
    sizes = task.orbits[0].sizes
    book = fit_templates(noise, Grouping(np.arange(sizes.sum()), sizes), photographs.RECIPE)
    scores["noise"] = task.plain(book.signatures(task.photos.vectors(hog)))
    ours = {name: {"AUC": area(scores[name])} for name in [*_PUBLISHED, "centred HOG", *variants]}
    curves = [roc_curve(name, scores[name]) for name in ours]
    panels = (
        Lines("ROC", "False accepts", "True accepts", curves, percent="xy"),
        Bars("Area under it", "AUC", ours, _PUBLISHED, base=0.5, percent=False),
    )
    return Measured({_TABLE: ours}, panels, [task.note], task.checksum)


def check(values: Values) -> Iterator[Claim]:
    areas = {name: cells["AUC"] for name, cells in values[_TABLE].items()}

    def above(higher: str, lower: str) -> tuple[bool, str]:
        evidence = f"Their AUCs are {areas[higher]:.3f} and {areas[lower]:.3f}"
        return areas[higher] > areas[lower], evidence

    yield Claim("Signatures beat plain HOG", *above("signatures", "plain HOG"), by_paper=True)
    yield Claim(
        "Plain HOG beats orbits of mixed identities",
        *above("plain HOG", "mixed identities"),
        "Mixed orbits still hold faces, so they keep the PCA and the z-scoring. On LFW, those two "
        "give most of the gain by themselves. Mixed orbits do worse than those two alone, and true "
        "orbits do better.",
        by_paper=True,
    )
    yield Claim("Plain HOG beats orbits of noise", *above("plain HOG", "noise"), by_paper=True)
    if "centred HOG" in areas:
        yield Claim(
            "Centred HOG beats orbits of mixed identities",
            *above("centred HOG", "mixed identities"),
        )


EXPERIMENT: Experiment = Experiment(
    name="liao-fig-4",
    shows="ROC of signatures, with both controls",
    photographs="SUFR-W or LFW",
    minutes=1,
    method=f"{photographs.METHOD} One control deals the same images into orbits at random. The "
    "other learns everything, PCA too, from as many images of white noise. Three more "
    "are our own: HOG less the templates' mean (centred), noise templates under the faces' PCA, "
    "and PCA and z-scoring alone.",
    differences="The published values are for SUFR-W, whose people have about 28 images each. "
    "LFW is easier, and most of its orbits have under ten. The paper states neither the size of "
    "its PCA nor its HOG settings, and had another detector.",
    measure=measure,
    check=check,
    published={_TABLE: _PUBLISHED},
    formats={_TABLE: ".3f"},
)
