"""Put results into the manual: python tools/write_reproductions.py RESULTS.json...

Each experiment in the files replaces its marked block in docs/, and its picture.
A block marked `<!-- NAME: no tables -->` gives each check's evidence in their place, and one marked
`<!-- NAME: 4 tables -->` adds the first four, and `<!-- NAME: no picture -->` has no picture.
`audit-evidence` also replaces the figures that every audit's report quotes.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
from PIL import Image

from steadface.base.formats import write_json
from steadface.experiments.audit.report.evidence import FILE as EVIDENCE_FILE
from steadface.experiments.audit.report.evidence import Agreement
from steadface.papers.catalogue import EXPERIMENTS
from steadface.papers.evidence import experiment as evidence
from steadface.papers.evidence.agreement import ALL
from steadface.papers.experiment import Claim, Values
from steadface.papers.report.page import Grid, grids
from steadface.papers.results import Outcome, Reproduction

DOCS = Path(__file__).parents[1] / "docs"


def table(grid: Grid) -> str:
    compared = any(cell.published for cells in grid.rows.values() for cell in cells)
    lines = [
        [grid.title + " (published)" * compared, *grid.columns],
        ["---", *["--:"] * len(grid.columns)],
    ]
    for row, cells in grid.rows.items():
        lines.append(
            [row, *(f"{ours} ({theirs})" if theirs else ours for ours, theirs, _ in cells)]
        )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullet(check: Claim, with_evidence: bool) -> str:
    evidence = f"{check.evidence}. {check.why or ''}" if with_evidence or not check.holds else ""
    return f"- {'Holds' if check.holds else '**Fails**'}. {check.claim}. {evidence}".rstrip()


def measured(outcome: Outcome, most_tables: int | None, pictured: bool) -> Iterator[str]:
    yield " ".join(outcome.notes)
    for heading, checks in outcome.headed_checks().items():
        yield f"**{heading}**"
        yield "\n".join(bullet(check, most_tables is not None) for check in checks)
    if pictured:
        yield f"![{outcome.shows}](../images/{outcome.name}.png)"
    for grid in grids(outcome, EXPERIMENTS[outcome.name].formats)[:most_tables]:
        yield table(grid)
        if grid.nearness:
            yield f"**How near.** {grid.nearness}"


def write(outcome: Outcome, folder: Path) -> None:
    if outcome.quick:
        sys.exit(f"{outcome.name}: the manual holds no quick results")

    def block(found: re.Match[str]) -> str:
        if pictured := not found["bare"]:
            figure = Image.open(folder / f"{outcome.name}.png").convert("RGB").reduce(2)
            figure.quantize(128).save(DOCS / "images" / f"{outcome.name}.png", optimize=True)
        most = None if found["most"] is None else int(found["most"].replace("no", "0"))
        return found[1] + "\n" + "\n\n".join([*measured(outcome, most, pictured), "<!-- end -->"])

    options = r"(?:: (?P<most>no|\d+) tables|(?P<bare>: no picture))?"
    marked = rf"(?s)(<!-- {outcome.name}{options} -->).*?<!-- end -->"
    for page in DOCS.rglob("*.md"):
        page.write_text(re.sub(marked, block, page.read_text("utf-8")), "utf-8")
    if outcome.name == evidence.EXPERIMENT.name:
        write_json(EVIDENCE_FILE, agreements(outcome.ours))


def agreements(values: Values) -> list[Agreement]:
    """What every audit's report says of the axes that have been checked."""
    found = []
    for row, means in values[evidence.MEAN].items():
        axis, source = row.split(", ", 1)
        if axis != evidence.SHARED:
            figures = values[evidence.CORRELATION][row][ALL], means["heads"], means["photographs"]
            found.append(Agreement(axis, source, *(round(one, 3) for one in figures)))
    return found


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        results = msgspec.json.decode(path.read_bytes(), type=Reproduction)
        for experiment in results.experiments:
            write(experiment, path.parent)
