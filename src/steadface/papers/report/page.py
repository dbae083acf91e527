"""The page of a reproduction: each experiment's claims, figure, tables and further tests."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from steadface.report.page import write_page
from steadface.report.plots import data_uri

_PERCENT = ".1%"
# The page explains those that its experiments use.
_WORDS = {
    "book": "A model that was learned from orbits: sets of images that each show one face.",
    "level": "How widely the rendered heads vary in pose, position and size, from 0 to 6.",
    "orbit": "The images of one face or object, under changes that keep its identity.",
    "read-out": "The classifier or similarity that turns two embeddings into a score.",
    "screen": "A search for the best of many HT models, which are networks of random filters.",
    "signature": "An embedding that holds an image’s pooled similarity to each template’s orbit.",
    "template": "A face or object that a model learns from. It is not an enrolled person.",
}


class ComparedValue(NamedTuple):
    ours: str
    published: str | None
    gap: str | None


class Grid(NamedTuple):
    title: str
    columns: list[str]
    rows: dict[str, list[ComparedValue]]
    nearness: str | None  # A sentence on how near it is to the published table.


def write_report(
    path: Path,
    outcomes: Sequence[Any],
    figures: Sequence[Path],
    formats: Sequence[Mapping[str, str]],
) -> None:
    """``formats`` holds, for each outcome, the number format of each table that has its own."""
    inline = (data_uri("png", figure.read_bytes()) for figure in figures)
    sections = [
        {"outcome": outcome, "figure": figure, "grids": grids(outcome, own)}
        for outcome, figure, own in zip(outcomes, inline, formats, strict=True)
    ]
    text = str(
        [(one.shows, one.method, one.differences, one.checks, one.notes) for one in outcomes]
    )
    words = {word: means for word, means in _WORDS.items() if re.search(rf"(?i)\b{word}", text)}
    write_page(path, "papers.html", sections=sections, words=words)


def grids(outcome: Any, formats: Mapping[str, str]) -> list[Grid]:
    """Our tables as text, each value beside the published one that stands in its place."""

    def text(values: Any, errors: Any, table: str, row: str, column: str) -> str | None:
        value, error = (
            (tables or {}).get(table, {}).get(row, {}).get(column) for tables in (values, errors)
        )
        if value is None:
            return None
        shown = format(value, formats.get(table, _PERCENT))
        return shown if error is None else f"{shown} ± {100 * error:.1f}"

    def cell(*place: str) -> ComparedValue:
        ours = text(outcome.ours, outcome.errors, *place) or "–"
        table, row, column = place
        gap = outcome.gaps.get(table, {}).get(row, {}).get(column)
        signed = None if gap is None else _amount(gap, formats.get(table, _PERCENT), "+")
        return ComparedValue(
            ours, text(outcome.published, outcome.published_errors, *place), signed
        )

    found = []
    for title, table in outcome.ours.items():
        columns = list(dict.fromkeys(column for cells in table.values() for column in cells))
        rows = {row: [cell(title, row, column) for column in columns] for row in table}
        found.append(Grid(title, columns, rows, _nearness(outcome, title, formats)))
    return found


def _nearness(outcome: Any, table: str, formats: Mapping[str, str]) -> str | None:
    """It passes no verdict, since the papers state no tolerance."""
    sizes = {
        (row, column): abs(gap)
        for row, cells in outcome.gaps.get(table, {}).items()
        for column, gap in cells.items()
    }
    if not sizes:
        return None
    style = formats.get(table, _PERCENT)
    row, column = max(sizes, key=sizes.__getitem__)
    ours, theirs = (values[table][row][column] for values in (outcome.ours, outcome.published))
    farthest = f"{ours:{style}} against the published {theirs:{style}} ({row}, {column})"
    if len(sizes) == 1:
        return f"Ours is {farthest}."
    middle = _amount(median(sizes.values()), style) + " points" * style.endswith("%")
    return f"The median gap of {len(sizes)} values is {middle}. The widest is {farthest}."


def _amount(gap: float, style: str, sign: str = "") -> str:
    """A gap between percentages is in points."""
    return format(gap, f"{sign}z{style}").removesuffix("%").replace("-", "−")
