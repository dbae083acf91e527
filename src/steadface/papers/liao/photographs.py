"""What Figs. 4 and 5 share: a data set's pairs, scored by many variants of the paper's book.

The variants differ only in their orbits and pooling, so one PCA a fold serves them all.
"""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from steadface.base.digests import digest, file_digest
from steadface.base.progress import track
from steadface.base.runtime import parallel_map
from steadface.datasets.dataset import Dataset, pairs_of
from steadface.datasets.faces import aligned
from steadface.datasets.layouts.numbered import person_key
from steadface.datasets.sources import open_people
from steadface.papers.report.panels import Series
from steadface.papers.run import Run, described
from steadface.readouts.kernels import Member
from steadface.readouts.learning import LearningPlan, plan_learning
from steadface.readouts.verification import score_pairs, similarities, tested_in
from steadface.representations import zoo
from steadface.representations.signatures.components import Decomposer
from steadface.representations.signatures.fitting import Grouping, fit_templates
from steadface.representations.signatures.recipe import make_recipe
from steadface.samples.memo import remembered
from steadface.scores.rates import roc
from steadface.scores.table import Scores

PLAIN, CENTRED = "plain", "centred"
RECIPE = make_recipe("paper")
FALSE_ACCEPTS = np.linspace(0, 1, 201)
_QUICK_ORBITS, _QUICK_MEMBERS = 100, 30

METHOD = (
    "Signatures follow the paper: PCA of the template images, z-scoring, normalised dot "
    "products, mean pooling, and a threshold on the cosine. The size of the PCA is our choice: one "
    "component for every five images, or more if 90% of the variance needs more, up to 500. "
    f"A template is a person with {RECIPE.min_orbit} or more images."
)


class Variant(NamedTuple):
    pooling: str | None = "mean"  # None stops after z-scoring.
    regroup: Callable[[Grouping, np.random.Generator], Grouping] = lambda orbits, rng: orbits
    control_templates: np.ndarray | None = None  # Vectors in the templates' place, under their PCA.


class PairTask:
    """A data set, and the pictures that each test fold's book learns from."""

    def __init__(self, run: Run, dataset: Dataset) -> None:
        plan = _plan(run, dataset)
        self._run, self.pairs, photos = run, pairs_of(plan.data), plan.data.samples
        orbits = plan.orbits(RECIPE.min_orbit, photos.missed)
        orbits = list(map(_shrunk, orbits)) if run.quick else orbits
        # Pictures in no pair and no orbit would only make the Gram matrix larger.
        used = np.unique(np.r_[self.pairs.rows(), *(one.rows for one in orbits)])
        self.orbits = [Grouping(np.searchsorted(used, one.rows), one.sizes) for one in orbits]
        self._plan, self.photos = plan, photos.take(used)
        self.checksum = digest(
            [photo.key for photo in self.photos.items],
            [(one.rows, one.sizes) for one in self.orbits],
            *(self.pairs.ends, self.pairs.same, self.pairs.fold, plan.aside),
        )
        source = (
            f"those of one book from {Path(run.templates).resolve().name}, without the test people"
            if run.templates
            else "each fold's training people, where the paper had one outside set"
        )
        sizes = self.orbits[0].sizes
        self.note = (
            f"{described(pairs_of(dataset))} The templates are {source}. "
            f"The first fold has {len(sizes):,} orbits, with {sizes.sum():,} images in all."
        )

    def plain(self, vectors: np.ndarray) -> Scores:
        return score_pairs(self.pairs, [Member(vectors)], "cosine", self.photos.missed)

    def scores(self, features: str, variants: Mapping[str, Variant]) -> dict[str, Scores]:
        """Of each variant's signatures, of the ``PLAIN`` features, and of those ``CENTRED``."""
        model = zoo.load(features)
        vectors = self.photos.vectors(model, features)
        inputs = (
            self.checksum,
            zoo.fingerprint_of(model),
            RECIPE,
            [CENTRED, *variants],
            self._run.seed,
        )
        cosines = remembered(inputs, dict[str, list], lambda: self._cosines(vectors, variants))
        return {PLAIN: self.plain(vectors)} | {
            name: self._plan.judge(self.pairs, np.array(rows), self.photos.missed)
            for name, rows in cosines.items()
        }

    def _cosines(self, vectors: np.ndarray, variants: Mapping[str, Variant]) -> dict[str, list]:
        decomposer, pairs = Decomposer(vectors), self.pairs.ends
        needed = self._plan.aside | tested_in(self.pairs)
        cosines = {name: np.zeros(needed.shape) for name in (CENTRED, *variants)}

        def learn(book: int) -> None:
            orbits = self.orbits[book]
            folds = slice(None) if self._run.templates else slice(book, book + 1)
            components = decomposer.components(orbits.rows, RECIPE.components)
            z_scoring = 1 / components.coordinates[orbits.rows].std(axis=0)
            points = components.coordinates * z_scoring
            mean, axes = components.mean_and_axes(np.diag(z_scoring))
            asked = needed[folds].any(axis=0)
            wanted, ends = np.unique(pairs[asked], return_inverse=True)

            def signatures(variant: Variant) -> np.ndarray:
                if variant.pooling is None:
                    return points[wanted]
                grouping = variant.regroup(orbits, np.random.default_rng([book, self._run.seed]))
                members = points
                if variant.control_templates is not None:
                    members = (variant.control_templates - mean) @ axes
                    grouping = Grouping(np.arange(len(grouping.rows)), grouping.sizes)
                recipe = replace(RECIPE, components=0, pooling=(variant.pooling,))
                return fit_templates(members, grouping, recipe).signatures(points[wanted])

            for name in cosines:
                rows = vectors[wanted] - mean if name == CENTRED else signatures(variants[name])
                cosines[name][folds, asked] = similarities(Member(rows), ends, "cosine")

        books = range(len(self.orbits))
        list(track(parallel_map(learn, books), "Learning folds", len(books)))
        return {name: rows.tolist() for name, rows in cosines.items()}


