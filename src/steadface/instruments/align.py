"""Aligned faces, as files."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from PIL import Image

from steadface.base import runtime, storage
from steadface.base.errors import InputError
from steadface.base.progress import track
from steadface.base.storage import PathLike
from steadface.datasets.folders import folded, list_images
from steadface.instruments._photos import FoundFace, Photo, Skipped, open_photos
from steadface.samples.align import parse_pick


class AlignedFile(msgspec.Struct, frozen=True):
    photo: str
    path: str
    face: FoundFace | None


class Alignment(msgspec.Struct, frozen=True):
    images: int
    out: str
    files: list[AlignedFile]
    skipped: list[Skipped]


def align(
    paths: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    face: str | int = "largest",
    strict: bool = False,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Alignment:
    """Write one face of each photograph as a 250×250 PNG, upright and in the standard place.

    Parameters
    ----------
    paths : photographs, and folders to search for them.
    out : the folder to write to. It gets the sub-folders that the photographs lie in.
    face : ``"largest"``, ``"central"``, or a face's number from the left, starting at 1.
    strict : raise at a file that is unreadable or shows no face, instead of skipping it.

    Returns
    -------
    A result with the count of ``images``, their ``files`` (each with the ``photo``, the ``path``
    written and where the ``face`` lay), and what was ``skipped``, with the reasons.
    """
    with runtime.settings(jobs=jobs, progress=progress):
        pick = parse_pick(face)
        named = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
        targets = _targets(named, Path(out))
        storage.make_folder(out)
        photos = open_photos(targets, pick=pick, on_no_face="refuse", strict=strict)

        def write(photo: Photo) -> AlignedFile:
            with storage.atomic_path(targets[photo.path]) as partial:
                Image.fromarray(photos.canvas(photo)).save(partial, compress_level=1)
            return AlignedFile(str(photo.path), str(targets[photo.path]), photo.face)

        files = list(track(runtime.parallel_map(write, photos.items), "Writing", len(photos)))
    return Alignment(len(files), str(out), files, photos.skipped)


def _targets(named: list[Path], out: Path) -> dict[Path, Path]:
    """A file of its own for each photograph, even where letter case does not count."""
    sources, real_out = list_images(named), _real(out)
    # An earlier run may have left its output inside a folder that is searched.
    if not any(_real(path).is_relative_to(real_out) for path in named):
        sources = [path for path in sources if not _real(path).is_relative_to(real_out)]
    if not sources:
        raise InputError(f"{out}: holds all the photographs; choose another folder to write to")
    root = _common_folder(named)
    originals = {folded(str(_real(path))) for path in sources}
    targets, taken = {}, set()
    for source in sources:
        whole = Path(os.path.abspath(source))  # noqa: PTH100 (Links must keep their own names.)
        target = plain = out / whole.relative_to(root or whole.anchor).with_suffix(".png")
        copy = 1
        while (name := folded(str(_real(target)))) in taken:
            copy += 1
            target = plain.with_stem(f"{plain.stem}-{copy}")
        if name in originals:
            raise InputError(f"{target}: would be overwritten; choose another folder to write to")
        taken.add(name)
        targets[source] = target
    return targets


def _real(path: Path) -> Path:
    """``Path.resolve`` would raise at a link that loops."""
    return Path(os.path.realpath(path))


def _common_folder(named: list[Path]) -> str | None:
    """None for paths on several drives."""
    folders = [path if path.is_dir() else path.parent for path in named]
    try:
        return os.path.commonpath(list(map(os.path.abspath, folders)))
    except ValueError:
        return None
