"""Amounts, conditions and lists as a reader would say them."""

import re
from collections.abc import Iterable

from steadface.protocols.audit.axes import AXES
from steadface.protocols.audit.results import COMPOSITE, Regression, Tolerance
from steadface.report.page import percent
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
    return AXES[axis].form.format(_rounded(axis, value))


def reach(found: Tolerance) -> str:
    """A tolerance without its interval."""
    if found.tolerance is None:
        return "none"
    return ("all, to " if found.whole_range else "") + amount(found.axis, found.tolerance)


def interval(found: Tolerance) -> str:
    """A tolerance's interval, or nothing if every resample agrees."""
    low, high = _rounded(found.axis, found.low), _rounded(found.axis, found.high)
    return "" if low == high or found.tolerance is None else f"{low}–{high}"


def level_ranges(level: float) -> str:
    yaw, pitch, shift, scale = (level * UNITS[name] for name in ("yaw", "pitch", "x", "scale"))
    return f"yaw ±{yaw:g}°, pitch ±{pitch:g}°, position ±{shift:.0%} and size ±{100 * scale:g}%"


def regression(fall: Regression, thing: str) -> str:
    if fall.axis == COMPOSITE:
        where = "over all levels" if fall.level is None else f"at level {fall.level}"
        where += f" with {fall.faces} {thing}s on {BACKGROUNDS[fall.background]}"
    elif fall.level is None:
        where = f"over the whole {fall.axis} axis"
    else:
        where = f"at {fall.axis} {amount(fall.axis, fall.level)}"
    return (
        f"{fall.model} is worse {where}: from {percent(fall.baseline)} to "
        f"{percent(fall.accuracy)}, where noise explains {100 * fall.noise:.1f} points"
    )


def listed(phrases: Iterable[str]) -> str:
    """``a``, ``a and b`` or ``a, b and c``."""
    *most, last = phrases
    return f"{', '.join(most)} and {last}" if most else last


def _rounded(axis: str, value: float) -> str:
    digits = 2 if axis == "scale" else 1 if value < 10 else 0
    return f"{round(value, digits):g}"


def for_objects(about: str) -> str:
    """What an axis does, without a word of faces."""
    return re.sub(r"\b(head|face)\b", "object", about.partition(" The eyes")[0])
