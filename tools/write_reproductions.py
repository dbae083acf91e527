"""Put results into the manual: python tools/write_reproductions.py RESULTS.json...

Each experiment in the files replaces its marked block in docs/reproduce-*.md, and its picture.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
from PIL import Image

from steadface.papers.catalogue import EXPERIMENTS
from steadface.papers.results import Outcome, Reproduction
from steadface.report.papers.page import grids

DOCS = Path(__file__).parents[1] / "docs"


def tables(outcome: Outcome) -> Iterator[str]:
    for grid in grids(outcome, EXPERIMENTS[outcome.name].formats):
        compared = any(theirs for cells in grid.rows.values() for _, theirs in cells)
        lines = [
            [grid.title + " (published)" * compared, *grid.columns],
            ["---", *["--:"] * len(grid.columns)],
        ]
        for row, cells in grid.rows.items():
            lines.append(
                [row, *(f"{ours} ({theirs})" if theirs else ours for ours, theirs in cells)]
            )
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def measured(outcome: Outcome) -> Iterator[str]:
    yield f"**The claim {'holds' if outcome.holds else 'fails'}.** {' '.join(outcome.notes)}"
    yield "\n".join(
        f"- {'Holds' if check.holds else '**Fails**'}. {check.claim}. {check.evidence}. "
        f"{check.why or ''}".rstrip()
        for check in outcome.checks
    )
    yield f"![{outcome.shows}](images/{outcome.name}.png)"
    yield from tables(outcome)


def write(outcome: Outcome, folder: Path) -> None:
    if outcome.quick:
        sys.exit(f"{outcome.name}: the manual holds no quick results")
    figure = Image.open(folder / f"{outcome.name}.png").convert("RGB").reduce(2)
    figure.quantize(128).save(DOCS / "images" / f"{outcome.name}.png", optimize=True)
    start, end = f"<!-- {outcome.name} -->", "<!-- end -->"
    block = "\n\n".join([start, *measured(outcome), end])
    page = DOCS / f"reproduce-{outcome.name.split('-')[0]}.md"
    text = re.sub(f"(?s){start}.*?{end}", lambda _: block, page.read_text("utf-8"))
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        results = msgspec.json.decode(path.read_bytes(), type=Reproduction)
        for experiment in results.experiments:
            write(experiment, path.parent)
