"""Photographs on disk to canvases and vectors, through the cache, in constant memory.

:func:`open_photos` reads and aligns every file, so bad ones show before any model runs. What it
returns then serves any number of models.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from steadface.base import progress
from steadface.base.digests import digest, file_digest
from steadface.base.errors import InputError, NoFaceError, check_choice
from steadface.base.runtime import parallel_map
from steadface.base.storage import PathLike
from steadface.representations.base import Representation
from steadface.samples.align import (
    ALIGNMENT_VERSION,
    Pick,
    align_face,
    warp_to_canvas,
    whole_on_canvas,
)
from steadface.samples.cache import Cache, stack_rows
from steadface.samples.images import read_image
from steadface.samples.yunet import detector_digest

_BATCH_IMAGES = 64
_BATCH_BYTES = 1 << 28


class Skipped(msgspec.Struct, frozen=True):
    """A file that a command left out."""

    path: str
    reason: str


class FoundFace(msgspec.Struct, frozen=True):
    """The face that was used, in pixels of the upright picture."""

    landmarks: list[tuple[float, float]]
    box: tuple[float, float, float, float]
    faces_found: int
    number: int  # From the left, starting at 1.


@dataclass(frozen=True, slots=True)
class Photo:
    index: int  # Among the paths that were asked for.
    path: Path
    digest: str  # Of the file.
    key: str  # Of the file and the way it is aligned.
    face: FoundFace | None


@dataclass(frozen=True)
class Photos:
    """The usable photographs, in the order given, and the others."""

    items: list[Photo]
    skipped: list[Skipped]
    align: str

    def __len__(self) -> int:
        return len(self.items)

    @property
    def paths(self) -> list[Path]:
        return [photo.path for photo in self.items]

    @property
    def no_face(self) -> int:
        """How many stand in whole for a face that was not found."""
        return sum(photo.face is None for photo in self.items) if self.align == "detect" else 0

    @property
    def checksum(self) -> str:
        return digest([photo.digest for photo in self.items])

    def canvas(self, photo: Photo) -> np.ndarray:
        """The 250×250 canvas, or the picture as it is if ``align`` is "none"."""
        if self.align == "none":
            return _read_unchanged(photo.path, photo.digest)
        cache = Cache()
        canvas = cache.get_array(_canvas_key(photo.key))
        if canvas is None:
            pixels = _read_unchanged(photo.path, photo.digest)
            if photo.face is None:
                canvas = whole_on_canvas(pixels)
            else:
                canvas = warp_to_canvas(pixels, np.array(photo.face.landmarks))
            cache.put_array(_canvas_key(photo.key), canvas)
        return canvas

    def canvases(self) -> Iterator[np.ndarray]:
        return parallel_map(self.canvas, self.items)

    def rows(self, model: Representation, description: str = "Vectors") -> Iterator[np.ndarray]:
        """Yield each photograph's vector."""
        rows = progress.track(chain.from_iterable(self._batches(model)), description, len(self))
        size = None
        for photo, row in zip(self.items, rows, strict=True):
            size = size or row.size
            if row.size != size:
                raise InputError(f"{photo.path}: gives {row.size} values, but others give {size}")
            yield row

    def vectors(self, model: Representation, description: str = "Vectors") -> np.ndarray:
        """A float32 matrix with a row for each photograph, mapped from a file when large."""
        return stack_rows(self.rows(model, description), len(self))

    def _batches(self, model: Representation) -> Iterator[list[np.ndarray]]:
        cache, fingerprint = Cache(), model._fingerprint()

        def vector_or_canvas(photo: Photo) -> tuple[str | None, np.ndarray]:
            key = fingerprint and digest("vector", photo.key, fingerprint)
            vector = cache.get_array(key) if key else None
            return key, self.canvas(photo) if vector is None else vector

        def finish(batch: list[tuple[str | None, np.ndarray]]) -> list[np.ndarray]:
            rows = [array for _, array in batch]
            missing = [index for index, array in enumerate(rows) if array.ndim > 1]
            if not missing:
                return rows
            computed = model.transform([rows[index] for index in missing])
            for index, vector in zip(missing, computed, strict=True):
                rows[index] = np.ascontiguousarray(vector, np.float32)
                if key := batch[index][0]:
                    cache.put_array(key, rows[index])
            return rows

        batch = []
        for entry in parallel_map(vector_or_canvas, self.items):
            batch.append(entry)
            if len(batch) == _BATCH_IMAGES or sum(a.nbytes for _, a in batch) > _BATCH_BYTES:
                yield finish(batch)
                batch = []
        yield finish(batch)


