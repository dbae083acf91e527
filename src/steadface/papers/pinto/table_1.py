"""Table 1: V1-like and the five best models of each depth, on whole LFW pictures."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

from steadface.base.digests import digest
from steadface.base.progress import track
from steadface.datasets.dataset import pairs_of
from steadface.datasets.faces import aligned
from steadface.experiments.benchmark.published import for_svm
from steadface.papers.experiment import Claim, Experiment, Measured, Values, listed
from steadface.papers.report.panels import Bars, Table
from steadface.papers.run import Run, described
from steadface.readouts.kernels import Member
from steadface.readouts.verification import score_pairs, without_view1
from steadface.representations import zoo
from steadface.samples.memo import remembered
from steadface.scores import rates

_TABLE = "Accuracy by read-out"
_READOUTS = ("paper", "svm")
_NOT_SCREENED = ("v1-like", "ht-l3")
_QUICK_MODELS = ("v1-like", "ht-l2", "ht-l3")


def published_accuracy(model: str) -> float:
    """Of one of the three models that the paper follows through all its figures."""
    known = for_svm("lfw view2", [model], [], [])
    assert known is not None
    return known.accuracy


# Accuracy and its standard error, recomputed from the authors' results for each fold.
_PUBLISHED = {
    "v1-like": (published_accuracy("v1-like"), 0.005),
    "ht-l2-best1": (published_accuracy("ht-l2"), 0.003),
    "ht-l2-best2": (0.8082, 0.004),
    "ht-l2-best3": (0.8155, 0.006),
    "ht-l2-best4": (0.8133, 0.004),
    "ht-l2-best5": (0.7775, 0.004),
    "ht-l3": (published_accuracy("ht-l3"), 0.003),
    "ht-l3-best1": (published_accuracy("ht-l3"), 0.003),
    "ht-l3-best2": (0.8388, 0.003),
    "ht-l3-best3": (0.8335, 0.004),
    "ht-l3-best4": (0.8230, 0.003),
    "ht-l3-best5": (0.8275, 0.006),
}
_ACCURACIES, _ERRORS = (
    {name: {"paper": pair[part]} for name, pair in _PUBLISHED.items()} for part in range(2)
)


def measure(run: Run) -> Measured:
    models = {name: zoo.load(name) for name in (_QUICK_MODELS if run.quick else _PUBLISHED)}
    data = run.dataset("lfw")
    data = aligned(data.select(pairs_of(data).rows()), run.align, keep_missed=True)
    pairs, photos = pairs_of(data), data.samples
    checksum = digest(photos.checksum, pairs.first, pairs.second, pairs.same, pairs.fold)

    def score(name: str) -> dict[str, tuple[float, float]]:
        members = [Member(photos.vectors(models[name], name))]
        found = {one: score_pairs(pairs, members, one, photos.missed) for one in _READOUTS}
        for readout in _READOUTS:
            if name not in _NOT_SCREENED and (fresh := without_view1(pairs, found[readout])):
                found[f"{readout}, unshared"] = fresh
        return {column: rates.accuracy(scores) for column, scores in found.items()}

    ours: Table = {}
    errors: Table = {}
    for name in track(models, "Models"):
        inputs = (
            _TABLE,
            checksum,
            [photo.key for photo in photos.items],
            zoo.fingerprint_of(models[name]),
        )
        scores = remembered(inputs, dict[str, tuple[float, float]], partial(score, name))
        ours[name] = {readout: mean for readout, (mean, _) in scores.items()}
        errors[name] = {readout: error for readout, (_, error) in scores.items()}
    drawn = {name: {readout: ours[name][readout] for readout in _READOUTS} for name in ours}
    panel = Bars("", "Accuracy", drawn, _ACCURACIES, base=0.5)
    notes = [described(pairs)]
    return Measured({_TABLE: ours}, [panel], notes, checksum, {_TABLE: errors})


def check(values: Values) -> Iterator[Claim]:
    accuracy = {name: cells["paper"] for name, cells in values[_TABLE].items()}
    best = [
        max((name for name in accuracy if name.startswith(family)), key=accuracy.__getitem__)
        for family in ("v1-like", "ht-l2", "ht-l3")
    ]
    v1, two, three = (accuracy[name] for name in best)
    claim = "With the paper's read-out, the best HT-L3 beats the best HT-L2, which beats V1-like"
    evidence = listed({name: accuracy[name] for name in best}, ".2%")
    yield Claim(claim, v1 < two < three, evidence, by_paper=True)
    if "ht-l2-best5" in accuracy:
        means = {
            family: fmean(accuracy[f"{family.lower()}-best{rank}"] for rank in range(1, 6))
            for family in ("HT-L2", "HT-L3")
        }
        yield Claim(
            "The five best HT-L3 beat the five best HT-L2 on average",
            means["HT-L3"] > means["HT-L2"],
            listed(means),
        )


EXPERIMENT: Experiment = Experiment(
    name="pinto-table-1",
    shows="V1-like and the best HT models on LFW",
    photographs="LFW",
    minutes=25,
    method="Pairs of whole aligned images are verified by ten-fold cross-validation on View 2, "
    "under the restricted protocol. The read-out named paper is the published one: four comparison "
    "kernels and an SVM. The one named svm standardises the vectors first. ± is the standard error "
    "over folds. Our screened models are also scored on the unshared pairs, which View 1 lacks.",
    differences="Faces are aligned by our detector, where the paper used LFW-a. The ranked models "
    "are the refined winners of our own screen, set beside the authors' of the same rank. ht-l3 "
    "has the parameters of their HT-L3-1st, but their draw of its filters is lost. Winners are "
    "chosen on View 1, which shares 758 of View 2's 6,000 pairs and 2,465 of its 4,281 people.",
    measure=measure,
    check=check,
    published={_TABLE: _ACCURACIES},
    published_errors={_TABLE: _ERRORS},
    formats={_TABLE: ".2%"},
)
