"""Pair verification with a template book that is learned afresh for each test fold.

A book tells its own people apart far better than strangers, so a threshold set on them would be
misplaced. Each fold therefore keeps some training pairs aside: the book never sees their people,
and the read-out is fitted on them alone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from steadface.datasets.pairs import PairSet
from steadface.readouts.cross_svm import svm_scores
from steadface.readouts.kernels import Member
from steadface.readouts.verification import (
    SVM_READOUTS,
    acquired,
    balanced,
    blend,
    judge,
    pair_rows,
    similarities,
)
from steadface.representations.signatures.fitting import Grouping, fold_signatures, group_rows
from steadface.representations.signatures.model import TemplateModel
from steadface.scores.table import Scores

_MOST_ASIDE_OF_A_KIND = 300


@dataclass(frozen=True)
class LearningPlan:
    paths: list[Path]  # The PairSet's pictures, then the others that some book learns from.
    people: list[str | None]  # Whom each shows; None where no book needs to know.
    book_rows: list[np.ndarray]  # For each test fold, the pictures that its book learns from.
    aside: np.ndarray  # (test folds, pairs): true where a fold fits its read-out.

    def orbits(self, min_orbit: int, missed: np.ndarray | None) -> list[Grouping]:
        """What each book learns from."""
        found = (rows if missed is None else rows[~missed[rows]] for rows in self.book_rows)
        return [group_rows(self.people, rows, min_orbit) for rows in found]

    def judge(self, pair_set: PairSet, scores: np.ndarray, missed: np.ndarray | None) -> Scores:
        """Few pairs are aside, so their errors are smoothed."""
        return judge(pair_set, scores, self.aside, missed, smooth=True)


def plan_learning(pair_set: PairSet, seed: int) -> LearningPlan:
    rows = {path: row for row, path in enumerate(pair_set.paths)}
    people: dict[int, str] = {}
    aside = np.array([_pairs_aside(pair_set, fold, seed) for fold in pair_set.test_folds])
    book_rows = []
    for fold, mask in zip(pair_set.test_folds, aside, strict=True):
        unseen = {pair_set.paths[row] for row in pair_rows(pair_set)[mask].flat}
        pictures = {
            rows.setdefault(path, len(rows)): person
            for person, album in pair_set.training_people(fold).items()
            if unseen.isdisjoint(album)
            for path in album
        }
        book_rows.append(np.array(list(pictures), np.intp))
        people |= pictures
    return LearningPlan(list(rows), [people.get(row) for row in rows.values()], book_rows, aside)


def score_learning(
    pair_set: PairSet,
    plan: LearningPlan,
    members: Iterable[Member],
    readout: str,
    missed: np.ndarray | None = None,
) -> Scores:
    """Each member holds a TemplateModel, and its features' vectors for ``plan.paths``."""
    pairs, wanted = pair_rows(pair_set), np.arange(len(pair_set.paths))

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


def _pairs_aside(pair_set: PairSet, test_fold: int, seed: int) -> np.ndarray:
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
