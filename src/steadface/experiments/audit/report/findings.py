"""What an audit found, in plain sentences. Every number in them is in the results."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from statistics import fmean

from steadface.experiments.audit.axes import AXES, is_unchanged
from steadface.experiments.audit.report.curves import Curves, by_axis, by_model, shared_rows
from steadface.experiments.audit.report.evidence import checked
from steadface.experiments.audit.report.wording import (
    BACKGROUNDS,
    amount,
    condition,
    level_ranges,
    regression,
)
from steadface.experiments.audit.results import (
    COMPOSITE,
    REQUIRED_ACCURACY,
    AuditResult,
    Row,
    Tolerance,
)
from steadface.report.gate import about_pass
from steadface.report.wording import Finding, listed, percent, rate, threshold

_WEAKNESSES_NAMED = 3
_NOTABLE_RISE = 0.1


def findings(result: AuditResult) -> list[Finding]:
    about_models = _about_axes if result.suite == "axes" else _about_levels
    return [*about_baseline(result), *about_models(result), *caveats(result)]


def caveats(result: AuditResult) -> list[Finding]:
    return [*_about_evidence(result), *_about_training(result), *_about_alignment(result)]


def regressions(result: AuditResult) -> list[str]:
    falls = result.baseline.regressions if result.baseline else []
    return [regression(fall, result.thing) for fall in falls]


def about_baseline(result: AuditResult) -> Iterator[Finding]:
    if result.baseline is None:
        return
    worse = dict.fromkeys(fall.model for fall in result.baseline.regressions)
    detail = f"{result.baseline.compared} of {len(result.rows)} results were compared."
    if worse:
        yield Finding(f"Failed: the baseline beats {listed(worse)} by more than chance.", detail)
    else:
        yield Finding("Passed: no model is worse than the baseline by more than chance.", detail)
    for one in result.baseline.models:
        if one.model not in worse:
            yield Finding(f"{one.model} passes.", about_pass(one))


def _about_levels(result: AuditResult) -> Iterator[Finding]:
    scenes = {background: curves for (_, background), curves in by_axis(result).items()}
    *_, background = scenes  # They are in order, and the last is the most like a real scene.
    curves = scenes[background]
    if len(curves) > 1:
        yield _widest_lead(curves, background)
    explained: set[float] = set()
    for model in _best_first(curves):
        yield _course(model, curves[model], explained)
    if len(scenes) > 1:
        yield _cost_of_background(next(iter(scenes.values())), curves)
    controls = (f"{rate(row.brightness)} at level {row.level}" for row in _ends(curves))
    yield Finding(
        f"Chance is {percent(shared_rows(curves)[0].chance)}.",
        f"A control that sees only each {result.thing}'s mean brightness has an accuracy of "
        f"{listed(controls)}. A model that does no better may be using brightness alone.",
    )


def _cost_of_background(plain: Curves, busy: Curves) -> Finding:
    before, after = (BACKGROUNDS[shared_rows(curves)[0].background] for curves in (plain, busy))
    changes = (
        f"{model} goes from {_mean(plain[model])} to {_mean(busy[model])}"
        for model in _best_first(busy)
    )
    return Finding(
        f"The background changes from {before} to {after}.",
        f"In mean accuracy over all levels, {listed(changes)}.",
    )


def _widest_lead(curves: Curves, background: str) -> Finding:
    """The two best models, and the best against the worst at the level that parts them most."""
    best, second, *_ = ranked = _best_first(curves)
    top, bottom = max(
        zip(curves[best], curves[ranked[-1]], strict=True),
        key=lambda pair: pair[0].accuracy - pair[1].accuracy,
    )
    detail = (
        f"On {BACKGROUNDS[background]}, {best} has a mean accuracy of {_mean(curves[best])} over "
        f"the levels, against {_mean(curves[second])} for {second}."
    )
    if top.accuracy - bottom.accuracy > top.std + bottom.std:
        detail += (
            f" At level {top.level} it leads {bottom.model} by "
            f"{100 * (top.accuracy - bottom.accuracy):.0f} points."
        )
    return _leader(curves, detail)


def _leader(curves: Curves, detail: str) -> Finding:
    best, second, *_ = _best_first(curves)
    pairs = list(zip(curves[best], curves[second], strict=True))
    lead = fmean(one.accuracy - other.accuracy for one, other in pairs)
    if lead > fmean(max(one.std, other.std) for one, other in pairs):
        return Finding(f"{best} is the most accurate.", detail)
    return Finding(f"{best} and {second} tie: they differ by no more than the error bars.", detail)


def _course(model: str, curve: list[Row], explained: set[float]) -> Finding:
    """How far one model holds, and where it ends. Only a level's first mention explains it."""
    held = list(takewhile(lambda row: row.accuracy >= REQUIRED_ACCURACY, curve))
    if held and (held[-1].level or held == curve):
        level = held[-1].level
        headline = f"{model} keeps an accuracy of 90% up to level {level}."
    else:
        level = curve[len(held)].level
        headline = f"{model} has an accuracy under 90% at level {level}."
    shown = curve if len(curve) <= 4 else curve[::2]
    accuracies = listed(f"{rate(row.accuracy)} at level {row.level}" for row in shown)
    detail = f"Its accuracy is {accuracies}."
    if level and level not in explained:
        explained.add(level)
        detail = f"That level varies {level_ranges(level)}, all at once. {detail}"
    if beaten := [str(row.level) for row in curve if row.level and row.accuracy <= row.brightness]:
        levels = "levels" if len(beaten) > 1 else "level"
        detail += f" At {levels} {listed(beaten)} it is no better than brightness alone."
    return Finding(headline, detail)


