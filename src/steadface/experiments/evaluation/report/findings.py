"""What an evaluation found, in sentences for somebody who has to decide."""

from collections import Counter
from collections.abc import Iterator

from steadface.base.terminal import counted
from steadface.experiments.evaluation.report.tables import (
    about_ratio,
    points,
    ranking_measure,
    search_threshold,
    short_names,
)
from steadface.experiments.evaluation.results import (
    DUPLICATE,
    EDITED_COPY,
    MISLABELLED,
    SAME_PERSON,
    Disparity,
    Evaluation,
    GateCheck,
    Group,
    ModelComparison,
    ModelResult,
)
from steadface.report import wording
from steadface.report.gate import MEASURES, about_pass, about_thresholds
from steadface.report.wording import Finding, listed, rate
from steadface.scores.identification import USUAL_FPIR
from steadface.scores.rates import LEAST_FALSE_MATCHES

_NOTABLE_EXCESS = 1.2  # Of the FMR within groups over that of all pairs.


def findings(result: Evaluation) -> list[Finding]:
    first = [_choice, _rivals] if result.threshold is None else [_at_threshold]
    if result.gallery:
        first = [
            _search,
            _rivals,
            _few_searches,
            _choice if result.threshold is None else _at_threshold,
        ]
    parts = *first, _moved, _gaps, _within_groups, _failures, _suspects, _unknown_people
    return [finding for part in parts for finding in part(result)]


def scope(result: Evaluation) -> str:
    """Say what was evaluated."""
    best, text = result.best, f"{result.source} has "
    if result.pictures:
        people = f" of {counted(result.people, 'person')}" if result.people else ""
        text += f"{counted(result.pictures, 'image')}{people}. They make "
    text += (
        f"{counted(best.genuine, 'genuine pair')}, which show one person, and "
        f"{counted(best.impostor, 'impostor pair')}, which show two."
    )
    across = result.provenance.settings.get("across")
    return f"{text} Only pairs whose images differ in {across} are counted." if across else text


def about_baseline(result: Evaluation) -> list[Finding]:
    if result.baseline is None:
        return []
    if not result.passed:
        return [_failure(result, check) for check in result.baseline if check.worse]
    found = [Finding("Passed: no model is clearly worse than the baseline.")]
    for model, summary in zip(result.models, result.gate, strict=False):
        check = next(check for check in result.baseline if check.model == model.model)
        headline = (
            f"{model.model} has an {MEASURES[check.measure]} of {rate(check.after)}, where "
            f"{check.baseline_model} had {rate(check.before)}."
        )
        found.append(Finding(headline, about_pass(summary, model.distance)))
    return found


def _failure(result: Evaluation, check: GateCheck) -> Finding:
    detail = (
        f"Its {MEASURES[check.measure]} went from {rate(check.before)} to {rate(check.after)}. "
        f"The gate estimates the change at {points(check.change)}. It weighs every person the "
        "same, and averages a rate at a target over nearby thresholds."
    )
    if result.threshold is not None:
        place = [model.model for model in result.models].index(check.model)
        detail += about_thresholds(result.gate[place], result.models[place].distance)
    return Finding(
        f"Failed: {check.model} is worse than the baseline's {check.baseline_model}.", detail
    )


def _at_threshold(result: Evaluation) -> Iterator[Finding]:
    """State each model's rates. One threshold is stricter for some, so none is called best."""
    names = short_names(result)
    for model in result.ranked:
        fmr, fnmr = (wording.bounded(model, name) for name in ("fmr", "fnmr"))
        assert model.target_threshold is not None
        at, better = (
            wording.threshold(one, model.distance, model.digits)
            for one in (model.threshold, model.target_threshold)
        )
        yield Finding(
            f"At {at}, {names[model.model]} has an FMR of {fmr[0]}% and an FNMR of {fnmr[0]}%.",
            f"On other people like these, expect it to accept {fmr[1]}% to {fmr[2]}% of impostor "
            f"pairs (FMR), and to reject {fnmr[1]}% to {fnmr[2]}% of genuine pairs (FNMR). For an "
            f"FMR of {rate(result.target_fmr)}, the threshold would be {better}.",
        )


def _search(result: Evaluation) -> Iterator[Finding]:
    best, found = result.best, result.best.identification
    assert found is not None
    if found.threshold is None:
        yield Finding(
            "There are too few searches to set a threshold for the gallery.",
            f"With no threshold, {short_names(result)[best.model]} ranks the right person first "
            f"in {rate(found.rank1)} of the searches for enrolled people.",
        )
        return
    fnir, low, high = wording.bounded(found, "fnir")
    rule = (
        f"a score of {search_threshold(best, found.threshold)} or more in a search among "
        f"{counted(found.enrolled, 'person')}"
    )
    yield Finding(
        _advice(result, rule),
        f"It then gives a name to {rate(found.fpir)} of strangers, who are not enrolled (FPIR). It "
        f"misses the right person in {fnir}% of the searches for enrolled people (FNIR). On other "
        f"people like these, expect an FNIR of {low}% to {high}%.",
    )


