"""Copies of pictures, of people's folders and of pairs, which would flatter every figure."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from steadface.base import progress
from steadface.base.errors import InputError
from steadface.base.storage import PathLike
from steadface.datasets.folders import People
from steadface.datasets.pairs import Pair
from steadface.datasets.text import folded
from steadface.samples.duplicates import copy_groups, sketch_files

Originals = Mapping[Path, Path]

_SHARE_OF_A_COPIED_FOLDER = 0.8
_MOST_OWNERS = 50  # A picture under more people is a placeholder, and links none of them.


def find_originals(paths: Iterable[Path]) -> Originals:
    """Of a picture's copies, the one with the shortest path, since copying lengthens names."""
    ordered = sorted(dict.fromkeys(paths), key=lambda path: len(str(path)))
    rows = copy_groups(sketch_files(ordered))
    return {path: ordered[row] for path, row in zip(ordered, rows, strict=True)}


def distinct_people(source: PathLike, people: People, listed: Collection[Path] = ()) -> People:
    """Each photograph once, and each person once. ``listed`` pictures stay in any case.

    A photograph that lies under two people is left out, since at most one of them is right.
    """
    original = find_originals(path for album in people.values() for path in album)
    merged = _merge_copied_folders(people, original)
    owners = _owners(merged, original)
    disputed = [path for path, names in owners.items() if len(names) > 1]

    def stays(path: Path) -> bool:
        return path in listed or (original[path] == path and len(owners[path]) == 1)

    if len(merged) < len(people):
        progress.note(
            f"{source}: {len(people) - len(merged):,} folders, such as "
            f"{next(name for name in people if name not in merged)}, are copies of another "
            "person's, and count as that person"
        )
    if copies := [path for path, first in original.items() if path != first and not stays(path)]:
        progress.note(f"{source}: leaving out {len(copies):,} copies, such as {copies[0]}")
    if disputed:
        progress.note(
            f"{source}: {len(disputed):,} pictures lie under several people, and count for none, "
            f"such as {disputed[0]} ({' and '.join(owners[disputed[0]][:3])})"
        )
    return {name: kept for name, album in merged.items() if (kept := list(filter(stays, album)))}


def distinct_pairs(source: Path, pairs: Sequence[Pair], original: Originals) -> list[Pair]:
    """The first of each pair's repeats, in either order or through copies of its pictures."""
    seen: dict[frozenset[Path], Pair] = {}
    for pair in pairs:
        ends = frozenset((original[pair.first], original[pair.second]))
        if len(ends) == 1:
            if not pair.same:
                raise InputError(
                    f"{source}: calls {pair.first} and {pair.second} different people, "
                    "but they are one photograph"
                )
        elif (earlier := seen.setdefault(ends, pair)).same != pair.same:
            copied = set(earlier[:2]) != set(pair[:2])
            raise InputError(
                f"{source}: calls {pair.first} and {pair.second} both the same person and different"
                + f", counting their copies {earlier.first} and {earlier.second}" * copied
            )
    if len(seen) < len(pairs):
        progress.note(
            f"{source}: leaving out {len(pairs) - len(seen):,} pairs that repeat another, "
            "or pair a photograph with itself"
        )
    return list(seen.values())


def _owners(people: People, original: Originals) -> dict[Path, list[str]]:
    owners = defaultdict(list)
    for name, album in people.items():
        for path in dict.fromkeys(original[path] for path in album):
            owners[path].append(name)
    return owners


def _merge_copied_folders(people: People, original: Originals) -> People:
    """Under the shortest of their names."""
    owners = _owners(people, original).values()
    sizes = Counter(name for names in owners for name in names)
    shared = Counter(
        two for names in owners if len(names) <= _MOST_OWNERS for two in combinations(names, 2)
    )
    folders = {name: {name} for name in people}
    for (one, other), count in shared.items():
        nearly_all = count >= max(_SHARE_OF_A_COPIED_FOLDER * min(sizes[one], sizes[other]), 2)
        if nearly_all or _extends(one, other) or _extends(other, one):
            folders |= dict.fromkeys(united := folders[one] | folders[other], united)
    merged = {}
    for name in people:
        names = sorted(folders[name], key=lambda name: (len(name), name))
        if name == names[0]:
            merged[name] = [path for folder in names for path in people[folder]]
    return merged


def _extends(name: str, other: str) -> bool:
    """As `Ann copy`, `Ann (2)` and `Copy of Ann` extend `Ann`, and `s10` does not extend `s1`."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(folded(other))}(?![^\W_])", folded(name)))
