"""Figs. 5 and 6: two views of accuracy by the number of heads to tell apart."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

from steadface.experiments.audit.results import Row
from steadface.papers.experiment import Claim, Experiment, Measured, Values, in_points
from steadface.papers.pinto import heads
from steadface.papers.report.panels import Lines, Table, curves_of
from steadface.papers.run import Run

_BY_MODEL, _BY_LEVEL = "{}, by level", "Level {}, by number of heads"
_PUBLISHED_5 = {
    _BY_MODEL.format(model): {f"{faces} heads": cells for faces, cells in table.items()}
    for model, table in heads.PUBLISHED.items()
}
_PUBLISHED_6 = {
    _BY_LEVEL.format(level): {
        model: {faces: cells[str(level)] for faces, cells in table.items()}
        for model, table in heads.PUBLISHED.items()
    }
    for level in heads.SHOWN_LEVELS
}


def measure_5(run: Run) -> Measured:
    def place(row: Row) -> tuple[str, str, float]:
        return _BY_MODEL.format(row.model), f"{row.faces} heads", row.level

    def panel(title: str, ours: Table, errors: Table) -> Lines:
        return Lines(title, "Level", "Accuracy", curves_of(ours, _PUBLISHED_5[title], errors))

    return heads.measure_heads(run, place, panel, faces=heads.FACES)


def measure_6(run: Run) -> Measured:
    def place(row: Row) -> tuple[str, str, int]:
        return _BY_LEVEL.format(row.level), row.model, row.faces

    def panel(title: str, ours: Table, errors: Table) -> Lines:
        return Lines(title, "Heads", "Accuracy", curves_of(ours, _PUBLISHED_6[title], errors))

    return heads.measure_heads(run, place, panel, levels=heads.SHOWN_LEVELS, faces=heads.FACES)


def check_5(values: Values) -> Iterator[Claim]:
    tables = {model: values[_BY_MODEL.format(model)].values() for model in heads.MODELS}
    return _check({model: [heads.mean_from(2, row) for row in tables[model]] for model in tables})


def check_6(values: Values) -> Iterator[Claim]:
    def mean(model: str, faces: int) -> float:
        return fmean(table[model][str(faces)] for table in values.values())

    return _check({model: [mean(model, faces) for faces in heads.FACES] for model in heads.MODELS})


def _check(means: dict[str, list[float]]) -> Iterator[Claim]:
    """``means`` holds each model's mean over levels, from the fewest heads to the most."""
    yield Claim(
        "Each step from 2 heads to 8 lowers every model's mean accuracy from level 2 on",
        all(few > many for row in means.values() for few, many in pairwise(row)),
        "; ".join(f"{name} " + ", ".join(f"{one:.1%}" for one in means[name]) for name in means),
        by_paper=True,
    )
    for rival in "v1-like", "ht-l2":
        few, *_, many = (
            own - other for own, other in zip(means["ht-l3"], means[rival], strict=True)
        )
        yield Claim(
            f"HT-L3's lead over {rival} is wider with 8 heads than with 2",
            many > max(few, 0),
            in_points({"With 2 heads": few, "with 8 heads": many}),
            by_paper=True,
        )


EXPERIMENTS: tuple[Experiment, ...] = (
    Experiment(
        name="pinto-fig-5",
        shows="Accuracy by level, for 2 to 8 heads",
        minutes=6,
        method=heads.METHOD,
        differences=heads.DIFFERENCES,
        measure=measure_5,
        check=check_5,
        published=_PUBLISHED_5,
    ),
    Experiment(
        name="pinto-fig-6",
        shows="Accuracy by number of heads",
        minutes=3,
        method=heads.METHOD,
        differences=heads.DIFFERENCES,
        measure=measure_6,
        check=check_6,
        published=_PUBLISHED_6,
    ),
)
