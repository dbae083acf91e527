"""Findings, rates, thresholds and lists as a reader would say them."""

from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from steadface.scores.thresholds import LEAST_DIGITS, rounded_up


class Finding(NamedTuple):
    headline: str
    detail: str = ""


def percent(fraction: float | None, digits: int = 1) -> str:
    return "–" if fraction is None else f"{100 * fraction:.{digits}f}%"


def rate(fraction: float | None) -> str:
    """Two digits that count, and no rounding up to 100%."""
    return "–" if fraction is None else f"{_hundredths(fraction)}%"


def bounded(owner: object, name: str) -> tuple[str, str, str]:
    """The rate of that ``name`` and its bounds, in per cent. Close ones get a digit more."""
    value, low, high = (getattr(owner, name + end) for end in ("", "_low", "_high"))
    fine = high - low < 0.05
    return _hundredths(value, fine), _hundredths(low, fine), _hundredths(high, fine)


def one_in(fraction: float, noun: str) -> str:
    """``1 pair in 1,000``, ``no pair``, or ``that share of pairs`` where they are many."""
    if fraction > 0.1:
        return f"that share of {noun}s"
    return f"1 {noun} in {float(f'{1 / fraction:.2g}'):,.0f}" if fraction else f"no {noun}"


def points(*interval: float) -> str:
    """A difference and its two bounds, as ``+2.3 points (+1 to +3.5)``."""
    low, middle, high = (
        "+−"[value < 0] * (value != 0) + _hundredths(abs(value)) for value in sorted(interval)
    )
    return f"{middle} points ({low} to {high})"


def threshold(value: float, distance: bool = False, digits: int = LEAST_DIGITS) -> str:
    """Rounded towards refusing, so that typing it in accepts no more impostors."""
    sign = -1 if distance else 1
    return f"{sign * rounded_up(sign * value, digits):.{digits}g}"


def listed(phrases: Iterable[str]) -> str:
    """``a``, ``a and b`` or ``a, b and c``."""
    *most, last = phrases
    return f"{', '.join(most)} and {last}" if most else last


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Each model without its folder, unless that alone tells two apart."""
    short: Sequence[str] = [PureWindowsPath(name).name or name for name in names]
    return dict(zip(names, short if len(set(short)) == len(names) else names, strict=True))


def _hundredths(fraction: float, fine: bool = False) -> str:
    value = 100 * fraction
    if (10 if fine else 90) < value < 100 - 1e-7:
        return f"{min(value, 99.9):.1f}"
    return f"{value:.0f}" if value >= 10 else f"{float(f'{value:.2g}'):f}".rstrip("0").rstrip(".")
