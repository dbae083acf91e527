"""The tables that the page and the terminal share."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

from steadface.experiments.evaluation.results import Difference, Evaluation, ModelResult, Ratio
from steadface.report import wording
from steadface.report.gate import MEASURES
from steadface.report.tables import Cell, TextTable
from steadface.samples.measures import UNITS


def short_names(result: Evaluation) -> dict[str, str]:
    return wording.short_names([model.model for model in result.models])


def ranking_measure(result: Evaluation) -> str:
    """Name the rate that ranks the models. With no failure to acquire, the FRR is the FNMR."""
    if result.gallery:
        return "fnir"
    return "frr" if any(model.failed_to_acquire for model in result.models) else "fnmr"


def model_table(result: Evaluation) -> TextTable:
    names = short_names(result)
    rates = ["fnmr", "fmr", "eer"]
    if any(model.failed_to_acquire for model in result.models):
        rates.insert(0, "frr")
    rows = []
    for model in result.ranked:
        at = wording.threshold(model.threshold, model.distance, model.digits)
        cells = [Cell(names[model.model]), Cell(at, "or less" * model.distance)]
        rows.append([*cells, *(_rate(model, name) for name in rates), Cell(f"{model.auc:.4f}")])
    target = f"an FMR of at most {wording.rate(result.target_fmr)}"
    where = target if result.threshold is None else "the given threshold"
    return TextTable(
        f"Error rates at {where}, with 95% intervals",
        ["Model", "Threshold", *(MEASURES[name] for name in rates), "AUC"],
        rows,
    )


def comparison_table(result: Evaluation) -> TextTable:
    names, places = short_names(result), [model.model for model in result.ranked]
    rows, measure = [], MEASURES[ranking_measure(result)]
    for one in result.comparisons:
        ahead, behind = sorted((one.first, one.second), key=places.index)
        sign = 1 if behind == one.first else -1
        verdict = Cell("A tie")
        if one.better:
            by = "EER" if one.measure == "eer" else measure
            verdict = Cell(f"{names[one.better]} has the lower {by}")
        differences = (_points(apart, sign) for apart in (one.fnir or one.frr or one.fnmr, one.eer))
        row = [Cell(f"{names[behind]} against {names[ahead]}"), *differences, verdict]
        rows.append(((places.index(ahead), places.index(behind)), row))
    header = ["Models", f"Difference in {measure}", "Difference in EER", "Verdict"]
    return TextTable("", header, [row for _, row in sorted(rows)])


def group_table(model: ModelResult, column: str) -> TextTable:
    return TextTable(
        f"{PureWindowsPath(model.model).name}, by {column}",
        ["Group", "People", "Genuine pairs", "FNMR", "Impostor pairs", "FMR"],
        [
            [
                Cell(group.group),
                Cell("–" if group.people is None else f"{group.people:,}"),
                Cell(f"{group.genuine:,}"),
                _rate(group, "fnmr", group.fnmr_gap),
                Cell(f"{group.impostor:,}"),
                _rate(group, "fmr", group.fmr_gap),
            ]
            for group in model.groups
            if group.column == column
        ],
    )


def identification_table(result: Evaluation) -> TextTable:
    names, rows = short_names(result), []
    for model in result.ranked:
        if found := model.identification:
            at = "–" if found.threshold is None else search_threshold(model, found.threshold)
            rates = (_rate(found, name) for name in ("fnir", "fpir", "rank1", "rank5"))
            rows.append([Cell(names[model.model]), Cell(at), *rates])
    header = ["Model", "Search threshold", "Enrolled missed (FNIR)", "Strangers named (FPIR)"]
    return TextTable(
        "Rates in a search of the gallery, with 95% intervals",
        [*header, "Right at rank 1", "Right within rank 5"],
        rows,
    )


def estimate_table(model: ModelResult) -> TextTable:
    rows = [
        [
            Cell(f"{one.enrolled:,} people"),
            Cell(search_threshold(model, one.threshold), "extrapolated" * one.extrapolated),
            Cell(wording.rate(one.fnir)),
        ]
        for one in (model.identification.estimates if model.identification else [])
    ]
    return TextTable("", ["Gallery", "Estimated threshold", "Estimated FNIR"], rows)


def discard_table(model: ModelResult) -> TextTable:
    """For each measure, the limit that comes nearest to discarding a tenth."""
    rows = []
    for curve in model.discards:
        at = min(range(len(curve.limit)), key=lambda step: abs(curve.discarded[step] - 0.1))
        side = "under" if curve.keeps_higher else "over"
        limit = f"{curve.measure} {side} {curve.limit[at]:.4g}{UNITS[curve.measure]}"
        rates = curve.discarded[at], curve.fnmr[at]
        rows.append([Cell(limit), *(Cell(wording.rate(one)) for one in rates)])
    none = [Cell("No image"), Cell("0%"), Cell(wording.rate(model.fnmr))]
    return TextTable("", ["Images to discard", "Share discarded", "FNMR"], [none, *rows])


def deployment_table(result: Evaluation, seconds: Sequence[float | None]) -> TextTable:
    names = short_names(result)
    times = dict(zip(names, seconds, strict=True))
    rows = [
        [
            Cell(names[model.model]),
            Cell(model.input or "–"),
            Cell("Cosine" if model.similarity == "cosine" else "Its own"),
            Cell(f"{model.dimensions:,} values"),
            Cell(f"{model.file_bytes / 1e6:,.1f} MB" if model.file_bytes else "–"),
            Cell(f"{1000 * time:,.1f} ms" if (time := times[model.model]) else "–"),
        ]
        for model in result.ranked
    ]
    header = ["Model", "Input", "Similarity", "Embedding", "File", "Time per image"]
    return TextTable("Each model's input, size and speed", header, rows)


def search_threshold(model: ModelResult, threshold: float) -> str:
    return wording.threshold(threshold, digits=model.digits)


def about_ratio(ratio: Ratio, measure: str) -> str:
    low, high = _times(ratio.low), "no limit" if ratio.high is None else _times(ratio.high)
    size = "infinite" if ratio.ratio is None else _times(ratio.ratio)
    return (
        f"The ratio of the highest {measure}, for “{ratio.worst}”, to the lowest, for "
        f"“{ratio.best}”, is {size} ({low} to {high})."
    )


def _times(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


def _rate(owner: object, name: str, gap: Difference | None = None) -> Cell:
    if getattr(owner, name) is None:
        return Cell("–")
    value, low, high = wording.bounded(owner, name)
    word, tone = "", ""
    if gap and gap.real:
        word, tone = (" higher", "bad") if gap.difference > 0 else (" lower", "good")
    return Cell(f"{value}%", f"({low} to {high}){word}", tone=tone)


def points(apart: Difference, sign: int = 1) -> str:
    return wording.points(sign * apart.difference, sign * apart.low, sign * apart.high)


def _points(apart: Difference, sign: int) -> Cell:
    text, _, aside = points(apart, sign).partition(" (")
    return Cell(text, f"({aside}")
