"""The objective ``verify``: how well a model tells pairs of one person from pairs of two."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import ClassVar

import numpy as np

from steadface.base import progress
from steadface.base.digests import digest
from steadface.datasets.dataset import Dataset, pairs_of
from steadface.datasets.faces import aligned
from steadface.datasets.identities import linked
from steadface.datasets.pairs import Pairs
from steadface.experiments.screening.task import Prepare, Rung, ScreeningTask, model_inputs
from steadface.readouts.kernels import Member
from steadface.readouts.ridge import ridge, standardise, summed_comparisons
from steadface.readouts.verification import score_pairs
from steadface.scores.rates import balanced_accuracy, roc

MOST_PAIRS = (2200, 1000)  # To train and to test, as in LFW's View 1.

_TEST_SHARE = 0.4  # Of the folds, where a data set has no split for development.
_SHORT_FOLDS = 4
_SHORT_SIZES = (0.02, 40), (0.08, 100)  # Each rung's share of all pictures, and its least number.
_SHORT_PICTURES_A_PERSON = 6
_SHORT_SUMS, _FULL_SUMS = 256, 1152  # Regional sums of each comparison.
_PENALTY = 0.5
# A walk compares models that differ little. This penalty halves the noise from their filters' luck.
_WALK_SIZES, _WALK_PENALTY = (550, 1500), 4.0


@dataclass(frozen=True)
class FullRung:
    """Accuracy on the test pairs, after fitting on the first ``training`` pairs."""

    measure: ClassVar[str] = "accuracy"
    pictures: np.ndarray
    pairs: np.ndarray
    same: np.ndarray
    training: int

    def score(self, maps: np.ndarray) -> float:
        count = self.training
        columns = summed_comparisons(maps, self.pairs, np.unique(self.pairs[:count]), _FULL_SUMS)
        standardise(columns, np.arange(count))
        targets = _signs(self.same[:count])
        scores = ridge(columns[:count], targets, columns[count:], _PENALTY) + targets.mean()
        return float(np.mean((scores > 0) == self.same[count:]))


@dataclass(frozen=True)
class ShortRung:
    """Cross-validation among some of the people, which ranks candidates and reports nothing.

    The score is the area under the ROC curve, which few pairs give more surely than an accuracy.
    """

    measure: ClassVar[str] = "ROC area"
    pictures: np.ndarray
    pairs: np.ndarray  # Of places in `pictures`.
    same: np.ndarray
    fold: np.ndarray
    penalty: float = _PENALTY

    def score(self, maps: np.ndarray) -> float:
        columns = summed_comparisons(maps, self.pairs, np.arange(len(maps)), _SHORT_SUMS)
        standardise(columns, np.arange(len(columns)))
        targets, scores = _signs(self.same), np.empty(len(columns))
        for fold in range(_SHORT_FOLDS):
            held = self.fold == fold
            scores[held] = ridge(columns[~held], targets[~held], columns[held], self.penalty)
        return roc(scores[self.same], scores[~self.same]).area()


@dataclass(frozen=True)
class SvmRung:
    """The real read-out. Three folds let it test on every pair, which nearly halves the noise."""

    measure: ClassVar[str] = "SVM accuracy"
    pictures: np.ndarray
    pairs: Pairs

    def score(self, maps: np.ndarray) -> float:
        members = [Member(maps.reshape(len(maps), -1))]
        return balanced_accuracy(score_pairs(self.pairs, members, "svm"))


def verification_task(
    data: Dataset, prepare: Prepare, align: str, seed: int, strict: bool = False
) -> ScreeningTask:
    """``data`` holds pairs in folds."""
    data = aligned(development_split(data, seed), align, strict=strict, keep_missed=True)
    if missed := data.samples.missed.sum():
        progress.note(f"No face was found in {missed} pictures, whose pairs are left out")
        data = data.select(~data.samples.missed)
    data = data.select(np.unique(pairs_of(data).ends))
    return pair_task(model_inputs(data, prepare), data, seed)


def development_split(data: Dataset, seed: int) -> Dataset:
    """The pairs that a screen uses: fold 0 to train, then fold 1 to test, in bounded numbers."""
    pairs = pairs_of(data)
    tested, usable = pairs.test_folds, np.ones(len(pairs), bool)
    if pairs.trainable is not None:  # Its folds share people.
        tested, usable = (0,), (pairs.fold == 0) | pairs.trainable[0]
    elif len(tested) > 1:
        tested = tested[-max(round(_TEST_SHARE * len(tested)), 1) :]
    fold, rng = np.isin(pairs.fold, tested).astype(int), np.random.default_rng(seed)
    kept = np.concatenate(
        [
            np.sort(rng.permutation(np.flatnonzero((fold == part) & kind & usable))[: most // 2])
            for part, most in enumerate(MOST_PAIRS)
            for kind in (pairs.same, ~pairs.same)
        ]
    )
    split = replace(pairs, fold=fold, test_folds=(1,), trainable=None)[kept]
    in_order = pairs.rows()
    return replace(data, pairs=split).select(in_order[np.isin(in_order, split.ends)])


def pair_task(images: np.ndarray, data: Dataset, seed: int) -> ScreeningTask:
    """``data`` comes from :func:`development_split`, and ``images`` holds its pictures."""
    split = pairs_of(data)
    ends, training = split.ends, int(np.sum(split.fold == 0))
    full = FullRung(np.arange(len(images)), ends, split.same, training)
    rng = np.random.default_rng(seed)
    albums = _albums(data, split[split.fold == 0], rng)
    few, more = (
        _short_rung(albums, max(share * len(images), least), rng) or full
        for share, least in _SHORT_SIZES
    )
    svm = SvmRung(full.pictures, _in_three_folds(split))
    protocol = (
        f"{split.protocol}; accuracy of the screening read-out on {len(ends) - training:,} pairs, "
        f"after training on {training:,}"
    )
    tested = split.same[training:].mean()
    checksum = digest(images, ends, split.same)
    chance = float(max(tested, 1 - tested))
    by_svm = f"{split.protocol}; accuracy of the svm read-out in three folds of {len(ends):,} pairs"
    rungs, for_walks = (few, more, full, svm), _for_walks(data, split, rng)
    return ScreeningTask(
        split.name, protocol, chance, checksum, images, rungs, by_svm, for_walks=for_walks
    )


def _for_walks(
    data: Dataset, split: Pairs, rng: np.random.Generator
) -> tuple[Rung, Rung, str] | None:
    albums = _albums(data, split, rng)
    short, full = (_short_rung(albums, size, rng) for size in _WALK_SIZES)
    if short is None or full is None:
        return None
    protocol = (
        f"{split.protocol}; ROC area of the screening read-out, cross-validated over the people "
        f"of {len(full.pictures):,} images"
    )
    return replace(short, penalty=_WALK_PENALTY), replace(full, penalty=_WALK_PENALTY), protocol


def _in_three_folds(split: Pairs) -> Pairs:
    """The test pairs, and two halves of the others. Lists go by person, so halves share few."""
    fold = np.full(len(split.same), 2)
    for kind in (split.same, ~split.same):
        pairs = np.flatnonzero(kind & (split.fold == 0))
        fold[pairs] = 2 * np.arange(len(pairs)) // len(pairs)
    return replace(split, fold=fold, test_folds=tuple(np.unique(fold).tolist()))


def _albums(data: Dataset, pairs: Pairs, rng: np.random.Generator) -> list[np.ndarray]:
    """The pictures of each person who has several in ``pairs``, the fullest albums first."""
    ends = pairs.ends
    if data.people:
        person = np.unique(data.people, return_inverse=True)[1]
    else:
        person = linked(ends[pairs.same], len(data))
    albums: dict[int, list[int]] = {}
    for picture in rng.permutation(np.unique(ends)):
        albums.setdefault(int(person[picture]), []).append(picture)
    kept = [np.array(album[:_SHORT_PICTURES_A_PERSON]) for album in albums.values()]
    # The fullest give the most pairs for their pictures.
    return sorted((album for album in kept if len(album) > 1), key=len, reverse=True)


def _short_rung(
    albums: list[np.ndarray], size: float, rng: np.random.Generator
) -> ShortRung | None:
    """Pictures are dear and pairs are cheap, so each picture serves in several, of both kinds."""
    albums = albums[: np.searchsorted(np.cumsum([len(album) for album in albums]), size) + 1]
    if len(albums) < 2 * _SHORT_FOLDS:
        return None
    rows = []
    for fold in range(_SHORT_FOLDS):
        members = albums[fold::_SHORT_FOLDS]
        for number, album in enumerate(members):
            for first, second in combinations(album, 2):
                other = members[(number + rng.integers(1, len(members))) % len(members)]
                rows.append((first, second, True, fold))
                rows.append((rng.choice([first, second]), rng.choice(other), False, fold))
    table = np.array(rows)
    pictures, ends = np.unique(table[:, :2], return_inverse=True)
    return ShortRung(pictures, ends.reshape(-1, 2), table[:, 2] == 1, table[:, 3])


def _signs(same: np.ndarray) -> np.ndarray:
    return np.where(same, np.float32(1), np.float32(-1))