def _few_searches(result: Evaluation) -> Iterator[Finding]:
    found = result.best.identification
    assert found is not None
    strangers = found.strangers + found.searches * found.left_out
    is_usual = found.threshold is not None and result.provenance.settings["fpir"] is None
    if is_usual and strangers < LEAST_FALSE_MATCHES / USUAL_FPIR:
        _, low, high = wording.bounded(found, "fpir")
        yield Finding(
            f"There are too few searches to measure an FPIR of {rate(USUAL_FPIR)}.",
            f"That takes {LEAST_FALSE_MATCHES / USUAL_FPIR:,.0f} images of strangers. On other "
            f"strangers like these, expect this threshold to give an FPIR of {low}% to {high}%.",
        )


def _choice(result: Evaluation) -> Iterator[Finding]:
    best = result.best
    at = wording.threshold(best.threshold, best.distance, best.digits)
    rule = f"a distance of {at} or less" if best.distance else f"a score of {at} or more"
    # With tied scores, the threshold can fall well short of the target.
    accepted = wording.one_in(best.fmr, "impostor pair")
    fnmr, low, high = wording.bounded(best, "fnmr")
    detail = (
        f"The FMR is then {rate(best.fmr)}: it accepts {accepted}. The FNMR is {fnmr}%: it rejects "
        f"that share of genuine pairs. On other people like these, expect an FNMR of {low}% to "
        f"{high}%."
    )
    if not (result.gallery and best.identification):
        yield Finding(_advice(result, rule), detail)
        return
    if (fpir := best.identification.fpir_at_pair_threshold) is not None:
        detail += (
            f" A one-to-one threshold is not for searching: this one would give an FPIR of "
            f"{rate(fpir)} here, and more as the gallery grows."
        )
    yield Finding(f"To compare two images one to one, accept {rule}.", detail)


def _advice(result: Evaluation, rule: str) -> str:
    """Name the best model, or those that tie, with the ``rule`` for what to accept."""
    names, best = short_names(result), result.best.model
    advice = f"With {names[best]}, accept {rule}."
    if tied := [rival for rival, one in _with_best(result).items() if not _leads(result, one)]:
        return f"{listed(names[model] for model in (best, *tied))} tie. {advice}"
    return f"{names[best]} does best. Accept {rule}." if len(result.models) > 1 else advice


def _rivals(result: Evaluation) -> Iterator[Finding]:
    """State leads and ties, each in the measure that showed it."""
    names, models = short_names(result), {model.model: model for model in result.models}
    beaten = [rival for rival, one in _with_best(result).items() if _leads(result, one)]
    tied = [rival for rival in _with_best(result) if rival not in beaten]
    measure = ranking_measure(result)

    def rates(rivals: list[str]) -> str:
        shares = (
            f"{rate(getattr(models[one], measure))} for {names[one]}"
            for one in (result.best.model, *rivals)
        )
        failures = ", which counts failures to acquire," * (measure == "frr")
        return f"The {MEASURES[measure]}{failures} is {listed(shares)}."

    if beaten:
        whom = listed(names[model] for model in beaten)
        headline = f"{names[result.best.model]} leads {whom} by more than chance."
        yield Finding(headline, rates(beaten))
    by_eer = [one for one in _with_best(result).values() if one.measure == "eer"]
    if tied:
        advice = "" if by_eer else " Choose by speed or size, or test on more people."
        yield Finding("The difference within the tie could be chance.", rates(tied) + advice)
    for one in by_eer:
        better, worse = (one.first, one.second)[:: 1 if one.better == one.first else -1]
        yield Finding(
            f"{names[better]} has a lower equal error rate (EER) than {names[worse]}, by more "
            "than chance.",
            f"It is {rate(models[better].eer)}, against {rate(models[worse].eer)}.",
        )


def _with_best(result: Evaluation) -> dict[str, ModelComparison]:
    """Each other model's comparison with the best."""
    best = result.best.model
    return {
        one.second if one.first == best else one.first: one
        for one in result.comparisons
        if best in (one.first, one.second)
    }


def _leads(result: Evaluation, comparison: ModelComparison) -> bool:
    return comparison.measure != "eer" and comparison.better == result.best.model


