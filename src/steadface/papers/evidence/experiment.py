"""The audit of heads beside the same audit of photographs, and beside changes that are real."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from steadface.base.digests import digest
from steadface.base.errors import InputError
from steadface.base.progress import track
from steadface.base.runtime import parallel_map
from steadface.datasets.dataset import Dataset, pairs_of
from steadface.datasets.folders import People
from steadface.datasets.sources import open_pairs
from steadface.experiments.audit.report.wording import condition
from steadface.experiments.audit.results import AuditResult
from steadface.experiments.audit.run import audit
from steadface.experiments.learning.changes import AUDITED, USUAL_HEADS, changed_heads
from steadface.papers.evidence.agreement import ALL, NETWORKS, WITHIN, correlations, orders
from steadface.papers.evidence.real import RealSet, recognise
from steadface.papers.experiment import Claim, Experiment, Measured, Values, in_points, listed
from steadface.papers.report.panels import Scatter, Table
from steadface.papers.run import Run
from steadface.representations import zoo
from steadface.representations.base import Representation
from steadface.representations.signatures.book import Book
from steadface.representations.signatures.whitening import whiten_changes

BUILT_IN = ("signatures", "lpq", "lbp", "hog", "pixels")

CORRELATION, MEAN = "Rank correlation of EER", "The networks' mean EER"
_ORDER, _MENDED = "Pairs of networks", "EER with a book of masked heads"
_HEADS, _PHOTOGRAPHS = "EER on heads", "EER on {}"
SHARED, _UNCHANGED = "all shared axes", "unchanged"
_REAL_GAPS, _AGREED = "real gaps", "in the same order on heads"
_SIDE_LIGHT, _REAL_MASK = condition("light-side", 90), "MFR2's masks"
_HIDDEN = condition("mask", 1), condition("sunglasses", 1), condition("occlusion", 40)
_QUICK_AXES, _QUICK_FACES = ("mask", "sunglasses", "occlusion"), 12


def measure(run: Run) -> Measured:
    networks = {
        Path(name).name.removesuffix(".onnx").removesuffix(".card.json"): zoo.load(name)
        for name in run.models
    }
    if len(networks) < len(run.models) or networks.keys() & set(BUILT_IN):
        raise InputError("--model: give each network once, under a file name of its own")
    models = networks | {name: zoo.load(name) for name in BUILT_IN[run.quick :]}
    title, people, real_sets = _sort_out(run)
    shared = _QUICK_AXES if run.quick else AUDITED
    faces = [_QUICK_FACES] if run.quick else []
    on_people = audit(models, photos=people, axes=shared, faces=faces, seed=run.seed)
    real_axes = [axis for one in real_sets for axis, _ in one.places]
    options = {"faces": faces, "backgrounds": run.backgrounds, "seed": run.seed}
    on_heads = audit(models, suite="axes", axes=[*shared, *real_axes], **options)  # type: ignore[arg-type]

    heads, sources = _table(on_heads), {title: _table(on_people)}
    values: Values = {CORRELATION: {}, MEAN: {}, _ORDER: {}, _MENDED: {}}
    _compare(values, f"{SHARED}, {title}", heads, sources[title], networks)
    for axis in shared:
        _compare(values, f"{axis}, {title}", heads, _along(axis, sources[title]), networks)
    for real in real_sets:
        rates = {name: real.equal_error_rates(model) for name, model in models.items()}
        table = sources[real.kind] = {
            condition(*place): {name: rates[name][place].value for name in models}
            for place in real.places
        }
        for axis in dict.fromkeys(axis for axis, _ in real.places):
            _compare(values, row := f"{axis}, {real.kind}", heads, _along(axis, table), networks)
            counts = [
                orders(heads[condition(*place)], {name: rates[name][place] for name in networks})
                for place in real.places
                if place[0] == axis
            ]
            totals = np.sum(counts, axis=0).tolist()
            values[_ORDER][row] = dict(zip((_REAL_GAPS, _AGREED), totals, strict=True))
        if real.kind == "MFR2" and networks:
            books = _mask_books(networks, run)
            mended = _table(audit(books, photos=people, axes="mask", faces=faces, seed=run.seed))
            for name, book in books.items():
                values[_MENDED][name] = {
                    _REAL_MASK: table["mask"][name],
                    f"{_REAL_MASK}, mended": real.equal_error_rates(book)["mask", 1].value,
                    f"{title} unchanged": sources[title][_UNCHANGED][name],
                    f"{title} unchanged, mended": mended[_UNCHANGED][name],
                }
    values[_HEADS] = heads
    values |= {_PHOTOGRAPHS.format(name): table for name, table in sources.items()}
    notes = [f"{on_heads.rows[0].faces} heads; {on_people.rows[0].faces} people of {title}."] + [
        f"{real.kind}: {len(real.samples):,} pictures of {real.people.max() + 1} people"
        + (f", and {real.missed} with no face found." if real.missed else ".")
        for real in real_sets
    ]
    checksums = [one.provenance.data_checksum for one in (on_heads, on_people)]
    return Measured(
        {name: table for name, table in values.items() if table},
        [_panel(name, heads, table) for name, table in sources.items()],
        notes,
        digest(checksums, [real.samples.checksum for real in real_sets]),
    )


def _sort_out(run: Run) -> tuple[str, People, list[RealSet]]:
    """The ordinary photographs, with their title, and the sets in which a change is real."""
    everyone = {name: _albums(one) for name, one in run.datasets.items()}
    kinds = {name: recognise(people) for name, people in everyone.items()}
    ordinary = [name for name, kind in kinds.items() if kind is None]
    chosen = run.dataset(*sorted(ordinary, key=lambda name: name != "lfw"))
    if not (ordinary and chosen.people):
        raise InputError("audit-evidence needs a --dataset of ordinary photographs, such as LFW")
    chosen = open_pairs(chosen, seed=run.seed, development=True)
    title, people = pairs_of(chosen).name, _albums(chosen)
    if pairs_of(chosen).protocol == "view1":  # Heads were tuned on its training people.
        names = {chosen.people[row] for row in pairs_of(chosen).tested().rows()}
        title, people = "LFW", {name: album for name, album in people.items() if name in names}
    real = [RealSet(kind, everyone[name]) for name, kind in kinds.items() if kind]
    return title, people, real


def _albums(data: Dataset) -> People:
    return {name: [data.pictures[row] for row in rows] for name, rows in data.by_person().items()}


def _table(result: AuditResult) -> Table:
    table: Table = {}
    for row in result.rows:
        assert row.eer is not None
        table.setdefault(condition(row.axis, row.level), {})[row.model] = row.eer
    return table


def _along(axis: str, table: Table) -> Table:
    return {row: cells for row, cells in table.items() if row.split()[0] == axis}


def _compare(
    values: Values, row: str, heads: Table, photographs: Table, networks: Mapping[str, object]
) -> None:
    values[CORRELATION][row] = correlations(heads, photographs, list(networks))
    if networks:
        values[MEAN][row] = {
            name: fmean(table[place][network] for place in photographs for network in networks)
            for name, table in (("heads", heads), ("photographs", photographs))
        }


def _mask_books(networks: Mapping[str, Representation], run: Run) -> dict[str, Book]:
    """As ``learn heads --transform mask`` makes them."""
    orbits = changed_heads(_QUICK_FACES if run.quick else USUAL_HEADS, ["mask"], run.seed)
    sizes = np.array([orbit.size for orbit in orbits])
    made = track(parallel_map(lambda orbit: orbit.pictures(), orbits), "Orbits", len(orbits))
    vectors = [[model.transform(pictures) for model in networks.values()] for pictures in made]
    return {
        name: Book(model, whiten_changes(np.vstack(own), sizes))
        for (name, model), own in zip(networks.items(), zip(*vectors, strict=True), strict=True)
    }


def _panel(name: str, heads: Table, photographs: Table) -> Scatter:
    points = {
        model: [(cells[model], heads[row][model]) for row, cells in photographs.items()]
        for model in heads[_UNCHANGED]
    }
    return Scatter(name, _PHOTOGRAPHS.format(name), _HEADS, points)


def check(values: Values) -> Iterator[Claim]:
    shared, overall = next(iter(values[CORRELATION].items()))
    claims = {
        ALL: ("over all cells", 0.95),
        NETWORKS: ("over the networks' cells", 0.9),
        WITHIN: ("among the networks within one condition, on average,", 0.75),
    }
    for name, value in overall.items():
        where, least = claims[name]
        yield Claim(
            f"The rank correlation of EER {where} is at least {least}",
            value >= least,
            f"It is {value:.3f}",
        )
    if networks := [name for name in values[_HEADS][_UNCHANGED] if name not in BUILT_IN]:
        means = values[MEAN][shared]
        yield Claim(
            "The networks' mean EER on heads is within 4 points of that on photographs",
            abs(means["heads"] - means["photographs"]) <= 0.04,
            f"On {listed(means)}",
        )
        yield from _check_networks(values, networks)


def _check_networks(values: Values, networks: Sequence[str]) -> Iterator[Claim]:
    heads = values[_HEADS]
    leads = {
        row: min(heads[row]["lbp"], heads[row]["pixels"]) - max(heads[row][n] for n in networks)
        for row in _HIDDEN
    }
    yield Claim(
        "lbp and pixels beat no network under a mask, sunglasses or 40% occlusion",
        min(leads.values()) >= 0,
        f"The worst network leads the better of them by: {in_points(leads)}",
    )
    counts = {
        row: cells
        for row, cells in values.get(_ORDER, {}).items()
        if row.split(",")[0] in ("light-side", "yaw", "mask") and cells[_REAL_GAPS]
    }
    if counts:
        yield Claim(
            "light-side, yaw and mask order the networks as photographs do, wherever the real gap "
            "exceeds its interval",
            all(cells[_AGREED] == cells[_REAL_GAPS] for cells in counts.values()),
            "; ".join(f"{row}: {one[_AGREED]} of {one[_REAL_GAPS]}" for row, one in counts.items()),
        )
    if _SIDE_LIGHT in heads:
        rises = {name: heads[_SIDE_LIGHT][name] - heads[_UNCHANGED][name] for name in networks}
        yield Claim(
            "Each network's EER rises by 3 to 30 points at 90° of side light",
            all(0.03 <= rise <= 0.3 for rise in rises.values()),
            in_points(rises),
        )
    if _MENDED in values:
        cuts = {
            name: 1 - cells[f"{_REAL_MASK}, mended"] / max(cells[_REAL_MASK], 1e-9)
            for name, cells in values[_MENDED].items()
        }
        yield Claim(
            "A book of masked heads cuts the networks' EER on real masks by 15% on average",
            fmean(cuts.values()) >= 0.15,
            f"By {fmean(cuts.values()):.1%}: {listed(cuts)}",
        )


EXPERIMENT: Experiment = Experiment(
    name="audit-evidence",
    shows="The audit of rendered heads beside photographs, axis by axis",
    photographs="LFW; optionally MFR2, Yale B, Pointing",
    minutes=12,
    method="The audit's axes suite runs once on rendered heads, and once with --photos on real "
    "people. Of LFW it takes the test people of View 1. In MFR2, Yale B and Pointing the change is "
    "real, and each changed image is compared with every frontal, unmasked one. A cell is one "
    "model's equal error rate (EER) at one step of one axis. The networks are those given as "
    "--model. A mended network has a book of masked heads added to it.",
    differences="Neither paper has this experiment. On LFW, masks and sunglasses are painted on. "
    "In Yale B, both images of a pair come from one session, and each angle is matched to the "
    "audit's nearest step.",
    measure=measure,
    check=check,
    formats={CORRELATION: ".2f", _ORDER: ".0f"},
)
