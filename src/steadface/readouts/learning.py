"""Pair verification with a template book that is learned afresh for each test fold.

A book tells its own people apart far better than strangers, so a threshold set on them would be
misplaced. Each fold therefore keeps some training pairs aside: the book never sees their people,
and the read-out is fitted on them alone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from steadface.base.errors import InputError
from steadface.base.progress import note
from steadface.datasets.dataset import Dataset
from steadface.datasets.pairs import Pairs
from steadface.readouts.cross_svm import svm_scores
from steadface.readouts.kernels import Member
from steadface.readouts.verification import (
    SVM_READOUTS,
    acquired,
    balanced,
    blend,
    judge,
    similarities,
)
from steadface.representations.signatures.clustering import MOST_PICTURES
from steadface.representations.signatures.fitting import (
    Grouping,
    Learner,
    fold_signatures,
    group_rows,
)
from steadface.representations.signatures.model import TemplateModel
from steadface.scores.table import Scores

_MOST_ASIDE_OF_A_KIND = 300


@dataclass(frozen=True)
class LearningPlan:
    data: Dataset  # The rows that are in pairs, then the others that some book learns from.
    book_rows: list[np.ndarray]  # For each test fold, the pictures that its book learns from.
    aside: np.ndarray  # (test folds, pairs): true where a fold fits its read-out.
    found: list[dict[int, int]] | None = None  # Each book's groups, if names are not used.

    def orbits(self, min_orbit: int, missed: np.ndarray | None) -> list[Grouping]:
        """What each book learns from."""
        usable = (rows if missed is None else rows[~missed[rows]] for rows in self.book_rows)
        labels = self.found or [self.data.people] * len(self.book_rows)
        return [group_rows(*fold, min_orbit) for fold in zip(labels, usable, strict=True)]

    def without_names(self, learner: Learner) -> "LearningPlan":
        """Let each book find its own groups, by a learner of the default features of ``data``."""
        photos, singles = self.data.samples, []
        # By content, so that not even the order of the rows tells who is who.
        rank = np.argsort(np.argsort([photo.content for photo in photos], kind="stable"))
        for rows in self.book_rows:
            usable = rows[~photos.missed[rows]]
            if len(usable) > MOST_PICTURES:
                note(f"A book takes {MOST_PICTURES:,} of its {len(usable):,} images at random")
            usable = usable[np.argsort(rank[usable])][:MOST_PICTURES]
            singles.append(Grouping(usable, np.ones(len(usable), int)))
        people = learner.find_people(singles)
        found = [
            dict(zip(one.rows.tolist(), whose.tolist(), strict=True))
            for one, whose in zip(singles, people, strict=True)
        ]
        return replace(self, book_rows=[one.rows for one in singles], found=found)

    def judge(self, pair_set: Pairs, scores: np.ndarray, missed: np.ndarray | None) -> Scores:
        """Few pairs are aside, so their errors are smoothed."""
        return judge(pair_set, scores, self.aside, missed, smooth=True)


def plan_learning(data: Dataset, seed: int) -> LearningPlan:
    """Choose what each test fold's book learns from, and the pairs that it keeps aside."""
    pairs = data.pairs
    assert pairs is not None
    place = {row: number for number, row in enumerate(pairs.rows().tolist())}
    aside = np.array([_pairs_aside(pairs, fold, seed) for fold in pairs.test_folds])
    book_rows = []
    for fold, mask in zip(pairs.test_folds, aside, strict=True):
        unseen = set(pairs.ends[mask].ravel().tolist())
        albums = filter(unseen.isdisjoint, training_people(data, fold).values())
        rows = [place.setdefault(row, len(place)) for album in albums for row in album]
        book_rows.append(np.array(rows, np.intp))
    return LearningPlan(data.select(place), book_rows, aside)


def training_people(data: Dataset, fold: int) -> dict[str, list[int]]:
    """All the rows of everyone who has no part in the test of ``fold``."""
    assert data.pairs is not None
    if data.people is None:
        raise InputError(
            f"{data.pairs.name}: the pair list does not tell who is who; "
            "to learn from its people, keep each person's pictures in one sub-folder"
        )
    excluded = {data.people[row] for row in data.pairs.tested(fold).rows()}
    excluded |= data.pairs.reserved.get(fold, set())
    return {name: rows for name, rows in data.by_person().items() if name not in excluded}


def score_learning(
    pair_set: Pairs,
    plan: LearningPlan,
    members: Iterable[Member],
    readout: str,
    missed: np.ndarray | None = None,
) -> Scores:
    """Each member holds a TemplateModel, and its features' vectors for ``plan.data``."""
    pairs, wanted = pair_set.ends, np.unique(pair_set.ends)

    def by_fold(member: Member) -> Iterator[Member]:
        recipe = cast(TemplateModel, member.model)._recipe()
        orbits = plan.orbits(recipe.min_orbit, missed)
        for signatures in fold_signatures(member.vectors, orbits, wanted, recipe):
            yield member._replace(vectors=signatures)

    if readout in SVM_READOUTS:
        blends = zip(*(list(by_fold(member)) for member in members), strict=True)
        training = balanced(pair_set, plan.aside & acquired(pair_set, missed))
        fitted = [
            svm_scores(blended, pairs, pair_set.same, mask[None], centred=readout == "svm")
            for blended, mask in zip(blends, training, strict=True)
        ]
        return judge(pair_set, np.vstack(fitted), None, missed)
    scores = blend(
        (np.array([similarities(one, pairs, readout) for one in by_fold(member)]), member.weight)
        for member in members
    )
    return plan.judge(pair_set, scores, missed)


def _pairs_aside(pair_set: Pairs, test_fold: int, seed: int) -> np.ndarray:
    """The next fold; or a fifth of it, if it is the only one to train on."""
    folds = pair_set.fold.max() + 1
    if pair_set.trainable is not None:  # Folds share people, so take one that has none of these.
        masks = (pair_set.fold == fold for fold in range(folds))
        return next(mask for mask in masks if pair_set.trainable[test_fold][mask].all())
    following = pair_set.fold == (test_fold + 1) % folds
    if folds > 2:
        return following
    aside, rng = np.zeros_like(following), np.random.default_rng(seed)
    for kind in pair_set.same, ~pair_set.same:
        offered = rng.permutation(np.flatnonzero(following & kind))
        aside[offered[: np.clip(len(offered) // 5, 1, _MOST_ASIDE_OF_A_KIND)]] = True
    return aside
