"""An audit's tables, as text for the page and for the terminal."""

from typing import NamedTuple

from steadface.protocols.audit.axes import AXES
from steadface.protocols.audit.results import COMPOSITE, AuditResult, Tolerance
from steadface.report.audit import wording
from steadface.report.audit.curves import by_axis, shared_rows
from steadface.report.page import percent


class Cell(NamedTuple):
    text: str
    spread: str = ""
    filled: float | None = None  # The length of a bar behind it, from 0 to 1.

    def __str__(self) -> str:
        return f"{self.text} {self.spread}".strip()


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[Cell]]


def summary_tables(result: AuditResult) -> list[Table]:
    return [_tolerance_table(result)] if result.suite == "axes" else _accuracy_tables(result)


def skin_tone_table(result: AuditResult) -> Table:
    thirds = [one for one in result.skin_tones if one.model == result.models[0]]
    rows = [
        [Cell(model)]
        + [
            Cell(percent(one.accuracy), f"({100 * one.low:.0f}–{100 * one.high:.0f})", one.accuracy)
            for one in result.skin_tones
            if one.model == model
        ]
        for model in result.models
    ]
    header = ["Model", *(f"{one.heads} {one.tone} heads" for one in thirds)]
    return Table("Accuracy on changed pictures, by skin tone (95% interval)", header, rows)


def _accuracy_tables(result: AuditResult) -> list[Table]:
    tolerances = {(one.model, one.background): one for one in result.tolerances}
    tables = []
    for (_, background), curves in by_axis(result).items():
        common = shared_rows(curves)
        rows = [
            [
                Cell(model),
                *(Cell(percent(row.accuracy), f"±{100 * row.std:.1f}") for row in curve),
                _tolerance_cell(tolerances[model, background]),
            ]
            for model, curve in curves.items()
        ]
        controls = {
            "brightness alone": [row.brightness for row in common],
            "chance": [row.chance for row in common],
        }
        for name, values in controls.items():
            rows.append([Cell(name), *(Cell(percent(value)) for value in values), Cell("")])
        title = (
            f"Accuracy with {common[0].faces} {result.thing}s on {wording.BACKGROUNDS[background]}"
        )
        header = ["Model", *(f"Level {row.level}" for row in common), "Holds 90% to"]
        tables.append(Table(title, header, rows))
    return tables


def _tolerance_table(result: AuditResult) -> Table:
    rows = [
        [Cell(AXES[axis].title)]
        + [_tolerance_cell(one) for one in result.tolerances if one.axis == axis]
        for axis, _ in by_axis(result)
    ]
    row = result.rows[0]
    title = (
        f"How far each axis goes before accuracy falls under 90% (95% interval); "
        f"{row.faces} {result.thing}s, so chance is {percent(row.chance)}"
    )
    return Table(title, ["Axis", *result.models], rows)


def _tolerance_cell(found: Tolerance) -> Cell:
    spread, filled = wording.interval(found), None
    if found.axis != COMPOSITE and found.tolerance is not None:
        first, *_, last = AXES[found.axis].steps
        filled = (found.tolerance - first) / (last - first)
    return Cell(wording.reach(found), spread and f"({spread})", filled)
