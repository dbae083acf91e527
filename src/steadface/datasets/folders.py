"""Pictures in folders, found in the same order on every system."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

from steadface.base import progress
from steadface.base.errors import InputError
from steadface.base.storage import PathLike
from steadface.samples.images import IMAGE_SUFFIXES

People = dict[str, list[Path]]

# Folders in which archivers and file servers keep thumbnails and other clutter.
_CLUTTER = frozenset({"__macosx", "@eadir", "$recycle.bin", "system volume information"})


def list_images(
    paths: PathLike | Iterable[PathLike], suffixes: Collection[str] = IMAGE_SUFFIXES
) -> list[Path]:
    """The files named, whatever they are, and those with ``suffixes`` under the folders named."""
    named = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    found: list[Path] = []
    for path in named:
        found += _walk(path, suffixes, set()) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{', '.join(map(str, named)) or 'no paths given'}: no pictures found")
    return list(dict.fromkeys(found))


def read_people(folder: PathLike) -> People:
    """Each sub-folder's name and all the pictures under it. Wrapper folders are looked through."""
    root = wrappers(folder)[-1]
    people: People = {}
    loose = 0
    for path in _walk(root, IMAGE_SUFFIXES, set()):
        name, *below = path.relative_to(root).parts
        if below:
            people.setdefault(_composed(name), []).append(path)
        else:
            loose += 1
    if not people:
        found = "pictures, but in no sub-folder" if loose else "no pictures"
        raise InputError(f"{folder}: holds {found}; expected one sub-folder for each person")
    if loose:
        progress.note(f"{root}: leaving out {loose} pictures that lie in no person's sub-folder")
    return people


def wrappers(folder: PathLike) -> list[Path]:
    """``folder``, then each folder inside that is all the one before holds, as archives make."""
    chain = [Path(folder)]
    if not chain[0].is_dir():
        raise InputError(f"{folder}: {'not a folder' if chain[0].exists() else 'no such folder'}")
    while len(inner := _folders_with_pictures(chain[-1], 2)) == 1:
        own = sum(_has_suffix(path, IMAGE_SUFFIXES) for path in entries(inner[0]))
        if len(_folders_with_pictures(inner[0], own + 1)) <= own:
            break  # It is the only person's folder.
        chain.append(inner[0])
    return chain


def entries(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files, and with ``2.jpg`` before ``10.jpg``."""
    try:
        paths = list(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot list the folder ({error.strerror})") from error
    shown = (path for path in paths if path.name[0] != "." and path.name.lower() not in _CLUTTER)
    return sorted(shown, key=_natural_order)


class Finder:
    """Finds paths as other systems spell them: other separators, letter case or accents."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, folder: Path, spelled: str) -> Path | None:
        """None if nothing matches, or several files match equally well."""
        relative = Path(spelled.replace("\\", "/"))
        path = folder
        for part in relative.parts:
            if os.path.exists(path / part):  # noqa: PTH110 (Path.exists raises on odd names.)
                path = path / part
            elif len(matches := self._listing(path).get(folded(part), [])) == 1:
                path = matches[0]
            else:
                return None
        return path

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for path in entries(folder) if folder.is_dir() else []:
                listing.setdefault(folded(path.name), []).append(path)
        return self._listings[folder]


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, or in how their accents are encoded."""
    return _composed(name).casefold()


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", folded(path.name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _has_suffix(path: Path, suffixes: Collection[str]) -> bool:
    return path.suffix.lower() in suffixes and not path.is_dir()


def _leads_back(path: Path) -> bool:
    return path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())


def _walk(folder: Path, suffixes: Collection[str], visited: set[Path]) -> Iterator[Path]:
    """Follows links, but enters no folder twice."""
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    for path in entries(folder):
        if _has_suffix(path, suffixes):
            yield path
        elif path.is_dir() and not _leads_back(path):
            yield from _walk(path, suffixes, visited)


def _folders_with_pictures(folder: Path, most: int) -> list[Path]:
    visited = {folder.resolve()}
    inner = (path for path in entries(folder) if path.is_dir() and not _leads_back(path))
    return list(islice((path for path in inner if any(_walk(path, IMAGE_SUFFIXES, visited))), most))
