"""The photographs on which shipped thresholds are set and checked.

The folder holds lfw, mfr2, orl and pointing, named as in docs/background/evidence.md. Faces and
vectors stay in the cache, so each set is embedded once for each model.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from steadface.datasets.dataset import Dataset
from steadface.representations.base import Representation
from steadface.samples.samples import Sample, Samples, open_samples
from steadface.scores.cohort import USUAL_SIZE, CohortScores

LFW, FRONTAL = "LFW View 1's test pictures", "Pointing, frontal"
_PATTERNS = {
    "MFR2's bare faces": ["mfr2/*/*_bare.jpg"],
    "ORL": ["orl/*/*.pgm"],
    "Pointing, pans to 45°": [f"pointing/*/*tilt+00_*{pan:02}.jpg" for pan in (0, 15, 30, 45)],
    FRONTAL: ["pointing/*/*tilt+00_*00.jpg"],
}
SETS = (LFW, *_PATTERNS)


@cache
def open_set(folder: Path, name: str) -> Samples:
    paths: Iterable[Path]
    if name == LFW:
        view1 = Dataset.open(folder / "lfw", protocol="view1")
        paths = view1.select(view1.pairs.tested().rows()).pictures
    else:
        paths = sorted(path for pattern in _PATTERNS[name] for path in folder.glob(pattern))
    return open_samples([Sample(path, path.parent.name) for path in paths], pick="central")


def score_set(model: Representation, photos: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Return the score of every picture against every other, and each picture's person."""
    vectors = photos.vectors(model)
    return model.similarity(vectors, vectors), np.array([photo.person for photo in photos])


def draw_cohort(people: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of a cohort, drawn from half of the people, and those of everybody else."""
    names = np.unique(people)
    pool = np.flatnonzero(np.isin(people, rng.permutation(names)[: len(names) // 2]))
    cohort = rng.permutation(pool)[:USUAL_SIZE]
    return cohort, np.flatnonzero(~np.isin(people, people[cohort]))


def adapted_scores(
    scores: np.ndarray, people: np.ndarray, centre: float, surely_same: float, cohorts: int = 50
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the genuine and the impostor scores of all pairs, under each of many cohorts.

    ``verify`` also leaves out of the cohort whoever is surely one of the pair, which is rare here.
    """
    rng = np.random.default_rng(0)
    for _ in range(cohorts):
        rows, tested = draw_cohort(people, rng)
        among, against = scores[np.ix_(rows, rows)], scores[np.ix_(tested, rows)]
        centred = CohortScores(among, among >= surely_same).centred(
            scores[np.ix_(tested, tested)], against, against, np.ones(against.shape, bool)
        )
        same, once = people[tested, None] == people[tested], np.tri(len(tested), k=-1, dtype=bool)
        yield centre + centred[same & once], centre + centred[~same & once]
