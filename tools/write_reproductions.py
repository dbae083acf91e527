"""Put results into the manual: python tools/write_reproductions.py RESULTS.json...

Each experiment in the files replaces its marked block in docs/reproduce-*.md, and its picture.
A block marked `<!-- NAME: no tables -->` gives each check's evidence in their place.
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


def measured(outcome: Outcome, with_tables: bool) -> Iterator[str]:
    yield f"**The claim {'holds' if outcome.holds else 'fails'}.** {' '.join(outcome.notes)}"
    lines = []
    for check in outcome.checks:
        evidence = "" if check.holds and with_tables else f"{check.evidence}. {check.why or ''}"
        lines.append(f"- {'Holds' if check.holds else '**Fails**'}. {check.claim}. {evidence}")
    yield "\n".join(map(str.rstrip, lines))
    yield f"![{outcome.shows}](images/{outcome.name}.png)"
    yield from tables(outcome) if with_tables else ()


def write(outcome: Outcome, folder: Path) -> None:
    if outcome.quick:
        sys.exit(f"{outcome.name}: the manual holds no quick results")
    figure = Image.open(folder / f"{outcome.name}.png").convert("RGB").reduce(2)
    figure.quantize(128).save(DOCS / "images" / f"{outcome.name}.png", optimize=True)

    def block(found: re.Match[str]) -> str:
        return "\n\n".join([found[1], *measured(outcome, not found[2]), found[3]])

    page = DOCS / f"reproduce-{outcome.name.split('-')[0]}.md"
    marked = f"(?s)(<!-- {outcome.name}(: no tables)? -->).*?(<!-- end -->)"
    text = re.sub(marked, block, page.read_text("utf-8"))
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        results = msgspec.json.decode(path.read_bytes(), type=Reproduction)
        for experiment in results.experiments:
            write(experiment, path.parent)
