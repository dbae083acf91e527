"""The audit's page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from steadface.base.storage import PathLike
from steadface.experiments.audit.axes import AXES
from steadface.experiments.audit.levels import HEADS
from steadface.experiments.audit.report import curves, tables, wording
from steadface.experiments.audit.report.findings import findings, regressions
from steadface.experiments.audit.results import COMPOSITE, AuditResult, Condition
from steadface.report import plots
from steadface.report.page import write_page
from steadface.report.wording import listed
from steadface.samples import crops

_THUMBNAIL_SIZE = 200
_CLOSE_UP = (40.0, 40.0, 210.0, 210.0)
_AXES_OF_THE_FRAME = (COMPOSITE, "position", "scale", "background")  # A close-up would hide them.
# A sitting has its own amount of these, so their first step is no zero.
_AXES_OF_THE_DAY = ("yaw", "pitch", "roll", "light-side", "light-above", "expression")
_GLYPHS = dict(zip("osD^vPX*", "●■◆▲▼✚✖★", strict=True))


class Panel(NamedTuple):
    title: str
    about: str
    plot: str
    pictures: Sequence[tuple[str, str]] = ()  # Each step's label and address.
    missed: str = ""


def write_report(
    path: PathLike,
    result: AuditResult,
    examples: Mapping[Condition, np.ndarray],
    portraits: Sequence[np.ndarray],
) -> None:
    """``examples`` holds one picture of each condition, and ``portraits`` one of each head."""
    groups = curves.by_axis(result)
    styles = map(plots.series, range(len(result.models)))
    settings = result.provenance.settings
    confused = {head for one in result.confusions for head in (one.head, one.taken_for)}
    write_page(
        path,
        "audit.html",
        result=result,
        settings=settings,
        faces=max(row.faces for row in result.rows),
        findings=findings(result),
        regressions=regressions(result),
        legend=[
            (model, style["color"], _GLYPHS[style["marker"]])
            for model, style in zip(result.models, styles, strict=True)
        ],
        margin=curves.MARGIN,
        panels=[_panel(group, examples, len(groups) == 1, result) for group in groups.values()],
        head_count_panels=_head_count_panels(result),
        fnmr=tables.fnmr_table(result),
        tables=tables.summary_tables(result),
        errors=tables.error_table(result) if result.suite == "axes" else None,
        evidence=tables.evidence_table(result),
        names=settings.get("people"),
        skin_tones=tables.skin_tone_table(result) if result.skin_tones else None,
        portraits={head: plots.picture_uri(portraits[head]) for head in sorted(confused)},
        alignments={row.model: row.align for row in result.rows},
        unit_ranges=wording.level_ranges(1),
        scenes_needed=_scenes_needed(result),
    )


def _panel(
    group: curves.Curves, examples: Mapping[Condition, np.ndarray], wide: bool, result: AuditResult
) -> Panel:
    rows = curves.shared_rows(group)
    axis = rows[0].axis
    if axis == COMPOSITE:
        title, about = f"On {wording.BACKGROUNDS[rows[0].background]}", ""
        labels = [f"Level {row.level}" for row in rows]
    else:
        title, about = AXES[axis].title, AXES[axis].about
        if result.thing == "object":
            about = wording.for_objects(about)
        elif result.thing == "face":
            about = about.replace("The head", "The photograph")
        labels = [wording.amount(axis, row.level) for row in rows]
        if result.design == "sittings" and axis in _AXES_OF_THE_DAY:
            labels[0] = "as is"
    missed = [
        f"{row.missed} of {row.trials} at {label}"
        for row, label in zip(rows, labels, strict=True)
        if row.missed
    ]
    return Panel(
        title,
        about,
        curves.plot(group, labels, 5.8, 3.2) if wide else curves.plot(group, labels),
        [
            (label, _thumbnail(examples[row.condition], axis))
            for row, label in zip(rows, labels, strict=True)
        ],
        listed(missed) if missed else "",
    )


def _head_count_panels(result: AuditResult) -> list[Panel]:
    """Accuracy by number of heads, at every other level on the last background."""
    rows = [row for row in result.rows if row.background == result.rows[-1].background]
    counts = dict.fromkeys(row.faces for row in rows)
    if len(counts) == 1:
        return []
    levels = sorted({row.level for row in rows}, reverse=True)[::2][::-1]
    return [
        Panel(
            f"Level {level}",
            f"On {wording.BACKGROUNDS[rows[0].background]}.",
            curves.plot(
                curves.by_model(row for row in rows if row.level == level),
                [f"{count} {result.thing}s" for count in counts],
            ),
        )
        for level in levels
    ]


def _scenes_needed(result: AuditResult) -> int:
    """The pool in which no photograph would appear twice in one condition."""
    settings = result.provenance.settings
    if result.suite == "axes":
        return result.rows[0].faces
    return HEADS * (settings["train"] + settings["test"])


def _thumbnail(pixels: np.ndarray, axis: str) -> str:
    box = crops.WHOLE if axis in _AXES_OF_THE_FRAME else _CLOSE_UP
    return plots.picture_uri(crops.cut(pixels, box, (_THUMBNAIL_SIZE, _THUMBNAIL_SIZE)))
