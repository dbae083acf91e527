"""One model's figures, from its scores."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from steadface.datasets.dataset import Dataset
from steadface.experiments.evaluation import results
from steadface.experiments.evaluation.design import EvaluationDesign
from steadface.experiments.evaluation.grouping import GroupedRates
from steadface.experiments.evaluation.outputs import ModelOutput
from steadface.experiments.evaluation.pairing import Attempts
from steadface.experiments.evaluation.results import ScoredPair, Suspect
from steadface.experiments.evaluation.searching import search_rates
from steadface.scores.calibration import SearchCalibration
from steadface.scores.discarding import DiscardCurve, discard_curve
from steadface.scores.operating import OperatingPoint, curve_of, equal_error_rate, supported_rate
from steadface.scores.rates import Roc
from steadface.scores.stored import store
from steadface.scores.suspects import SuspectSearch
from steadface.scores.table import Scores
from steadface.scores.thresholds import digits_needed, set_threshold, set_thresholds

# Of each kind of pair.
WORST_SHOWN, WORST_LISTED = 6, 1000
_CURVE_RATES = [
    float(f"{step}e{power}") for power in range(-12, 0) for step in (1, 1.5, 2, 3, 4, 5, 7)
]


class Histogram(NamedTuple):
    """The share of each kind of pair between ``edges``."""

    edges: np.ndarray
    genuine: np.ndarray
    impostor: np.ndarray


class Assessment(NamedTuple):
    result: results.ModelResult
    histogram: Histogram
    suspects: list[Suspect]
    worst_pairs: list[ScoredPair]  # More than the result holds.
    search: SearchCalibration | None


def assess(
    data: Dataset, output: ModelOutput, attempts: Attempts, design: EvaluationDesign
) -> Assessment:
    scores, persons = attempts.scores, attempts.persons
    sign = -1 if output.distance else 1
    given = None if design.threshold is None else sign * design.threshold
    point, curve = OperatingPoint(scores, persons, design.fmr, given), curve_of(scores)
    frr = point.fnmr
    if attempts.failed_pairs.any():
        frr = OperatingPoint(attempts.with_failures(), persons, design.fmr, given).fnmr
    search = search_rates(data, output, attempts, design, point.threshold)
    grouped = [GroupedRates(column, attempts, point, design.kinds) for column in design.groupings]
    worst = [_worst(data, scores, same, sign) for same in (True, False)]
    tested = attempts.tested_rates(design.fmr, point.threshold)
    if search.tested_fnir is not None:
        tested["fnir"] = search.tested_fnir
    ends = 1 if output.scores is None else 2  # A pair with no score is one failure.
    result = results.ModelResult(
        model=output.name,
        distance=output.distance,
        heading=output.heading,
        **output.describe(),
        genuine=scores.count(True),
        impostor=scores.count(False),
        threshold=sign * point.threshold,
        target_threshold=sign * set_threshold(scores, design.fmr) if point.is_given else None,
        digits=digits_needed(scores, point.threshold),
        **point.fmr.interval().as_fields("fmr"),
        **point.fnmr.interval().as_fields("fnmr"),
        **frr.interval().as_fields("frr"),
        **equal_error_rate(scores, persons, curve).interval().as_fields("eer"),
        auc=curve.area(),
        failed_to_acquire=int(output.missed.sum()) // ends,
        failed_to_acquire_rate=float(output.missed.mean()),
        identification=search.rates,
        groups=[group for one in grouped for group in one.groups(data)],
        disparities=[one.disparity(sign) for one in grouped],
        discards=list(_discards(point, design)),
        worst_pairs=[pair for pairs in worst for pair in _each_picture_once(pairs)],
        curve=_curve(scores, curve, sign),
        fingerprint=output.fingerprint,
        pairing={name: store(rate) for name, rate in tested.items()},
    )
    suspects = list(_suspects(data, output, attempts))
    histogram = _histogram(scores, sign)
    return Assessment(result, histogram, suspects, worst[0] + worst[1], search.calibration)


def _discards(point: OperatingPoint, design: EvaluationDesign) -> Iterator[DiscardCurve]:
    genuine = point.scores[point.scores.same]
    for name, values in design.measures.items():
        if len(np.unique(values[np.isfinite(values)])) > 1:
            yield discard_curve(genuine, point.threshold, name, values, keeps_higher=name != "yaw")


def _worst(data: Dataset, scores: Scores, same: bool, sign: int) -> list[ScoredPair]:
    rows = np.flatnonzero(scores.same == same)
    order = np.argsort(scores.score[rows] if same else -scores.score[rows], kind="stable")
    worst = scores[rows[order[:WORST_LISTED]]]
    return [
        ScoredPair(data.names[min(ends)], data.names[max(ends)], same, sign * score)
        for ends, score in zip(worst.samples.tolist(), worst.score.tolist(), strict=True)
    ]


def _each_picture_once(pairs: list[ScoredPair]) -> list[ScoredPair]:
    """Choose the worst pairs that share no picture, so that one bad picture fills no page."""
    shown: list[ScoredPair] = []
    for pair in pairs:
        if all({pair.first, pair.second}.isdisjoint((one.first, one.second)) for one in shown):
            shown.append(pair)
        if len(shown) == WORST_SHOWN:
            break
    return shown


def _curve(scores: Scores, curve: Roc, sign: int) -> results.DetCurve:
    lowest = supported_rate(scores.count(False))
    rates = [lowest, *(rate for rate in _CURVE_RATES if rate > lowest)]
    thresholds = sign * set_thresholds(scores, rates)
    return results.DetCurve(rates, curve.misses_at(np.array(rates)).tolist(), thresholds.tolist())


def _histogram(scores: Scores, sign: int) -> Histogram:
    low, high = sorted(sign * float(end) for end in (scores.score.min(), scores.score.max()))
    edges = np.linspace(low, max(high, low + 1e-6), 61)

    def shares(same: bool) -> np.ndarray:
        values = sign * (scores.genuine if same else scores.impostor)
        return np.histogram(values, edges, weights=scores.weights(same))[0] / scores.count(same)

    return Histogram(edges, shares(True), shares(False))


def _suspects(data: Dataset, output: ModelOutput, attempts: Attempts) -> Iterator[Suspect]:
    """Yield the suspects. They stay in the figures, since a model must not choose its test."""
    names, people = data.names, data.people
    if output.vectors is None or people is None or data.pairs is not None:
        return
    rows, similarity = np.flatnonzero(~output.missed), output.model.similarity
    search = SuspectSearch(output.vectors, attempts.labels, rows, similarity, attempts.scores)
    for row, _, peer, other in search.label_errors():
        like, whom = (None, None) if other is None else (names[other], people[other])
        yield Suspect(names[row], results.MISLABELLED, people[row], like, whom, peer=names[peer])
    found = {
        results.SAME_PERSON: search.split_people(),
        results.EDITED_COPY: search.edited_copies(),
    }
    for kind, pairs in found.items():
        for first, second, score in pairs:
            # Copying lengthens a name.
            other, row = sorted((second, first), key=lambda end: len(names[end]))
            yield Suspect(names[row], kind, people[row], names[other], people[other], score=score)