def open_photos(
    paths: Iterable[PathLike],
    *,
    align: str = "detect",
    pick: Pick = "largest",
    on_no_face: str = "whole",
    strict: bool = True,
    may_be_empty: bool = False,
) -> Photos:
    """Read and align photographs, unless the cache knows them.

    ``on_no_face`` is "whole" to use the whole picture, or "refuse" to count it as unusable. An
    unusable file raises InputError (or NoFaceError) if ``strict``, and is skipped if not. It is
    an error that no file is usable, unless the result ``may_be_empty``.
    """
    check_choice("align", align, ("detect", "none"))
    check_choice("on_no_face", on_no_face, ("whole", "refuse"))
    detect = align == "detect"
    if isinstance(pick, int) and not detect:
        raise InputError("--face picks among detected faces, so it needs --align detect")
    method = [ALIGNMENT_VERSION, detector_digest(), pick] if detect else None
    cache = Cache()

    def open_one(numbered: tuple[int, Path]) -> Photo | InputError:
        index, path = numbered
        try:
            content = file_digest(path)
            key = digest("photo", content, method)
            if known := cache.get(key):
                face = msgspec.msgpack.decode(known, type=FoundFace | None)
            else:
                pixels = _read_unchanged(path, content)
                face = _find_face(path, pixels, pick, key) if detect else None
                cache.put(key, msgspec.msgpack.encode(face))
        except InputError as error:
            return type(error)(str(error))  # Without the traceback, which holds on to pixels.
        if detect and face is None and on_no_face == "refuse":
            return NoFaceError(f"{path}: no face found")
        return Photo(index, path, content, key, face)

    files = [Path(path) for path in paths]
    items, skipped, first_error = [], [], None
    with progress.bar("Aligning" if detect else "Reading", len(files)) as advance:
        for path, outcome in zip(files, parallel_map(open_one, enumerate(files)), strict=True):
            advance(1)
            if isinstance(outcome, Photo):
                items.append(outcome)
            elif strict:
                raise outcome
            else:
                first_error = first_error or outcome
                skipped.append(Skipped(str(path), str(outcome).removeprefix(f"{path}: ")))
    if first_error and not items and not may_be_empty:
        others = ", and no other file is usable either" if len(skipped) > 1 else ""
        raise type(first_error)(f"{first_error}{others}")
    return Photos(items, skipped, align)


def _find_face(path: Path, pixels: np.ndarray, pick: Pick, key: str) -> FoundFace | None:
    try:
        aligned = align_face(pixels, pick)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if aligned is None:
        return None
    Cache().put_array(_canvas_key(key), aligned.canvas)
    landmarks = [(x, y) for x, y in aligned.landmarks.tolist()]
    return FoundFace(landmarks, aligned.box, aligned.faces_found, aligned.number)


def _canvas_key(photo_key: str) -> str:
    return digest("canvas", photo_key)


def _read_unchanged(path: Path, digest: str) -> np.ndarray:
    """Otherwise the cache would file one picture's results under another's digest."""
    pixels = read_image(path)
    if file_digest(path) != digest:
        raise InputError(f"{path}: changed while it was in use; run again")
    return pixels
