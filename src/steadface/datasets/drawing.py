"""Seeded pairs and folds, for data that comes without them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import comb, isqrt
from pathlib import Path

import numpy as np

from steadface.base.errors import InputError
from steadface.datasets.folders import People
from steadface.datasets.pairs import Pair

MOST_FOLDS = 10
MOST_PAIRS_OF_A_KIND = 300  # In a fold, as in LFW.


def draw_pairs(source: Path, people: People, seed: int) -> list[Pair]:
    """Equally many same-person and different-person pairs, in folds that share no person."""
    rng = np.random.default_rng(seed)
    albums = list(people.values())
    albums = [albums[index] for index in rng.permutation(len(albums))]
    albums.sort(key=lambda album: len(album) < 2)  # So that each fold gets its share of repeats.
    repeated = sum(len(album) > 1 for album in albums)
    folds = min(MOST_FOLDS, repeated, len(albums) // 2)
    if folds < 2:
        raise InputError(
            f"{source}: too few people: {len(albums)}, of whom {repeated} with two or more "
            "pictures; at least 4 are needed, 2 of them with two or more"
        )
    pairs = []
    for fold in range(folds):
        members = albums[fold::folds]
        same = sum(comb(len(album), 2) for album in members)
        different = comb(sum(map(len, members)), 2) - same
        count = min(MOST_PAIRS_OF_A_KIND, same, different)
        pairs += [Pair(*pair, True, fold) for pair in islice(_same_pairs(members, rng), count)]
        pairs += [Pair(*pair, False, fold) for pair in _different_pairs(members, count, rng)]
    return pairs


def assign_folds(source: Path, pairs: Sequence[Pair], people: People, seed: int) -> list[Pair]:
    """Folds for a list that has none. They share no person or picture, where the list allows."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    same = np.array([pair.same for pair in pairs], bool)
    folds = min(MOST_FOLDS, same.sum(), (~same).sum())
    if folds < 2:
        raise InputError(
            f"{source}: has {same.sum()} same-person and {(~same).sum()} different-person pairs; "
            "at least 2 of each are needed"
        )
    person = {path: name for name, album in people.items() for path in album}
    nodes: dict[str | Path, int] = {}
    ends = np.array(
        [[nodes.setdefault(person.get(end, end), len(nodes)) for end in pair[:2]] for pair in pairs]
    )
    graph = coo_array((np.ones(len(pairs)), ends.T), shape=(len(nodes), len(nodes)))
    circle = connected_components(graph, directed=False)[1][ends[:, 0]]
    rng = np.random.default_rng(seed)
    fold, counts = _deal(circle, same, folds, rng)
    if (counts.min(axis=0) < counts.mean(axis=0) / 2).any():  # The pairs link nearly everyone.
        fold, _ = _deal(np.arange(len(pairs)), same, folds, rng)
    return [pair._replace(fold=int(number)) for pair, number in zip(pairs, fold, strict=True)]


def _deal(
    group: np.ndarray, same: np.ndarray, folds: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Give each group of pairs, the largest first, to the fold that most lacks its kinds."""
    sizes = np.zeros((group.max() + 1, 2), int)
    np.add.at(sizes, (group, same.astype(int)), 1)
    order = rng.permutation(len(sizes))
    counts, fold = np.zeros((folds, 2), int), np.empty(len(sizes), int)
    for index in order[np.argsort(-sizes[order].sum(axis=1), kind="stable")]:
        fold[index] = np.argmin(counts @ sizes[index])
        counts[fold[index]] += sizes[index]
    return fold[group], counts


def _same_pairs(albums: list[list[Path]], rng: np.random.Generator) -> Iterator[tuple[Path, Path]]:
    """People take turns, so that one with many pictures does not fill the fold."""
    totals = [comb(len(album), 2) for album in albums]
    draws = [rng.choice(total, min(total, MOST_PAIRS_OF_A_KIND), replace=False) for total in totals]
    for turn in range(max(map(len, draws))):
        for album, numbers in zip(albums, draws, strict=True):
            if turn < len(numbers):
                later = (1 + isqrt(1 + 8 * int(numbers[turn]))) // 2
                yield album[numbers[turn] - comb(later, 2)], album[later]


def _different_pairs(
    albums: list[list[Path]], count: int, rng: np.random.Generator
) -> list[tuple[Path, Path]]:
    drawn: dict[frozenset[Path], tuple[Path, Path]] = {}
    while len(drawn) < count:
        two = [albums[index] for index in rng.choice(len(albums), 2, replace=False)]
        first, second = (album[rng.integers(len(album))] for album in two)
        drawn.setdefault(frozenset((first, second)), (first, second))
    return list(drawn.values())
