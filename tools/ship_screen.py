"""Move our screens of LFW's View 1 between a screen's folder and the presets.

save     keep every score so far in ht-lN-screen.csv, or a walk's in ht-lN-walk.csv
restore  start a folder from that table, so that `steadface screen` goes on where we stopped
ship     make the winners the presets NAME1 to NAME5, or with --only-first the preset NAME
"""

import argparse
import csv
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from steadface.base.formats import to_json, write_csv, write_json
from steadface.experiments.screening.refinement import MAX_ROUNDS, refine
from steadface.experiments.screening.results import WINNERS
from steadface.experiments.screening.space import paper_space, wide_space
from steadface.experiments.screening.starts import starting_candidates
from steadface.experiments.screening.store import FILE_NAME, open_store
from steadface.experiments.screening.strategies import MAX_CANDIDATES, halving
from steadface.experiments.screening.study import Study
from steadface.experiments.screening.task import FULL
from steadface.experiments.screening.trials import Candidate, Trial, ranked
from steadface.experiments.screening.walk import LITTER_SIZE, LITTERS, walk
from steadface.representations.cortex.ht.spec import read_spec

PRESETS = Path(__file__).parents[1] / "src" / "steadface" / "representations" / "presets"
RUNGS = ("rung1", "rung2", "score", "svm")
PAPERS_COUNTS = {2: 5915, 3: 6917}


def table_path(layers: int, walked: bool) -> Path:
    return PRESETS / f"ht-l{layers}-{'walk' if walked else 'screen'}.csv"


def save(run: Path) -> None:
    """A candidate's parameters follow from its number and the scores, so they are left out."""
    rows = defaultdict(lambda: dict.fromkeys(RUNGS))
    with closing(sqlite3.connect(run / FILE_NAME)) as database:
        settings = dict(database.execute("SELECT name, value FROM settings"))
        walked = "walk" in json.loads(settings["space"])
        query = "SELECT candidate, rung, score FROM trials WHERE score IS NOT NULL"
        for number, rung, score in database.execute(query):
            # A walk's steps hang on the scores themselves, and not only on their order.
            rows[number][RUNGS[rung]] = score if walked else round(score, 6)
    table = [{"candidate": number} | rows[number] for number in sorted(rows)]
    write_csv(table_path(int(settings["layers"]), walked), table)


def restore(run: Path, layers: int, walked: bool) -> None:
    """Replay the search for as long as the table has its scores."""
    with table_path(layers, walked).open(encoding="utf-8-sig") as file:
        rows = {int(row["candidate"]): row for row in csv.DictReader(file)}

    def look_up(candidates: Sequence[Candidate], rung: int) -> Iterator[list[Trial]]:
        scores = [rows.get(candidate.number, {}).get(RUNGS[rung]) for candidate in candidates]
        pairs = zip(candidates, scores, strict=True)
        yield [Trial(candidate, rung, 0.0, float(score)) for candidate, score in pairs if score]
        if not all(scores):
            raise LookupError

    space = wide_space(layers) if walked else paper_space(layers)
    with open_store(run) as store, suppress(LookupError):
        store.bind({"layers": layers, "objective": "verify"})
        study = Study(store, look_up)
        if walked:
            start = study.run_trials(starting_candidates([f"ht-l{layers}-best1"], space), FULL)
            rounds = sum(bool(row["rung2"]) for row in rows.values()) // (LITTERS * LITTER_SIZE)
            walk(space, 0, rounds, start, FULL + 1, study.run_trials, FULL - 1)
        else:
            halving(space, 0, PAPERS_COUNTS[layers], study.run_trials)
            refine(space, 0, MAX_ROUNDS, ranked(study.trials), FULL + 1, study.run_trials)


def ship(run: Path, name: str, only_first: bool) -> None:
    ranking = json.loads((run / "results.json").read_bytes())["ranking"]
    parents = {standing["candidate"]: standing.get("parent") for standing in ranking}
    for place in range(1, 2 if only_first else WINNERS + 1):
        spec = read_spec(run / f"best-{place}.json")
        if not spec.provenance["protocol"].startswith("view1"):
            raise SystemExit(f"{run}: presets are chosen on LFW's View 1")
        settings, line = spec.provenance["settings"], [spec.provenance["candidate"]]
        if settings["space"] == json.loads(to_json(paper_space(settings["layers"]).layout())):
            settings["space"] = "Pinto & Cox"
        while line[-1] >= MAX_CANDIDATES:
            line.append(parents[line[-1]])
        named = msgspec.structs.replace(
            spec,
            name=name if only_first else f"{name}{place}",
            about=f"No. {place} of our {settings['candidates']:,} models on LFW View 1, refined",
            provenance={"ancestors": line[1:]} | spec.provenance,
        )
        write_json(PRESETS / f"{named.name}.json", named)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["save", "restore", "ship"])
    parser.add_argument("run", type=Path, help="the screen's folder")
    parser.add_argument("--layers", type=int, default=3, help="to restore")
    parser.add_argument("--walk", action="store_true", help="restore the wide space's walk")
    parser.add_argument("--name", default="ht-l3-best", help="to ship")
    parser.add_argument("--only-first", action="store_true")
    given = parser.parse_args()
    if given.action == "save":
        save(given.run)
    elif given.action == "restore":
        restore(given.run, given.layers, given.walk)
    else:
        ship(given.run, given.name, given.only_first)
