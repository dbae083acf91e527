"""One model's rates in a search of a gallery, and its thresholds for larger ones."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from steadface.base.errors import InputError
from steadface.datasets.dataset import Dataset
from steadface.experiments.evaluation.design import EvaluationDesign
from steadface.experiments.evaluation.outputs import ModelOutput
from steadface.experiments.evaluation.pairing import Attempts
from steadface.experiments.evaluation.results import SearchPoint, SearchRates
from steadface.scores.calibration import SearchCalibration, calibrate
from steadface.scores.identification import USUAL_FPIR, Searches, first_pictures, search
from steadface.scores.intervals import Estimate
from steadface.scores.operating import HIGHEST_RATE, OperatingPoint, rates_at, supported_rate
from steadface.scores.rates import LEAST_FALSE_MATCHES

_ROUND_NUMBERS = [step * 10**power for power in range(9) for step in (1, 2, 5)]
_MOST_GROWTH = 50  # Of a gallery, for which a threshold is still estimated.


class SearchOutcome(NamedTuple):
    """Only the design's own gallery gives the last two."""

    rates: SearchRates | None = None
    tested_fnir: Estimate | None = None  # By which models are ranked and gated.
    calibration: SearchCalibration | None = None  # For the model's card.


def search_rates(
    data: Dataset,
    output: ModelOutput,
    attempts: Attempts,
    design: EvaluationDesign,
    pair_threshold: float,
) -> SearchOutcome:
    """Search the design's gallery, or else one of each person's first picture."""
    labels, in_gallery = attempts.labels, design.in_gallery
    if output.vectors is None or data.pairs is not None:
        return SearchOutcome()
    if in_gallery is None:
        if design.kinds is not None and design.fpir is None:
            return SearchOutcome()  # First pictures would be of any kind.
        in_gallery = first_pictures(labels, output.missed)
    elif output.missed[in_gallery].all():
        raise InputError(f"{data.source}: no picture of the gallery could be acquired")
    searches = search(output.vectors, labels, output.missed, in_gallery, output.model.similarity)
    scores = searches.scores
    rates = SearchRates(
        enrolled=searches.enrolled,
        pictures=searches.pictures,
        searches=len(searches.rank),
        strangers=searches.strangers,
        left_out=scores.count(False) > searches.strangers,
        **searches.found_within(1).interval().as_fields("rank1"),
        **searches.found_within(5).interval().as_fields("rank5"),
    )
    target, tested = _target(data.source, scores.count(False), design.fpir), None
    if design.in_gallery is not None:
        tested = searches.tested_fnir(design.fpir or _tested_fpir(labels, in_gallery, searches))
    if target > HIGHEST_RATE:
        return SearchOutcome(rates, tested)
    if design.in_gallery is not None:
        # This threshold goes on the card, so a lack of strangers must not make it more lenient.
        target = design.fpir or USUAL_FPIR
    point = OperatingPoint(scores, searches.persons, target)
    rates = replace(
        rates,
        target_fpir=target,
        threshold=point.threshold,
        **point.fmr.interval().as_fields("fpir"),
        **point.fnmr.interval().as_fields("fnir"),
        fpir_at_pair_threshold=rates_at(scores, pair_threshold)[0],
    )
    if design.in_gallery is None:
        return SearchOutcome(rates)
    rates = replace(rates, curve=list(_curve(searches, target)))
    if not (quantiles := calibrate(scores, Path(data.source).resolve().name, None)):
        return SearchOutcome(rates, tested)
    found = SearchCalibration(rates.enrolled, searches.pictures, target, point.threshold, quantiles)
    return SearchOutcome(replace(rates, estimates=list(_estimates(searches, found))), tested, found)


def _tested_fpir(labels: np.ndarray, in_gallery: np.ndarray, searches: Searches) -> float | None:
    """Return the usual FPIR, or the lowest that the searches support, or None if they support none.

    Failures to acquire are counted in, so that every model is tested at the same rate.
    """
    probes = labels[~in_gallery]
    strangers = int(np.isin(probes, labels[in_gallery], invert=True).sum())
    lowest = supported_rate(strangers if supported_rate(strangers) <= HIGHEST_RATE else len(probes))
    is_measurable = lowest <= HIGHEST_RATE and searches.scores.count(False)
    return max(USUAL_FPIR, lowest) if is_measurable else None


def _target(source: str, non_mated: int, asked: float | None) -> float:
    lowest = supported_rate(non_mated)
    if asked is not None and asked * non_mated < LEAST_FALSE_MATCHES - 1e-9:
        raise InputError(
            f"{source}: {non_mated:,} searches for strangers cannot measure an FPIR of {asked:g}, "
            f"which takes {ceil(LEAST_FALSE_MATCHES / asked - 1e-6):,}"
            + f"; the lowest that they support is --fpir {lowest:g}"
            * (lowest <= HIGHEST_RATE)
        )
    return asked or max(USUAL_FPIR, lowest)


def _curve(searches: Searches, target: float) -> Iterator[SearchPoint]:
    lowest = supported_rate(searches.scores.count(False))
    others = {1 / number for number in _ROUND_NUMBERS if lowest <= 1 / number <= HIGHEST_RATE}
    for fpir in sorted({target, *others}):
        point = OperatingPoint(searches.scores, searches.persons, fpir)
        misses = point.fnmr.interval().as_fields("fnir")
        yield SearchPoint(
            enrolled=searches.enrolled, fpir=fpir, threshold=point.threshold, **misses
        )


def _estimates(searches: Searches, found: SearchCalibration) -> Iterator[SearchPoint]:
    """Estimate for larger galleries. Above the threshold, few mates are outscored."""
    for enrolled in _ROUND_NUMBERS:
        if 1.2 < (growth := enrolled / found.enrolled) <= _MOST_GROWTH:
            threshold = found.threshold_for(found.fpir, growth)
            yield SearchPoint(
                enrolled=enrolled,
                fpir=found.fpir,
                threshold=threshold,
                fnir=rates_at(searches.scores, threshold)[1],
                extrapolated=not found.searches.covers(found.rate_here(found.fpir, growth)),
            )
