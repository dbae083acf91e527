"""Turn a finished screen of LFW's View 1 into presets, and a compact table of all its scores.

The presets are ht-lN-top1.json to ht-lN-top5.json. The best two-layer one is also ht-l2.json.
"""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from steadface.base import runtime
from steadface.base.formats import to_json, write_csv
from steadface.base.progress import note
from steadface.datasets.layouts import open_pairs
from steadface.protocols.screening.exam import FULL
from steadface.protocols.screening.space import paper_space
from steadface.protocols.screening.store import FILE_NAME
from steadface.readouts.kernels import Member
from steadface.readouts.verification import score_pairs
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.ht.spec import Spec, write_spec
from steadface.samples import crops
from steadface.samples.images import to_grey
from steadface.samples.samples import open_samples
from steadface.scores.rates import accuracy

PRESETS = Path(__file__).parents[1] / "src" / "steadface" / "representations" / "presets"
PLACES = 5


def read_finalists(run: Path, ranking: list[dict[str, Any]]) -> dict[int, Spec]:
    """The candidates that were scored in full, best first."""
    with closing(sqlite3.connect(run / FILE_NAME)) as database:
        specs = dict(database.execute("SELECT candidate, spec FROM trials WHERE rung = ?", [FULL]))
    numbers = [row["candidate"] for row in ranking if row["scores"][FULL] is not None]
    return {number: msgspec.json.decode(specs[number], type=Spec) for number in numbers}


def svm_accuracies(lfw: str, specs: dict[int, Spec]) -> dict[int, float]:
    """What `steadface benchmark --protocol view1` gives, without filling the cache with vectors."""
    pairs = open_pairs(lfw, "view1")
    side = next(iter(specs.values())).input_size
    canvases = open_samples(pairs.paths, pick=pairs.pick).canvases()
    images = [crops.cut_to_square(to_grey(canvas), crops.WHOLE, side) for canvas in canvases]
    accuracies = {}
    for number, spec in specs.items():
        vectors = HT(spec).transform(images)
        accuracies[number] = accuracy(score_pairs(pairs, [Member(vectors)], "svm"))[0]
        note(f"candidate {number}: {accuracies[number]:.1%}")
    return accuracies


def ship(run: Path, into: Path, lfw: str | None, most: int) -> None:
    result = msgspec.json.decode((run / "results.json").read_bytes())
    made, ranking = result["provenance"], result["ranking"]
    settings, layers = made["settings"], made["settings"]["layers"]
    if not result["protocol"].startswith("view1") or tuple(settings["crop"]) != crops.WHOLE:
        raise SystemExit(f"{run}: presets are chosen on the whole pictures of LFW's View 1")
    if settings["space"] == msgspec.json.decode(to_json(paper_space(layers).layout())):
        settings["space"] = "Pinto & Cox"

    finalists = dict(list(read_finalists(run, ranking).items())[:most])
    svm = svm_accuracies(lfw, finalists) if lfw else {}
    order = sorted(finalists, key=lambda number: -svm.get(number, 0))
    scores = {row["candidate"]: row["scores"] for row in ranking}
    family = f"ht-l{layers}"
    for place, number in enumerate(order[:PLACES], start=1):
        provenance = {
            "candidate": number,
            "score": scores[number][FULL],
            "protocol": result["protocol"],
            "view1_svm": svm.get(number),
            "chosen_by": f"view1_svm, among the top {len(order)} by score" if svm else "score",
        }
        spec = msgspec.structs.replace(
            finalists[number],
            name=f"{family}-top{place}",
            about=f"No. {place} of our {len(ranking):,} random {layers}-layer models on LFW View 1",
            provenance=provenance | made,
        )
        write_spec(into / f"{spec.name}.json", spec)
        if spec.name == "ht-l2-top1":
            write_spec(into / "ht-l2.json", msgspec.structs.replace(spec, name="ht-l2"))

    # A candidate's parameters follow from the seed and its number, so the table leaves them out.
    columns = ("rung1", "rung2", "score", "view1_svm")
    rows = []
    for number in sorted(scores):
        values = [value and round(value, 4) for value in (*scores[number], svm.get(number))]
        rows.append({"candidate": number} | dict(zip(columns, values, strict=True)))
    write_csv(into / f"{family}-screen.csv", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the screen's folder")
    parser.add_argument("--into", type=Path, default=PRESETS)
    parser.add_argument("--rerank", metavar="LFW", help="order finalists by the `svm` read-out")
    parser.add_argument("--finalists", type=int, default=20, help="how many to rerank at most")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    with runtime.settings(jobs=arguments.jobs, progress=True):
        ship(arguments.run, arguments.into, arguments.rerank, arguments.finalists)
