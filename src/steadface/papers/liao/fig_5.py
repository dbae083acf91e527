"""Fig. 5: what signatures add on each data set; then pooling, and the size of orbits."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from steadface.base.digests import digest
from steadface.experiments.benchmark.published import for_cosine
from steadface.papers.experiment import Claim, Experiment, Measured, Values, in_points, listed
from steadface.papers.liao import orbit_size, photographs
from steadface.papers.liao.photographs import (
    CENTRED,
    PLAIN,
    PairTask,
    Variant,
    join_orbits,
    split_orbits,
)
from steadface.papers.report.panels import Bars, Lines, Panel, curves_of
from steadface.papers.run import Run
from steadface.representations.signatures.fitting import Grouping
from steadface.representations.signatures.pooling import POOLINGS
from steadface.scores.rates import accuracy

_MODELS, _AUC = "Accuracy by model", "LPQ+LBP+LTP signatures"
_POOLING, _SIZES = "Accuracy by pooling", "Accuracy by pictures an orbit"
_FEATURES = ("LBP", "LPQ+LBP+LTP")
_FEWEST_ORBITS = 100  # With far fewer than the paper's 450, their number limits accuracy.

_PUBLISHED_AUC = {
    "lfw view2": 0.937,
    "pubfig full": 0.897,
    "sufr-w splits": 0.856,
    "pubfig83 drawn": 0.847,
}
_PUBLISHED = {
    _MODELS: {
        task.split()[0]: {
            features + suffix: known.accuracy
            for features in _FEATURES
            for suffix in ("", " signatures")
            if (known := for_cosine(task, features, signatures=bool(suffix)))
        }
        for task in _PUBLISHED_AUC
    },
    _AUC: {task.split()[0]: {"AUC": area} for task, area in _PUBLISHED_AUC.items()},
}


def measure(run: Run) -> Measured:
    ours: Values = {_MODELS: {}, _AUC: {}, _POOLING: {}, _SIZES: {}}
    errors: Values = {_MODELS: {}}
    curves, notes, checksums = [], [], []
    for name, dataset in run.datasets.items():
        task = PairTask(run, dataset)
        by_size = _by_orbit_size(task)
        simple = task.scores("lbp", {"mean": Variant()})
        best = task.scores("lpq+lbp+ltp", {one: Variant(one) for one in POOLINGS} | by_size)
        models = {
            features + suffix: scores[variant]
            for features, scores in zip(_FEATURES, (simple, best), strict=True)
            for suffix, variant in (("", PLAIN), (" centred", CENTRED), (" signatures", "mean"))
        }
        ours[_MODELS][name] = {model: accuracy(score)[0] for model, score in models.items()}
        errors[_MODELS][name] = {model: accuracy(score)[1] for model, score in models.items()}
        ours[_AUC][name] = {"AUC": photographs.area(best["mean"])}
        ours[_POOLING][name] = {pooling: accuracy(best[pooling])[0] for pooling in POOLINGS}
        ours[_SIZES][name] = {size: accuracy(best[size])[0] for size in by_size}
        curves.append(photographs.roc_curve(name, best["mean"]))
        largest = max(map(int, by_size))
        people = (task.orbits[0].sizes >= largest).sum()
        notes.append(
            f"{task.note} The test of orbit size uses the {people} people who have {largest} or "
            "more images."
        )
        if largest <= orbit_size.ENOUGH:
            notes.append("That is too few images to test whether 15 suffice.")
        checksums.append(task.checksum)
    panels: list[Panel] = [
        Bars("Models", "Accuracy", ours[_MODELS], _PUBLISHED[_MODELS], base=0.5),
        Lines(f"ROC of {_AUC}", "False accepts", "True accepts", curves, percent="xy"),
        Bars("Their pooling", "Accuracy", ours[_POOLING], base=0.5),
        Lines("Their orbits", "Pictures an orbit", "Accuracy", curves_of(ours[_SIZES])),
    ]
    return Measured(ours, panels, notes, digest(checksums), errors)


def _by_orbit_size(task: PairTask) -> dict[str, Variant]:
    """The same people serve at every size, so that only the size changes."""
    reach = min(np.sort(orbits.sizes)[-_FEWEST_ORBITS:][0] for orbits in task.orbits)
    if len(task.orbits[0].sizes) < _FEWEST_ORBITS:
        reach = min(reach, orbit_size.ENOUGH)
    sizes = [size for size in orbit_size.SIZES if size <= reach]

    def cut(size: int, orbits: Grouping, rng: np.random.Generator) -> Grouping:
        albums = [album for album in split_orbits(orbits) if len(album) >= sizes[-1]]
        return join_orbits([rng.permutation(album)[:size] for album in albums])

    return {str(size): Variant(regroup=partial(cut, size)) for size in sizes}


def check(values: Values) -> Iterator[Claim]:
    for name, cells in values[_MODELS].items():
        gains = {one: cells[f"{one} signatures"] - cells[one] for one in _FEATURES}
        yield Claim(
            f"On {name}, signatures beat their plain features",
            min(gains.values()) > 0,
            in_points(gains),
            by_paper=True,
        )
        for suffix, over in ("", ""), (" centred", " to centred features"):
            if _FEATURES[0] + suffix in cells:
                gains = {one: cells[f"{one} signatures"] - cells[one + suffix] for one in _FEATURES}
                yield Claim(
                    f"On {name}, signatures add about 10 points (7 to 13){over}",
                    all(0.07 <= gain <= 0.13 for gain in gains.values()),
                    in_points(gains),
                )
    for name, cells in values.get(_POOLING, {}).items():
        yield Claim(
            f"On {name}, pooling by the mean beats pooling by the distribution function",
            cells["mean"] > cells["cdf"],
            listed({one: cells[one] for one in ("mean", "cdf")}),
            by_paper=True,
        )
        others = {one: cells[one] for one in cells if one not in ("mean", "cdf")}
        yield Claim(
            f"On {name}, every other moment beats the distribution function too",
            min(others.values()) > cells["cdf"],
            f"They give {listed(others)}",
            by_paper=True,
        )
    for name, cells in values.get(_SIZES, {}).items():
        if max(map(int, cells)) > orbit_size.ENOUGH:
            yield orbit_size.check_sizes(name, cells)


EXPERIMENT: Experiment = Experiment(
    name="liao-fig-5",
    shows="Signatures of LBP and of LPQ+LBP+LTP",
    photographs="LFW, PubFig, SUFR-W or PubFig83",
    minutes=4,
    method=f"{photographs.METHOD} ± is the standard error over folds. Pooling and orbit size vary "
    "for LPQ+LBP+LTP, under the same PCA; cdf is the distribution function. Centred features "
    "have the templates' mean subtracted.",
    differences="The paper's one book came from SUFR-W: 450 people with about 28 images each. It "
    "states neither the size of its PCA nor its descriptors' settings, and had another detector. "
    "Its first three columns are bar labels that we assigned by size, so neighbours may be "
    "swapped.",
    measure=measure,
    check=check,
    published=_PUBLISHED,
    formats={_AUC: ".3f"},
)
