"""Pictures in folders, found in the same order on every system."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from steadface.base import cluster, progress
from steadface.base.errors import InputError
from steadface.base.outputs import without_own
from steadface.base.storage import PathLike
from steadface.datasets.levels import MANY_FOLDERS, Folders, Pattern, people_level, wrappers
from steadface.datasets.text import composed, folded
from steadface.samples.images import IMAGE_SUFFIXES

People = dict[str, list[Path]]
_Listing = dict[str, str]  # A folder's names in order, each "file", "folder" or "link".

_FOLDERS_A_TASK = 256
DEEPEST = 3  # How many folders below or above a data set its list may lie.

# Hidden files, and the folders in which systems keep thumbnails, snapshots and deleted files.
_CLUTTER = re.compile(
    r"(?i)\..*|__macosx|lost\+found"
    r"|[#@](recycle|snapshots?)|@(eadir|tmp|sharebin|sharesnap|recently-snapshot|transcode)"  # NAS.
    r"|~snap(shot|table)|\$recycle\.bin|recycle[dr]|system volume information|found\.\d{3}"
    r"|network trash folder|temporary items"
)
_CAMERA_RAW = "3fr arw cr2 cr3 crw dng erf iiq kdc mrw nef nrw orf pef raf raw rw2 rwl sr2 srf x3f"
_OTHER_PICTURES = "dcm dib exr hdr hif jxl jxr pcx psb psd qoi srw tga xcf"
_UNREADABLE = {f".{name}" for name in f"{_CAMERA_RAW} {_OTHER_PICTURES}".split()} - IMAGE_SUFFIXES


@dataclass(frozen=True)
class Tree:
    """The files under a folder, or those that a pattern such as ``photos/*/*`` picks from it."""

    root: Path
    files: list[Path]
    pattern: Pattern | None = None

    @classmethod
    def open(cls, folder: PathLike, suffixes: Collection[str] = IMAGE_SUFFIXES) -> "Tree":
        pattern = Pattern.parse(Path(folder))
        root = pattern.root if pattern else Path(folder)
        if not root.is_dir():
            raise InputError(f"{root}: {'not a folder' if root.exists() else 'no such folder'}")
        files = search(root, suffixes)
        if pattern:
            files = [path for path in files if pattern.admits(path.parts[len(root.parts) : -1])]
        return cls(root, files, pattern)

    @cached_property
    def places(self) -> list[Folders]:
        depth = len(self.root.parts)
        return [tuple(map(composed, path.parts[depth:-1])) for path in self.files]

    @cached_property
    def chain(self) -> list[Path]:
        """Return the root, then each folder that only wraps the next."""
        depth = len(self.root.parts)
        inner = wrappers([path.parts[depth:-1] for path in self.files])
        return [self.root.joinpath(*inner[:count]) for count in range(len(inner) + 1)]

    def people(self) -> People:
        """Return each person's pictures. Refuse a tree with several readings, or with none."""
        level = 0 if self.pattern else people_level(self.root, self.places)
        if not (people := self.people_at(level)):
            if self.pattern:
                raise InputError(f"{self.root}: no folder of pictures matches the pattern")
            found = "pictures, but in no sub-folder" if self.files else "no pictures"
            raise InputError(f"{self.root}: holds {found}; expected one sub-folder for each person")
        if level and len(people) < MANY_FOLDERS:
            progress.note(f"{self.chain[-1]}: its sub-folders are taken for the people")
        return people

    def people_at(self, level: int) -> People:
        """Take the folders of one level, counted from 0, for people. A pattern overrules it."""
        people: People = {}
        for path, place in zip(self.files, self.places, strict=True):
            if name := self.pattern.person(place) if self.pattern else "".join(place[level:][:1]):
                people.setdefault(name, []).append(path)
        return people


def list_images(folder: PathLike, suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[Path]:
    """As :func:`search`, but refuse a folder that holds none."""
    if not (found := search(Path(folder), suffixes)):
        raise InputError(f"{folder}: no pictures found")
    return found


def search(folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[Path]:
    """Find a folder's pictures, without our own output, and tell of those that cannot be read."""
    found = list(_walk(folder, {*suffixes, *_UNREADABLE}, set(), _listings(folder)))
    files = without_own(folder, [path for path in found if path.suffix.lower() in suffixes])
    if unreadable := [path for path in found if path.suffix.lower() not in suffixes]:
        developed = {path.with_suffix("") for path in files}  # Cameras save RAW beside JPEG.
        if lost := [path for path in unreadable if path.with_suffix("") not in developed]:
            cause = (
                f"{len(lost):,} pictures in a format that cannot be read, such as "
                f"{lost[0].relative_to(folder)}; save them as JPEG or PNG"
            )
            if not files:
                raise InputError(f"{folder}: holds only {cause}")
            progress.note(f"{folder}: leaving out {cause}")
    return files


def entries(folder: Path) -> list[Path]:
    """List a folder without its hidden files and clutter, with ``2.jpg`` before ``10.jpg``."""
    return [folder / name for name in _list(folder)]


def nearby(folder: Path, depth: int = DEEPEST) -> dict[Path, list[Path]]:
    """List a folder, and its sub-folders too unless they are as many as people would be."""
    found = {folder: entries(folder)}
    inner = [path for path in found[folder] if path.is_dir() and not _leads_back(path)]
    for path in inner if depth and len(inner) <= MANY_FOLDERS else []:
        found |= nearby(path, depth - 1)
    return found


class Finder:
    """Finds paths as other systems spell them: other separators, letter case or accents."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, folder: Path, spelled: str) -> Path | None:
        """Find a path from ``folder``. None if nothing matches, or several files do."""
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

    def place(self, folder: Path, spelled: str) -> Path:
        """Find a path, or else return where it should be, for a message to name."""
        return self.find(folder, spelled) or folder / spelled

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for path in entries(folder) if folder.is_dir() else []:
                listing.setdefault(folded(path.name), []).append(path)
        return self._listings[folder]


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A key that sorts ``2`` before ``10``."""
    parts = re.split(r"([0-9]+)", folded(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _leads_back(path: Path) -> bool:
    return path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())


def _list(folder: Path) -> _Listing:
    try:
        with os.scandir(folder) as found:
            kinds = {one.name: _kind(one) for one in found if not _CLUTTER.fullmatch(one.name)}
    except OSError as error:
        raise InputError(f"{folder}: cannot list the folder ({error.strerror})") from error
    return {name: kinds[name] for name in sorted(kinds, key=natural_order)}


def _kind(entry: os.DirEntry[str]) -> str:
    return "link" if entry.is_symlink() else "folder" if entry.is_dir() else "file"


def _list_stamped(folder: Path) -> tuple[object, _Listing] | None:
    with suppress(InputError):  # It is reported when its turn comes.
        return cluster.stamp(folder), _list(folder)
    return None


def _listings(root: Path) -> dict[Path, _Listing]:
    """List a tree level by level, so that a cluster can take the wide ones. Links are left out.

    So is a worker's listing of what is only a copy of the folder, since it may lack files.
    """
    listings: dict[Path, _Listing] = {}
    level, work = [root], partial(map, _list_stamped)
    while level:
        is_wide = len(level) > _FOLDERS_A_TASK
        listed = cluster.spread(work, level, _FOLDERS_A_TASK) if is_wide else work(level)
        new = {
            folder: found[1]
            for folder, found in zip(level, listed, strict=True)
            if found and found[0] == cluster.stamp(folder)
        }
        listings |= new
        level = [one / name for one in new for name, kind in new[one].items() if kind == "folder"]
    return listings


def _walk(
    folder: Path, suffixes: Collection[str], visited: set[Path], listings: dict[Path, _Listing]
) -> Iterator[Path]:
    """Walk a folder and its links, but enter no folder twice."""
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    for name, kind in (listings.pop(folder, None) or _list(folder)).items():
        path = folder / name
        if kind == "folder" or (kind == "link" and path.is_dir()):
            if kind == "folder" or not _leads_back(path):
                yield from _walk(path, suffixes, visited, listings)
        elif path.suffix.lower() in suffixes:
            yield path