def roc_curve(label: str, scores: Scores) -> Series:
    curve = roc(scores.genuine, scores.impostor)
    return Series(label, FALSE_ACCEPTS, [curve.true_accepts_at(rate) for rate in FALSE_ACCEPTS])


def area(scores: Scores) -> float:
    return roc(scores.genuine, scores.impostor).area()


def _plan(run: Run, dataset: Dataset) -> LearningPlan:
    """An outside book is the only one, and leaves all training pairs for the thresholds."""
    if run.templates is None:
        return plan_learning(aligned(dataset, run.align, keep_missed=True), run.seed)
    paired = dataset.select(pairs_of(dataset).rows())
    strangers = _strangers(open_people(run.templates), list(run.datasets.values()))
    both = dataclasses.replace(
        paired,
        pictures=paired.pictures + strangers.pictures,
        people=[""] * len(paired) + strangers.people,
        columns=None,
        names=(),
    )
    both = aligned(both, run.align, keep_missed=True)
    return LearningPlan(both, [np.flatnonzero(both.people)], pairs_of(both).training())


def _strangers(templates: Dataset, datasets: list[Dataset]) -> Dataset:
    """The people who share neither a name nor a picture with anyone in a pair."""
    paired = [one.select(pairs_of(one).rows()) for one in datasets]
    names = {person_key(name) for data in paired for name in data.people or ()}
    files = {file_digest(path) for data in paired for path in data.pictures}
    return templates.select(
        row
        for name, rows in templates.by_person().items()
        if person_key(name) not in names
        and files.isdisjoint(file_digest(templates.pictures[row]) for row in rows)
        for row in rows
    )


def split_orbits(orbits: Grouping) -> list[np.ndarray]:
    return np.split(orbits.rows, orbits.sizes.cumsum()[:-1])


def join_orbits(albums: list[np.ndarray]) -> Grouping:
    return Grouping(np.concatenate(albums), np.array(list(map(len, albums))))


def _shrunk(orbits: Grouping) -> Grouping:
    largest = sorted(split_orbits(orbits), key=len, reverse=True)[:_QUICK_ORBITS]
    return join_orbits([album[:_QUICK_MEMBERS] for album in largest])


def mixed_up(orbits: Grouping, rng: np.random.Generator) -> Grouping:
    return Grouping(rng.permutation(orbits.rows), orbits.sizes)
