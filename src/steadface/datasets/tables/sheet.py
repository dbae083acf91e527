"""A CSV file with a header, however it was saved."""

import csv
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from steadface.base.errors import InputError
from steadface.datasets.text import bad_line, read_lines

_SEPARATORS = ",;\t| "
_MOST_TITLE_LINES = 30
NO_VALUE = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "–"})


def words_of(heading: str) -> list[str]:
    """``personA``, ``Person A`` and ``person_a`` give the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def plain(heading: str) -> str:
    return "".join(words_of(heading))


def as_number(cell: str) -> float | None:
    """With a decimal point or a decimal comma."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


@dataclass(frozen=True)
class Sheet:
    path: Path
    headings: list[str]
    columns: list[Sequence[str]]
    lines: Sequence[int]  # The number of each row's line.

    def find(self, *choices: Collection[str]) -> int | None:
        """The column with a heading from the first of ``choices`` that has one."""
        for names in choices:
            found = [index for index, one in enumerate(self.headings) if plain(one) in names]
            if len(found) > 1:
                one, other = (self.headings[index] for index in found[:2])
                raise InputError(
                    f"{self.path}: the columns {one!r} and {other!r} mean the same; rename one"
                )
            if found:
                return found[0]
        return None

    def others(self, used: Collection[int | None]) -> dict[str, Sequence[str]]:
        named = enumerate(self.headings)
        return {name: self.columns[index] for index, name in named if name and index not in used}

    def bad_cell(self, row: int, column: int, expected: str) -> InputError:
        under = f"{expected} under {self.headings[column]!r}"
        return bad_line(self.path, self.lines[row], under, self.columns[column][row])


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Sheet:
    """Lines above the header are titles. ``expected`` describes it to a user who has none."""
    lines = read_lines(path)
    try:
        start, separator, headings = _find_header(lines, is_header)
    except LookupError:
        raise bad_line(path, lines[0][0], f"a header with {expected}", lines[0][1]) from None
    body = lines[start + 1 :]
    reader = _reader([line for _, line in body], separator)
    rows, numbers, read = [], [], 0
    try:
        for cells in reader:
            (number, line), read = body[read], reader.line_num
            cells = [cell.strip() for cell in cells]
            if any(cells[len(headings) :]):
                raise bad_line(path, number, f"{len(headings)} cells, as in the header", line)
            cells = (cells + [""] * len(headings))[: len(headings)]
            if cells != headings:  # Joined files repeat it.
                rows.append(cells)
                numbers.append(number)
    except csv.Error as error:
        raise bad_line(path, body[read][0], "a quoted cell to end", body[read][1]) from error
    if not rows:
        raise InputError(f"{path}: has a header, but no rows")
    return Sheet(path, headings, list(zip(*rows, strict=True)), numbers)


def _reader(lines: list[str], separator: str) -> "csv.Reader":  # type: ignore[name-defined]
    trimmed = map(str.strip, lines) if separator == " " else lines
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True)


def _find_header(
    lines: list[tuple[int, str]], is_header: Callable[[list[str]], bool]
) -> tuple[int, str, list[str]]:
    for separators in (_SEPARATORS[:-1], " "):  # A title has spaces too.
        for index, (_, line) in enumerate(lines[:_MOST_TITLE_LINES]):
            readings = [
                (one, [c.strip() for c in next(_reader([line], one))]) for one in separators
            ]
            for separator, cells in sorted(readings, key=lambda reading: -len(reading[1])):
                if is_header(cells):
                    return index, separator, cells
    raise LookupError