def _about_axes(result: AuditResult) -> Iterator[Finding]:
    changed = by_model(row for row in result.rows if not is_unchanged(row.axis, row.level))
    ranked = _best_first(changed)
    for model in ranked:
        if model in result.networks:
            yield from _false_non_matches(result, model, changed[model])
    if len(ranked) > 1:
        shares = listed(f"{_mean(changed[model])} for {model}" for model in ranked)
        detail = f"Over all changed images, the accuracy is {shares}."
        yield _leader(changed, detail)
    for model in ranked:
        yield _weaknesses(result, model, changed[model])
    if result.skin_tones:
        yield _about_skin_tones(result)
    common = shared_rows(changed)
    yield Finding(
        f"Chance is {percent(common[0].chance)}.",
        f"A control that sees only each {result.thing}'s mean brightness identifies "
        f"{rate(fmean(row.brightness for row in common))} of the changed images. "
        "Where a model does no better, it may be using brightness alone.",
    )


def _false_non_matches(result: AuditResult, model: str, rows: list[Row]) -> Iterator[Finding]:
    """State a network's FNMR, which rises long before it misnames anybody."""
    first = next(row for row in result.rows if row.model == model)
    if first.fnmr is None or first.threshold is None:
        return
    whose = "its card's" if model in result.card_thresholds else "the"
    detail = (
        f"It rejects that share of genuine pairs at {whose} threshold of "
        f"{threshold(first.threshold)}, where it accepts {rate(first.fmr)} of impostor pairs (FMR)."
    )
    mildest: dict[str, Row] = {}
    for row in rows:
        if (row.fnmr or 0) >= first.fnmr + _NOTABLE_RISE:
            mildest.setdefault(row.axis, row)
    rises = [f"{condition(row.axis, row.level)} ({rate(row.fnmr)})" for row in mildest.values()]
    if rises:
        detail += f" The FNMR is first 10 points or more higher at {listed(rises)}."
    else:
        detail += " No change raises the FNMR by 10 points."
    yield Finding(f"{model} has an FNMR of {rate(first.fnmr)} on unchanged images.", detail)


def _weaknesses(result: AuditResult, model: str, rows: list[Row]) -> Finding:
    tolerances = [one for one in result.tolerances if one.model == model]
    first = next(row for row in result.rows if row.model == model)
    start = f"On unchanged images its accuracy is {rate(first.accuracy)}"
    start += "." if first.eer is None else f", and its equal error rate is {percent(first.eer)}."
    if all(one.tolerance is None for one in tolerances):
        return Finding(f"{model} is no better than chance, even with nothing changed.", start)
    broken = sorted(
        (one for one in tolerances if not one.whole_range),
        key=lambda one: fmean(row.accuracy for row in rows if row.axis == one.axis),
    )
    if not (worst := broken[:_WEAKNESSES_NAMED]):
        return Finding(f"{model} never loses a tenth of its accuracy.", start)
    detail = f"{start} It loses a tenth of that accuracy {listed(map(_limit, worst))}."
    if steady := [_title(one) for one in tolerances if one.whole_range]:
        detail += f" It loses less over the whole range of {listed(steady)}."
    loses = "loses most" if len(tolerances) > 1 else "loses"
    return Finding(f"{model} {loses} accuracy to {listed(map(_title, worst))}.", detail)


