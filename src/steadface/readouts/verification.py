"""Pair verification: from a vector for each picture to a verdict on each test pair."""

from collections.abc import Iterable
from dataclasses import dataclass

import msgspec
import numpy as np

from steadface.base.errors import InputError, check_choice
from steadface.base.runtime import parallel_map
from steadface.datasets.pairs import PairSet
from steadface.readouts.cross_svm import svm_scores
from steadface.readouts.kernels import Member
from steadface.representations.base import Representation
from steadface.scores import rates as metrics

SVM_READOUTS = ("svm", "paper")
READOUTS = (*SVM_READOUTS, "cosine", "own")
MOST_SVM_PAIRS = 30_000  # Their kernel fills 3.6 GB.

_BATCH_VALUES = 1 << 20


class FoldResult(msgspec.Struct, frozen=True):
    fold: int  # Counted from 1.
    pairs: int
    accuracy: float
    threshold: float


@dataclass(frozen=True)
class Verdicts:
    """The test pairs. Each is called the same person if its score is above its threshold."""

    index: np.ndarray  # Of the pair in its PairSet.
    fold: np.ndarray
    same: np.ndarray
    scores: np.ndarray
    thresholds: np.ndarray

    @property
    def correct(self) -> np.ndarray:
        return (self.scores > self.thresholds) == self.same

    def only(self, mask: np.ndarray) -> "Verdicts":
        return Verdicts(*(column[mask] for column in vars(self).values()))

    def without_view1(self, pair_set: PairSet) -> "Verdicts | None":
        """For LFW's View 2, the verdicts on the pairs that View 1 lacks."""
        shared = pair_set.shared_with_view1
        return None if shared is None or shared.all() else self.only(~shared[self.index])

    def per_fold(self) -> list[FoldResult]:
        parts = {int(fold): self.only(self.fold == fold) for fold in np.unique(self.fold)}
        return [
            FoldResult(
                fold + 1, len(part.same), part.correct.mean().item(), part.thresholds.item(0)
            )
            for fold, part in parts.items()
        ]

    def accuracy(self) -> tuple[float, float]:
        """The mean over folds, and its standard error."""
        return metrics.mean_and_error([fold.accuracy for fold in self.per_fold()], len(self.same))

    def roc(self) -> metrics.Roc:
        return metrics.roc(self.scores, self.same)


def check_readout(readout: str, pair_set: PairSet) -> None:
    """Refuse what cannot be done, before any vector is computed."""
    check_choice("readout", readout, READOUTS)
    if readout in SVM_READOUTS and len(pair_set) > MOST_SVM_PAIRS:
        raise InputError(
            f"{pair_set.name}: has {len(pair_set):,} pairs, and the {readout} read-out takes at "
            f"most {MOST_SVM_PAIRS:,}; use --readout cosine"
        )


def score_pairs(pair_set: PairSet, members: Iterable[Member], readout: str = "svm") -> Verdicts:
    """Fit the read-out for each test fold on the other folds. Rows follow ``pair_set.paths``."""
    check_readout(readout, pair_set)
    pairs, same = pair_rows(pair_set), pair_set.same
    training = pair_set.fold != np.array(pair_set.test_folds)[:, None]
    if readout in SVM_READOUTS:
        scores = svm_scores(list(members), pairs, same, training, centred=readout == "svm")
        return gather_verdicts(pair_set, scores, np.zeros(len(training)))
    blended = blend((similarities(member, pairs, readout), member.weight) for member in members)
    thresholds = [metrics.best_threshold(blended[mask], same[mask]) for mask in training]
    return gather_verdicts(pair_set, np.broadcast_to(blended, training.shape), np.array(thresholds))


def pair_rows(pair_set: PairSet) -> np.ndarray:
    return np.column_stack([pair_set.first, pair_set.second])


def similarities(member: Member, pairs: np.ndarray, readout: str) -> np.ndarray:
    """The ``"cosine"`` of each pair, or the member's ``"own"`` similarity."""
    measure = (member.model if readout == "own" else Representation()).paired_similarity
    size = max(_BATCH_VALUES // member.vectors.shape[1], 1)
    batches = (pairs[start : start + size].T for start in range(0, len(pairs), size))
    scores = np.concatenate(
        list(parallel_map(lambda rows: measure(*np.asarray(member.vectors[rows])), batches))
    )
    if not np.isfinite(scores).all():
        raise InputError("the model's vectors or similarities hold NaN or infinity")
    return scores.astype(np.float64)


def blend(weighted_scores: Iterable[tuple[np.ndarray, float]]) -> np.ndarray:
    scores, weights = zip(*weighted_scores, strict=True)
    return np.average(scores, axis=0, weights=weights)


def gather_verdicts(pair_set: PairSet, scores: np.ndarray, thresholds: np.ndarray) -> Verdicts:
    """Keep each test fold's own pairs from its row of ``scores``, which is (test folds, pairs)."""
    row, index = np.nonzero(pair_set.fold == np.array(pair_set.test_folds)[:, None])
    fold, same = pair_set.fold[index], pair_set.same[index]
    return Verdicts(index, fold, same, scores[row, index], thresholds[row])
