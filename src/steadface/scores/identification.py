"""One against many: probes are searched for in a gallery of enrolled people.

A *mated* search is for somebody who is enrolled, and a *non-mated* one for a stranger. The FPIR is
the share of non-mated searches that name somebody. The FNIR is the share of mated searches that do
not name the right person.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from steadface.scores.balance import MOST_WEIGHT, equal_weights
from steadface.scores.comparison import smoothed_fnmr
from steadface.scores.intervals import Estimate, Tally
from steadface.scores.operating import HIGHEST_RATE, curve_of, supported_rate
from steadface.scores.table import Scores
from steadface.scores.vectors import (
    BLOCK_VALUES,
    Similarity,
    block_side,
    in_blocks,
    in_parallel,
    score_against,
)

USUAL_FPIR = 0.01


class Searches(NamedTuple):
    """The outcome of all searches. Mated ones are the genuine rows of ``scores``."""

    enrolled: int  # People.
    pictures: int  # In the gallery.
    strangers: int  # Searches for people who are not enrolled.
    # Of the right person, from 1. A tie counts against them, and a failure to acquire is infinite.
    rank: np.ndarray
    scores: Scores
    persons: int

    def found_within(self, rank: int) -> Estimate:
        assert self.scores.people is not None
        people = self.scores.people[self.scores.same]
        return Tally.of(self.rank <= rank, people, self.persons).rate()

    def tested_fnir(self, fpir: float | None) -> Estimate:
        """Estimate the FNIR by which models are compared: smoothed around ``fpir``, or at rank 1.

        Every enrolled person weighs the same, and no stranger's many searches set the threshold.
        """
        assert self.scores.people is not None
        mated, whose = self.scores.same, self.scores.people[:, 0]
        weight = np.ones(len(mated))
        weight[mated] = equal_weights(whose[mated])
        if fpir is None:
            misses = Tally.of(self.rank > 1, self.scores.people[mated], self.persons, weight[mated])
            return misses.rate()
        weight[~mated] = np.minimum(MOST_WEIGHT * equal_weights(whose[~mated]), 1)
        scores = replace(self.scores, weight=weight)
        return smoothed_fnmr(scores, self.persons, curve_of(scores), fpir)


def first_pictures(people: np.ndarray, missed: np.ndarray) -> np.ndarray:
    """Return a mask of each person's first picture that was acquired, or else of their first."""
    order = np.argsort(missed, kind="stable")
    return np.isin(np.arange(len(people)), order[np.unique(people[order], return_index=True)[1]])


def search(
    vectors: np.ndarray,
    people: np.ndarray,
    missed: np.ndarray,
    in_gallery: np.ndarray,
    similarity: Similarity,
) -> Searches:
    """Search for each picture that is not ``in_gallery``. A person scores as their best picture.

    Where strangers are too few to set any threshold, each mated search is also made with its own
    person taken out of the gallery.
    """
    gallery = np.flatnonzero(in_gallery & ~missed)
    gallery = gallery[np.argsort(people[gallery], kind="stable")]
    enrolled, starts = np.unique(people[gallery], return_index=True)
    sought = np.flatnonzero(~in_gallery)

    def search_some(probes: np.ndarray) -> tuple[np.ndarray, ...]:
        scores = np.full((len(probes), len(gallery)), -np.inf, np.float32)
        if (found := ~missed[probes]).any():
            scores[found] = score_against(vectors[probes[found]], vectors, gallery, similarity)
        if len(gallery) > len(enrolled):
            scores = np.maximum.reduceat(scores, starts, axis=1)
        mates = np.nonzero(people[probes, None] == enrolled)
        own = np.full(len(probes), -np.inf, np.float32)
        own[mates[0]], scores[mates] = scores[mates], -np.inf
        rank = 1 + np.count_nonzero(scores >= own[:, None], axis=1)
        return np.where(own > -np.inf, rank, np.inf), own, scores.max(axis=1), scores.argmax(axis=1)

    size = int(np.clip(BLOCK_VALUES // len(gallery), 1, block_side(vectors)))
    blocks = in_parallel(search_some, in_blocks(sought, size))
    rank, own, best, nearest = map(np.concatenate, zip(*blocks, strict=True))

    mated, non_mated = np.isin(people[sought], people[in_gallery]), best > -np.inf
    strangers = int((non_mated & ~mated).sum())
    if supported_rate(strangers) <= HIGHEST_RATE:
        non_mated &= ~mated
    score = np.append(np.where(rank == 1, own, -np.inf)[mated], best[non_mated])
    named = gallery[starts[nearest]]
    samples = np.concatenate([np.c_[sought, sought][mated], np.c_[sought, named][non_mated]])
    table = Scores(score, np.arange(len(score)) < mated.sum(), samples, people[samples])
    persons = int(people.max()) + 1
    return Searches(len(enrolled), len(gallery), strangers, rank[mated], table, persons)