def _moved(result: Evaluation) -> Iterator[Finding]:
    if result.fmr_moved:
        yield Finding(
            "There are too few images to measure an FMR of 0.1%.",
            f"The lowest FMR that {min(model.impostor for model in result.models):,} impostor "
            f"pairs can measure is {rate(result.target_fmr)}, so that is used.",
        )


def _gaps(result: Evaluation) -> Iterator[Finding]:
    even = []
    for column in result.provenance.settings["by"]:
        groups = [group for group in result.best.groups if group.column == column]
        if said := [text for name in ("fnmr", "fmr") if (text := _gap(groups, name))]:
            ratios = (
                about_ratio(ratio, name)
                for one in result.best.disparities
                for name, ratio in (("FNMR", one.fnmr_ratio), ("FMR", one.fmr_ratio))
                if one.column == column and ratio and ratio.low > 1
            )
            yield Finding(f"Its error rates differ by {column}.", " ".join([*said, *ratios]))
        elif any(group.fnmr_gap or group.fmr_gap for group in groups):
            even.append(column)
    if even:
        yield Finding(
            f"The gaps by {listed(even)} could be chance.",
            "There may still be a gap that these people are too few to show.",
        )


def _within_groups(result: Evaluation) -> Iterator[Finding]:
    """State the FMR within groups, since an impostor can choose whom to pose as."""
    best = result.best
    promised = result.target_fmr if result.threshold is None else best.fmr
    for one in best.disparities:
        if promised and one.fmr_within and one.fmr_within >= _NOTABLE_EXCESS * promised:
            yield Finding(
                f"Impostor pairs within one “{one.column}” group have an FMR of "
                f"{rate(one.fmr_within)}, which is {one.fmr_within / promised:.1f} times the "
                "overall rate.",
                about_group_threshold(result, best, one),
            )


def about_group_threshold(result: Evaluation, model: ModelResult, found: Disparity) -> str:
    assert found.threshold is not None
    at = wording.threshold(found.threshold, model.distance, model.digits)
    return (
        f"The threshold {at} holds the FMR to {rate(result.target_fmr)} within every group. "
        f"The overall FNMR is then {rate(found.fnmr)}."
    )


def _gap(groups: list[Group], name: str) -> str:
    """Of the real gaps, that of the group which fares worst."""
    gaps = [(getattr(group, f"{name}_gap"), group) for group in groups]
    real = [(gap.difference, group) for gap, group in gaps if gap and gap.real]
    if name == "fmr":  # That men are seldom taken for women is no gap between them.
        real = [(gap, group) for gap, group in real if gap > 0 or _is_one(group)]
    if not real:
        return ""
    difference, group = max(real, key=lambda two: (two[0] > 0, abs(two[0])))
    own = getattr(group, name)
    others = (
        "within the other groups" if name == "fmr" and _is_one(group) else "for the other pairs"
    )
    return (
        f"The {MEASURES[name]} is {rate(own)} for “{group.group}”, "
        f"and {rate(round(abs(own - difference), 12))} {others}."
    )


def _is_one(group: Group) -> bool:
    return group.values[0] == group.values[1]


def _failures(result: Evaluation) -> Iterator[Finding]:
    best = result.best
    if count := best.failed_to_acquire:
        share = rate(best.failed_to_acquire_rate)
        yield Finding(
            f"No face was found in {counted(count, 'image')} ({share})."
            if result.pictures
            else f"There is no score for {counted(count, 'pair')} ({share}).",
            "The FMR and the FNMR leave these failures to acquire out. The false-reject rate (FRR) "
            f"counts their genuine pairs as rejected, and is {rate(best.frr)}.",
        )


def _suspects(result: Evaluation) -> Iterator[Finding]:
    kinds = Counter(suspect.kind for suspect in result.suspects)
    if count := kinds[MISLABELLED]:
        yield Finding(
            f"{counted(count, 'image')} may be filed under the wrong person.",
            "Such images still count, and they make a model look worse than it is.",
        )
    if count := kinds[SAME_PERSON]:
        yield Finding(
            f"{counted(count, 'person')} may be filed under two names.",
            "Those pairs count as impostor pairs, which makes the threshold too strict.",
        )
    if count := kinds[EDITED_COPY]:
        yield Finding(
            f"{counted(count, 'image')} may be an edited copy of another, or from the same moment.",
            "Such images still count, and they make a model look better than it is.",
        )
    if count := kinds[DUPLICATE]:
        yield Finding(
            f"{counted(count, 'duplicate')} {'was' if count == 1 else 'were'} left out.", ""
        )


def _unknown_people(result: Evaluation) -> Iterator[Finding]:
    if result.people is None:
        yield Finding(
            "The source does not say who is who.",
            "If the same people appear in many pairs, the intervals are too narrow.",
        )
