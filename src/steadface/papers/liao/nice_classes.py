"""Nice classes: templates help only within a class whose members transform alike."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from steadface.base.digests import digest
from steadface.base.progress import track
from steadface.base.runtime import parallel_map
from steadface.papers.experiment import Claim, Experiment, Measured, Values, listed
from steadface.papers.liao import heads
from steadface.papers.liao.photographs import RECIPE, mixed_up
from steadface.papers.report.panels import Bars, Sheet, Table
from steadface.papers.run import Run
from steadface.representations import zoo
from steadface.representations.signatures.fitting import Grouping, fit_templates
from steadface.stimuli.cast import Cast

_TABLE = "AUC by templates and test class"
_CLASSES = {"faces": None, "chairs": "chairs", "paperclips": "paperclips"}
_NICE = ("faces", "chairs")
_NONE, _MIXED = "none", "own class, mixed up"
_YAWS, _SHOTS = np.arange(-90, 91, 10), 8


def measure(run: Run) -> Measured:
    templates, tests = (12, 12) if run.quick else (60, 100)
    numbers, hog = heads.identities(templates, tests), zoo.load("hog", "whole")

    def album(cast: Cast, number: int) -> list[np.ndarray]:
        drawn = np.random.default_rng([number, run.seed]).uniform(-90, 90, _SHOTS)
        draw = partial(cast.make(number).render, pitch=-10, scale=1.4, size=100, grey=True)
        return [draw(yaw=float(yaw)).pixels for yaw in (drawn if number < tests else _YAWS)]

    vectors, samples = {}, {}
    for name, objects in _CLASSES.items():
        made = parallel_map(partial(album, Cast(objects)), numbers)
        albums = list(track(made, f"Rendering {name}", len(numbers)))
        vectors[name] = hog.transform([picture for one in albums for picture in one])
        samples[name] = {f"{_YAWS[step]}°": albums[0][step] for step in (3, 9, 13)}

    orbits = Grouping(np.arange(templates * len(_YAWS)), np.full(templates, len(_YAWS)))
    tested = {name: rows[len(orbits.rows) :] for name, rows in vectors.items()}
    area = partial(heads.area, shots=_SHOTS)
    ours: Table = {_NONE: {name: area(rows) for name, rows in tested.items()}}
    for source in _CLASSES:
        book = fit_templates(vectors[source], orbits, RECIPE)
        ours[source] = {name: area(book.signatures(rows)) for name, rows in tested.items()}
    mixed = mixed_up(orbits, np.random.default_rng(run.seed))
    ours[_MIXED] = {
        name: area(fit_templates(vectors[name], mixed, RECIPE).signatures(rows))
        for name, rows in tested.items()
    }
    by_class = {name: {source: ours[source][name] for source in ours} for name in _CLASSES}
    panels = Sheet("Templates", samples), Bars("Tests", "AUC", by_class, base=0.5, percent=False)
    notes = [f"Each class has {templates} templates, and {tests} test objects in {_SHOTS} views."]
    return Measured({_TABLE: ours}, panels, notes, digest(*vectors.values()))


def check(values: Values) -> Iterator[Claim]:
    table = values[_TABLE]

    def gain(source: str, name: str) -> float:
        return table[source][name] - table[_NONE][name]

    own = {name: gain(name, name) for name in _NICE}
    yield Claim(
        "Faces and chairs gain more than 0.1 of AUC from templates of their own class",
        min(own.values()) > 0.1,
        listed(own, "+.3f"),
    )
    foreign = {name: max(gain(one, name) for one in _CLASSES if one != name) for name in _CLASSES}
    yield Claim(
        "No class gains as much as 0.05 from another's templates",
        max(foreign.values()) < 0.05,
        "The largest gains are " + listed(foreign, "+.3f"),
    )
    wires = gain("paperclips", "paperclips")
    yield Claim(
        "Paperclips, which do not transform alike, gain less than 0.05 from their own templates",
        wires < 0.05,
        f"They gain {wires:+.3f}",
    )


EXPERIMENT: Experiment = Experiment(
    name="liao-nice-classes",
    shows="Templates of faces, chairs and paperclips, on each class",
    minutes=0.4,
    method="Each template turns from −90° to 90°, by 10°. The paper's method (HOG, PCA, z-scoring, "
    "mean pooling) learns from one class, and verifies new objects of each class at random yaws. "
    "A control deals a class's own template images into orbits at random.",
    differences="The paper states this condition, and has no such experiment. The classes, the "
    "features and the margins are our own.",
    measure=measure,
    check=check,
)
