"""An audit's tables, as text for the page and for the terminal."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from steadface.experiments.audit.axes import AXES
from steadface.experiments.audit.report import wording
from steadface.experiments.audit.report.curves import by_axis, by_model, shared_rows
from steadface.experiments.audit.report.evidence import checked
from steadface.experiments.audit.results import COMPOSITE, AuditResult, Row, Tolerance
from steadface.report.tables import Cell, TextTable
from steadface.report.wording import listed, percent


def fnmr_table(result: AuditResult) -> TextTable | None:
    """Tabulate the FNMR by axis, if a model is a trained network."""
    return _mean_error_table(result, "fnmr") if result.suite == "axes" and result.networks else None


def summary_tables(result: AuditResult) -> list[TextTable]:
    if result.suite == "axes":
        return [_tolerance_table(result), _mean_error_table(result, "eer")]
    return _accuracy_tables(result)


def error_table(result: AuditResult) -> TextTable:
    """Tabulate the EER and the FNMR of each condition."""
    places: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in result.rows:
        places[wording.condition(row.axis, row.level)][row.model] = row
    rows = [
        [
            Cell(place),
            *(Cell(percent(row.eer), f"({percent(row.fnmr)})") for row in models.values()),
        ]
        for place, models in places.items()
    ]
    title = f"Equal error rate (EER), and in brackets the {_fnmr_title(result)}"
    return TextTable(title, ["Condition", *result.models], rows)


def _fnmr_title(result: AuditResult) -> str:
    set_here = f"the threshold that gives unchanged images an FMR of {100 * (result.fmr or 0):g}%"
    if not (cards := result.card_thresholds):
        return f"FNMR at {set_here}"
    if len(cards) == len(result.models):
        return "FNMR at the threshold of the model's card"
    return f"FNMR at the card's threshold for {listed(cards)}, and otherwise at {set_here}"


def evidence_table(result: AuditResult) -> TextTable | None:
    rows = [
        [
            Cell(AXES[one.axis].title),
            Cell(one.photographs),
            Cell(f"{one.correlation:.2f}"),
            Cell(percent(one.eer_on_heads)),
            Cell(percent(one.eer_on_photographs)),
        ]
        for one in checked(result)
    ]
    header = ["Axis", "Photographs", "Rank correlation", "EER on heads", "EER on photographs"]
    return (
        TextTable(
            "Agreement between rendered heads and photographs, for other models", header, rows
        )
        if rows
        else None
    )


def skin_tone_table(result: AuditResult) -> TextTable:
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
    return TextTable("Accuracy on changed images by skin tone, with 95% intervals", header, rows)


def _accuracy_tables(result: AuditResult) -> list[TextTable]:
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
            f"Accuracy with {common[0].faces} {result.thing}s on "
            f"{wording.BACKGROUNDS[background]}. The tolerance is the level at which it falls "
            "under 90%."
        )
        header = ["Model", *(f"Level {row.level}" for row in common), "Tolerance"]
        tables.append(TextTable(title, header, rows))
    return tables


def _tolerance_table(result: AuditResult) -> TextTable:
    rows = [
        [Cell(AXES[axis].title)]
        + [_tolerance_cell(one) for one in result.tolerances if one.axis == axis]
        for axis, _ in by_axis(result)
    ]
    firsts = _unchanged(result)
    unchanged = [Cell("Accuracy, unchanged"), *(Cell(percent(row.accuracy)) for row in firsts)]
    title = (
        "Tolerance: the change at which accuracy falls under 90% of its unchanged value, with 95% "
        f"intervals. With {firsts[0].faces} {result.thing}s, chance is {percent(firsts[0].chance)}."
    )
    return TextTable(title, ["Axis", *result.models], [unchanged, *rows])


def _mean_error_table(result: AuditResult, measure: str) -> TextTable:
    def line(title: str, curves: Iterable[list[Row]]) -> list[Cell]:
        found = ([getattr(row, measure) for row in curve] for curve in curves)
        known = ([rate for rate in rates if rate is not None] for rates in found)
        return [Cell(title), *(Cell(percent(fmean(rates) if rates else None)) for rates in known)]

    rows = [line("Unchanged", ([row] for row in _unchanged(result)))]
    for (axis, _), curves in by_axis(result).items():
        rows.append(line(AXES[axis].title, (curve[1:] for curve in curves.values())))
    title = "Equal error rate (EER)" if measure == "eer" else _fnmr_title(result)
    return TextTable(
        f"{title}, averaged over the steps of each axis", ["Axis", *result.models], rows
    )


def _unchanged(result: AuditResult) -> list[Row]:
    return [rows[0] for rows in by_model(result.rows).values()]


def _tolerance_cell(found: Tolerance) -> Cell:
    spread, filled = wording.interval(found), None
    if found.axis != COMPOSITE and found.tolerance is not None:
        first, *_, last = AXES[found.axis].steps
        filled = (found.tolerance - first) / (last - first)
    return Cell(wording.reach(found), spread and f"({spread})", filled)
