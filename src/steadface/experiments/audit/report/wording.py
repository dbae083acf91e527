"""Amounts, conditions and lists as a reader would say them."""

import re

from steadface.experiments.audit.axes import AXES, is_unchanged
from steadface.experiments.audit.results import COMPOSITE, Regression, Tolerance
from steadface.report.wording import percent
from steadface.stimuli.variation import UNITS

BACKGROUNDS = {
    "none": "a black background",
    "noise": "white noise",
    "scrambled": "scrambled photographs",
    "natural": "natural backgrounds",
}


def amount(axis: str, value: float) -> str:
    """``30°``, ``×1.25`` or ``level 2``."""
    if axis == COMPOSITE:
        return f"level {_rounded(axis, value)}"
    if not AXES[axis].graded:
        return "worn" if value else "none"
    return AXES[axis].form.format(_rounded(axis, value))


def reach(found: Tolerance) -> str:
    """A tolerance without its interval."""
    if found.tolerance is None:
        return "none"
    if not _graded(found):
        return "holds" if found.whole_range else "falls"
    return ("holds to " if found.whole_range else "") + amount(found.axis, found.tolerance)


def interval(found: Tolerance) -> str:
    """A tolerance's interval, or nothing if its ends agree."""
    if not _graded(found):
        return "" if found.low == found.high or found.tolerance is None else "unsure"
    low, high = _rounded(found.axis, found.low), _rounded(found.axis, found.high)
    return "" if low == high or found.tolerance is None else f"{low}–{high}"


def _graded(found: Tolerance) -> bool:
    return found.axis == COMPOSITE or AXES[found.axis].graded


def condition(axis: str, level: float) -> str:
    """``blur 4 px``, ``mask`` or ``unchanged``."""
    if is_unchanged(axis, level):
        return "unchanged"
    return f"{axis} {amount(axis, level)}" if AXES[axis].graded else axis


def level_ranges(level: float) -> str:
    yaw, pitch, shift, scale = (level * UNITS[name] for name in ("yaw", "pitch", "x", "scale"))
    return f"yaw ±{yaw:g}°, pitch ±{pitch:g}°, position ±{shift:.0%} and size ±{100 * scale:g}%"


def regression(fall: Regression, thing: str) -> str:
    if fall.axis == COMPOSITE:
        where = "over all levels" if fall.level is None else f"at level {fall.level}"
        where += f" with {fall.faces} {thing}s on {BACKGROUNDS[fall.background]}"
    elif fall.level is None:
        where = f"over the whole {fall.axis} axis"
    elif is_unchanged(fall.axis, fall.level):
        where = "on unchanged images"
    else:
        where = f"at {condition(fall.axis, fall.level)}"
    change = f"Its accuracy goes from {percent(fall.baseline)} to {percent(fall.accuracy)}"
    if fall.measure != "accuracy" and fall.loss:
        change += f", and its {fall.measure.upper()} rises by {100 * fall.loss:.1f} points"
    noise = f"{100 * fall.noise:.1f} points"
    return f"{fall.model} is worse {where}. {change}. Chance explains up to {noise}."


def _rounded(axis: str, value: float) -> str:
    digits = 2 if axis == "scale" else 1 if value < 10 else 0
    return f"{round(value, digits):g}"


def for_objects(about: str) -> str:
    """What an axis does, without a word of faces."""
    return re.sub(r"\b(head|face)\b", "object", about.partition(" The eyes")[0])
