"""A verification task: pairs of pictures, in folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steadface.base.errors import InputError
from steadface.datasets.folders import People


class Pair(NamedTuple):
    first: Path
    second: Path
    same: bool
    fold: int


class Listing(NamedTuple):
    """The pairs of a list. Without ``has_folds``, their folds mean nothing."""

    pairs: list[Pair]
    has_folds: bool = False
    test_folds: tuple[int, ...] | None = None  # Where it has folds that only train.


@dataclass(frozen=True)
class PairSet:
    """Each fold in ``test_folds`` is tested in turn, after training on the other folds."""

    name: str
    protocol: str
    paths: list[Path]  # The pictures that are in a pair.
    people: list[str] | None  # Whom each of them shows, if that is known.
    first: np.ndarray  # Indices into `paths`.
    second: np.ndarray
    same: np.ndarray
    fold: np.ndarray
    test_folds: tuple[int, ...]
    everyone: People = field(default_factory=dict)  # Also those who are in no pair.
    reserved: Mapping[int, set[str]] = field(default_factory=dict)  # Each fold's listed people.
    skipped: int = 0  # Pairs of the list whose pictures this copy lacks.
    pick: str = "largest"
    shared_with_view1: np.ndarray | None = None  # For LFW's View 2, a mask of its pairs.
    published: bool = False  # A published protocol, whose pairs and folds are kept as they are.
    crops: bool = False  # The pictures are aligned `arcface` crops already.
    frames: Mapping[Path, list[Path]] = field(default_factory=dict)  # Where `paths` are folders.
    trainable: np.ndarray | None = None  # (folds, pairs), where our own folds share people.

    def __len__(self) -> int:
        return len(self.same)

    def training(self) -> np.ndarray:
        """(test folds, pairs): the pairs on which each test fold's read-out may be fitted."""
        tested = np.array(self.test_folds)
        return self.fold != tested[:, None] if self.trainable is None else self.trainable[tested]

    def trains_on_test_pictures(self) -> bool:
        ends = np.column_stack([self.first, self.second])
        folds = zip(self.test_folds, self.training(), strict=True)
        return any(np.isin(ends[self.fold == fold], ends[mask]).any() for fold, mask in folds)

    def tested_pictures(self, fold: int | None = None) -> np.ndarray:
        """Indices into ``paths``: those in the pairs of ``fold``, or else of any test fold."""
        tested = np.isin(self.fold, self.test_folds if fold is None else fold)
        return np.union1d(self.first[tested], self.second[tested])

    def training_people(self, fold: int) -> People:
        """All the pictures of everyone who has no part in the test of ``fold``."""
        if self.people is None:
            raise InputError(
                f"{self.name}: the pair list does not tell who is who; "
                "to learn from its people, keep each person's pictures in one sub-folder"
            )
        tested = self.tested_pictures(fold)
        excluded = {self.people[index] for index in tested} | self.reserved.get(fold, set())
        return {name: paths for name, paths in self.everyone.items() if name not in excluded}


def gather_pairs(
    source: Path,
    name: str,
    protocol: str,
    pairs: Sequence[Pair],
    everyone: People,
    test_folds: tuple[int, ...] | None = None,
) -> PairSet:
    """Index the pairs' pictures, and refuse folds that cannot be scored."""
    paths = list(dict.fromkeys(path for pair in pairs for path in pair[:2]))
    index = {path: number for number, path in enumerate(paths)}
    same = np.array([pair.same for pair in pairs], bool)
    folds, fold = np.unique([pair.fold for pair in pairs], return_inverse=True)
    if len(folds) < 2:
        raise InputError(
            f"{source}: its {len(pairs)} pairs do not make two folds, one to train and one to test"
        )
    for kind, label in (("same", True), ("different", False)):
        counts = np.bincount(fold[same == label], minlength=len(folds))
        if not counts.all():
            raise InputError(f"{source}: fold {folds[counts.argmin()]} has no {kind}-person pair")
    person = {path: name for name, pictures in everyone.items() for path in pictures}
    return PairSet(
        name=name,
        protocol=protocol,
        paths=paths,
        people=[person[path] for path in paths] if index.keys() <= person.keys() else None,
        first=np.array([index[pair.first] for pair in pairs]),
        second=np.array([index[pair.second] for pair in pairs]),
        same=same,
        fold=fold,
        test_folds=test_folds or tuple(range(len(folds))),
        everyone=everyone,
    )


def refuse_missing(source: Path, folder: Path, missing: Sequence[str]) -> None:
    """A fixed benchmark never skips silently."""
    names = list(dict.fromkeys(missing))
    if names:
        more = f" and {len(names) - 10} more" if len(names) > 10 else ""
        raise InputError(
            f"{source}: {len(names)} of its pictures are missing from {folder}: "
            f"{', '.join(names[:10])}{more}"
        )
