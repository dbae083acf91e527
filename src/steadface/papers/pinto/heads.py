"""What Figs. 4 to 7 share: one audit of three models on rendered heads."""

from collections.abc import Callable, Sequence
from statistics import fmean

from steadface.experiments.audit.results import Row
from steadface.experiments.audit.run import audit
from steadface.papers.experiment import Measured, Values, from_percent
from steadface.papers.report.panels import Panel, Table
from steadface.papers.run import Run
from steadface.stimuli.variation import LEVELS

MODELS = {name: name for name in ("v1-like", "ht-l2", "ht-l3")}
FACES = (2, 4, 6, 8)
SHOWN_LEVELS: tuple[int, ...] = (2, 4, 6)

METHOD = (
    "One-versus-all linear SVMs name rendered heads that vary in pose, place and size, from 250 "
    "training and 50 test images a head. ± is the standard deviation over five random splits. "
    "These are conditions of the audit's paper suite, whose cached answers they share."
)
DIFFERENCES = (
    "Our heads have one skin colour and short hair; the paper's were bald FaceGen heads. It gives "
    "no ranges for its levels, so compare shapes and order, not heights. ht-l2 is the winner of "
    "our own screen, and ht-l3 has another draw of filters. Published values are read from the "
    "figures."
)

# On natural backgrounds, by model and number of heads, at levels 1 to 6. Level 0 is always 100.
_BY_LEVEL: dict[str, dict[str, tuple[float, ...]]] = {
    "v1-like": {
        "2": (99.8, 91.6, 68.8, 64.4, 61.0, 59.4),
        "4": (99.6, 85.5, 57.1, 44.9, 35.6, 33.3),
        "6": (99.3, 81.6, 50.7, 36.0, 27.9, 24.3),
        "8": (99.2, 80.0, 45.9, 31.8, 21.9, 17.1),
    },
    "ht-l2": {
        "2": (100, 98.0, 81.0, 69.6, 55.6, 54.2),
        "4": (100, 93.0, 65.7, 48.5, 31.2, 28.1),
        "6": (99.9, 91.5, 62.7, 42.3, 26.9, 20.9),
        "8": (100, 90.6, 60.3, 38.3, 23.6, 17.3),
    },
    "ht-l3": {
        "2": (100, 100, 98.4, 87.4, 75.0, 66.6),
        "4": (100, 99.7, 95.0, 78.0, 52.1, 43.3),
        "6": (100, 99.9, 94.7, 74.1, 49.3, 38.8),
        "8": (100, 99.9, 93.8, 73.8, 47.0, 34.7),
    },
}
PUBLISHED: dict[str, dict[str, dict[str, float]]] = {
    model: from_percent(LEVELS, {faces: (100, *row) for faces, row in rows.items()})
    for model, rows in _BY_LEVEL.items()
}


def measure_heads(
    run: Run,
    place: Callable[[Row], tuple[str, object, object]],
    panel: Callable[[str, Table, Table], Panel],
    *,
    levels: Sequence[int] = (),
    backgrounds: Sequence[str] = ("natural",),
    faces: Sequence[int] = (8,),
) -> Measured:
    """``place`` gives an audit row's table, row and column; ``panel`` draws a table with errors."""
    result = audit(
        MODELS,
        suite="quick" if run.quick else "paper",
        levels=levels,
        background=backgrounds,
        faces=faces,
        backgrounds=run.backgrounds,
        seed=run.seed,
    )
    ours: Values = {}
    errors: Values = {}
    for found in result.rows:
        table, row, column = map(str, place(found))
        ours.setdefault(table, {}).setdefault(row, {})[column] = found.accuracy
        errors.setdefault(table, {}).setdefault(row, {})[column] = found.std
    made = result.provenance
    notes = [
        f"Each head has {made.settings['train']} training and {made.settings['test']} test images. "
        f"The backgrounds are crops of {result.photographs:,} photographs."
    ]
    panels = [panel(table, ours[table], errors[table]) for table in ours]
    return Measured(ours, panels, notes, made.data_checksum, errors)


def mean_from(level: int, by_level: dict[str, float]) -> float:
    return fmean(accuracy for name, accuracy in by_level.items() if int(name) >= level)
