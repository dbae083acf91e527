"""From training orbits to a book: finding the people, holding some out, fitting and testing."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from steadface.base.errors import InputError
from steadface.experiments.learning.sources import TrainingOrbits
from steadface.experiments.models import sees_filled_surround
from steadface.representations import zoo
from steadface.representations.base import Representation
from steadface.representations.signatures import whitening
from steadface.representations.signatures.book import Book
from steadface.representations.signatures.default_book import FEATURES
from steadface.representations.signatures.fitting import Grouping, Learner, group_rows
from steadface.representations.signatures.held_out import (
    held_out_scores,
    hold_out,
    orbits_not_held_out,
    trial_scores,
)
from steadface.representations.signatures.layer import TemplateLayer
from steadface.representations.signatures.prior import count_people, fits_default_book
from steadface.representations.signatures.recipe import Recipe, make_recipe
from steadface.samples.cache import stack_rows
from steadface.samples.samples import Samples
from steadface.scores.calibration import Calibration, calibrate
from steadface.scores.rates import roc
from steadface.scores.table import Scores

_PEOPLE_FOR_THRESHOLDS = 10  # Among fewer, pieces of one person would be taken for strangers.


class Lesson:
    """One run of ``learn``. Making it finds any people that are unnamed, and holds some out."""

    def __init__(self, training: TrainingOrbits, features: Representation, recipe: Recipe) -> None:
        self.training, self.features, self.recipe = training, features, recipe
        orbits = training.orbits
        self._groups = np.repeat(np.arange(len(orbits)), [orbit.size for orbit in orbits])
        self.found = self._find_people() if training.unnamed else None
        self.sizes = np.bincount(self._groups)
        people = [one for one in training.people if self.sizes[one] >= recipe.min_orbit]
        too_few = self.found and count_people(self.sizes[people]) < _PEOPLE_FOR_THRESHOLDS
        self._people = np.array([] if too_few else people, int)
        self.held_out = hold_out(self._people, self.sizes, training.seed)
        self.mended = False
        self._tested: tuple[Scores, Scores] | None = None  # With the book, and without.

    def book(self, may_mend: bool) -> Book:
        """Learn the book. One that ``may_mend`` a network only whitens what changed copies show."""
        training, seed, min_orbit = self.training, self.training.seed, self.recipe.min_orbit
        layers_learn = False
        if isinstance(self.features, TemplateLayer) and not self.features.__sklearn_is_fitted__():
            self.features, layers_learn = training.fit_layers(self.features, self.held_out), True
        grouping = orbits_not_held_out(self.held_out, self._groups, min_orbit)
        self.mended = (
            may_mend
            and self.features._is_trained_network
            and training.changed == len(self.sizes)
            and self._vectors.shape[1] <= whitening.LONGEST
        )
        if self.mended:
            book = Book(self.features, whitening.whiten_changes(self._vectors, self.sizes))
        else:
            book = Book(self.features, self._learner.templates(grouping))
        if len(self.held_out):
            self._tested = held_out_scores(
                book, self._learner, self._groups, self._people, seed, layers_learn
            )
            book.calibration = self._calibration(self._tested[0])
        elif not fits_default_book(self.features):
            relearn = self._mended_signatures if self.mended else self._learner.signatures
            with suppress(InputError):  # The remaining orbits may teach nothing.
                self._tested = trial_scores(
                    book, relearn, self._vectors, self._groups, min_orbit, seed
                )
        book.seen = training.sketches(np.unique(self._groups[grouping.rows])).tobytes()
        return book

    def error_rates(self) -> list[float | None]:
        """Of held-out orbits, with the book and without. Found groups would flatter it."""
        if self.found or not self._tested or not len(self._tested[0].genuine):
            return [None, None]
        return [roc(one.genuine, one.impostor).equal_error_rate() for one in self._tested]

    @cached_property
    def _vectors(self) -> np.ndarray:
        return stack_rows(self.training.vectors(self.features), len(self._groups))

    @cached_property
    def _learner(self) -> Learner:
        return Learner(self._vectors, self.recipe)

    def _find_people(self) -> list[list[str]]:
        if self.recipe.from_heads:
            learner = self._learner
        else:
            vectors = stack_rows(self.training.vectors(zoo.load(FEATURES)), len(self._groups))
            learner = Learner(vectors, make_recipe(from_heads=True))
        rows = np.flatnonzero(np.isin(self._groups, self.training.unnamed))
        (people,) = learner.find_people([group_rows(self._groups.tolist(), rows, 1)])
        renumbered, found = self.training.join(people)
        self._groups = renumbered[self._groups]
        return found

    def _mended_signatures(
        self, groupings: Sequence[Grouping], rows: np.ndarray
    ) -> list[np.ndarray]:
        books = (whitening.whiten_changes(self._vectors[one.rows], one.sizes) for one in groupings)
        return [book.signatures(self._vectors[rows]) for book in books]

    def _calibration(self, scores: Scores) -> Calibration | None:
        kind = "groups, found without labels" if self.found else "people"
        source = f"{len(np.unique(np.asarray(scores.people)))} held-out {kind}"
        if self.training.has_stored:
            return calibrate(scores, source, self.training.align)
        aside = Samples([photo for one in self.held_out for photo in self.training.photos[one]])
        filled = sees_filled_surround(self.features, aside)
        return calibrate(scores, source, aside.alignment(self.features.size), filled)