def _limit(found: Tolerance) -> str:
    if not AXES[found.axis].graded:
        return f"with the {_title(found)}"
    return f"past {_title(found)} {amount(found.axis, found.tolerance or 0)}"


def _title(found: Tolerance) -> str:
    title = AXES[found.axis].title
    return title if title.isupper() else title.lower()


def _about_skin_tones(result: AuditResult) -> Finding:
    gaps = []
    for model in result.models:
        thirds = [one for one in result.skin_tones if one.model == model]
        low, *_, high = sorted(thirds, key=lambda one: one.accuracy)
        if low.high < high.low:
            gaps.append(
                f"{model} identifies {rate(high.accuracy)} of the {high.tone} heads and "
                f"{rate(low.accuracy)} of the {low.tone}"
            )
    caveat = "Rendered heads are no proof of fairness on people."
    if gaps:
        return Finding("Accuracy differs by skin tone.", f"{'; '.join(gaps)}. {caveat}")
    return Finding("Any gap in accuracy between skin tones could be chance.", caveat)


def _about_evidence(result: AuditResult) -> Iterator[Finding]:
    if result.suite != "axes" or result.thing != "head":
        return
    advice = "Use --photos to measure on your own photographs."
    if not (known := checked(result)):
        yield Finding("These figures have not been checked against photographs.", advice)
        return
    axes = dict.fromkeys(row.axis for row in result.rows)
    unchecked = [axis for axis in axes if all(one.axis != axis for one in known)]
    worst = max(known, key=lambda one: abs(one.eer_on_heads - one.eer_on_photographs))
    yield Finding(
        "Rendered heads have been checked against photographs for "
        f"{listed(axis for axis in axes if axis not in unchecked)}.",
        f"The widest gap was in {worst.axis}, where the equal error rate of three networks "
        f"averaged {rate(worst.eer_on_heads)} on heads and {rate(worst.eer_on_photographs)} on the "
        f"photographs of {worst.photographs}. "
        + (f"They have not been checked for {listed(unchecked)}. " if unchecked else "")
        + advice,
    )


def _about_training(result: AuditResult) -> Iterator[Finding]:
    models = result.provenance.settings.get("learned_from_heads")
    if models and result.thing == "head":
        yield Finding(
            f"Rendered heads flatter {listed(models)}, which learned from others like them.",
            "Use --photos for a fair comparison with other models.",
        )


def _about_alignment(result: AuditResult) -> Iterator[Finding]:
    if result.design == "photos":
        if result.rows[0].align == "truth":
            detail = "Use --align detect to test the detector on the changed images too."
            yield Finding("Faces are found before the change.", detail)
    elif aligned := dict.fromkeys(row.model for row in result.rows if row.align != "none"):
        detail = "Alignment undoes most changes of roll, position and scale."
        if len(aligned) < len(result.models):
            detail += " Use --align none to treat all models alike."
        yield Finding(f"Faces are aligned first for {listed(aligned)}.", detail)
    # Every model sees the same detections, so one model's rows tell it all.
    if rows := [row for row in shared_rows(by_model(result.rows)) if row.align == "detect"]:
        worst = max(rows, key=lambda row: row.missed / row.trials)
        share = sum(row.missed for row in rows) / sum(row.trials for row in rows)
        where = amount(worst.axis, worst.level)
        where = where if worst.axis == COMPOSITE else f"{worst.axis} {where}"
        yield Finding(
            f"The detector missed {percent(share)} of the faces.",
            f"They count as errors. It missed most at {where}: {worst.missed} of {worst.trials}."
            if share
            else "",
        )


def _best_first(curves: Curves) -> list[str]:
    return sorted(curves, key=lambda model: -fmean(row.accuracy for row in curves[model]))


def _ends(curves: Curves) -> list[Row]:
    """The first and last level at which anything varies."""
    rows = [row for row in shared_rows(curves) if row.level] or shared_rows(curves)
    return rows[:1] + rows[1:][-1:]


def _mean(rows: Sequence[Row]) -> str:
    return rate(fmean(row.accuracy for row in rows))
