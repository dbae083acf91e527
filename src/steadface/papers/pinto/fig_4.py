"""Fig. 4: accuracy on eight heads as variation grows."""

from collections.abc import Iterator

from steadface.papers.experiment import (
    Claim,
    Experiment,
    Measured,
    Values,
    from_percent,
    in_points,
    listed,
)
from steadface.papers.pinto import heads
from steadface.papers.pinto.table_1 import published_accuracy
from steadface.papers.report.panels import Lines, Table, curves_of
from steadface.papers.run import Run

_TABLE = "Accuracy by level"
_PUBLISHED = {model: by_faces["8"] for model, by_faces in heads.PUBLISHED.items()}
_PUBLISHED_ERRORS = from_percent(range(1, 7), {"v1-like": (0.5, 2.2, 2.0, 1.2, 0.5, 1.3)})
_PUBLISHED_ERRORS |= from_percent(
    range(2, 7), {"ht-l2": (0.6, 1.8, 1.1, 1.6, 1.5), "ht-l3": (0.2, 0.6, 1.5, 1.5, 1.1)}
)


def measure(run: Run) -> Measured:
    def panel(title: str, ours: Table, errors: Table) -> Lines:
        return Lines("", "Level", "Accuracy", curves_of(ours, _PUBLISHED, errors), chance=1 / 8)

    return heads.measure_heads(run, lambda row: (_TABLE, row.model, row.level), panel)


def check(values: Values) -> Iterator[Claim]:
    table = values[_TABLE]
    falls = {model: cells["0"] - cells["6"] for model, cells in table.items()}
    yield Claim(
        "Every model falls by more than 20 points from level 0 to level 6",
        min(falls.values()) > 0.2,
        in_points(falls),
    )
    means = {model: heads.mean_from(2, cells) for model, cells in table.items()}
    yield Claim(
        "HT-L3 falls most slowly: its mean accuracy from level 2 on is the highest",
        means["ht-l3"] > max(means["v1-like"], means["ht-l2"]),
        listed(means),
        by_paper=True,
    )
    levels = [level for level in table["ht-l2"] if int(level) >= 2]
    gaps = [table["ht-l2"][level] - table["v1-like"][level] for level in levels]
    yield Claim(
        "HT-L2 is above V1-like at every level from 2 on",
        min(gaps) > 0,
        f"Level by level, it leads by {', '.join(f'{100 * gap:.1f}' for gap in gaps)} points",
    )
    leads = {
        "Here": means["ht-l3"] - means["v1-like"],
        "on LFW": published_accuracy("ht-l3") - published_accuracy("v1-like"),
    }
    yield Claim(
        "HT-L3's lead over V1-like is greater on heads than the published one on LFW",
        leads["Here"] > leads["on LFW"],
        in_points(leads),
        by_paper=True,
    )
    yield Claim(
        "HT-L3's mean lead over V1-like is more than twice its published lead on LFW",
        leads["Here"] > 2 * leads["on LFW"],
        in_points(leads),
    )


EXPERIMENT: Experiment = Experiment(
    name="pinto-fig-4",
    shows="Accuracy by level of variation",
    minutes=6,
    method=heads.METHOD,
    differences=heads.DIFFERENCES,
    measure=measure,
    check=check,
    published={_TABLE: _PUBLISHED},
    published_errors={_TABLE: _PUBLISHED_ERRORS},
)
