"""The ``.book`` format: a ZIP archive of ``book.json`` and uncompressed float32 arrays.

A book may come from a stranger. It holds no pickle, unpacks to no more than its own size, and names
code to run only with the leave of whoever opens it.
"""

import math
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from steadface.errors import InputError, SteadfaceError
from steadface.joined import Joined
from steadface.provenance import Provenance
from steadface.representation import Description, Representation
from steadface.signatures.book import Book
from steadface.signatures.calibration import Calibration
from steadface.signatures.pooling import POOLINGS
from steadface.signatures.responses import RESPONSES
from steadface.signatures.templates import Orbits, Projection, Templates
from steadface.storage import PathLike, atomic_path, to_json

Restore = Callable[[Description], Representation]
_Count = Annotated[int, msgspec.Meta(ge=1, le=2**31)]

VERSION = 1
MAX_BYTES = 4 << 30
TRUST_VARIABLE = "STEADFACE_TRUST"

_HEADER = "book.json"
_MAX_HEADER_BYTES = 16 << 20
_MAX_MODELS = 32
_RUNS_CODE = ("python", "hf")


class _Array(msgspec.Struct, forbid_unknown_fields=True):
    file: str
    shape: list[_Count]


class _Projection(msgspec.Struct, forbid_unknown_fields=True):
    mean: _Array
    matrix: _Array


class _Orbits(msgspec.Struct, forbid_unknown_fields=True):
    members: _Array
    sizes: list[_Count]
    response: str
    pooling: list[str]
    thresholds: list[float]


class _Model(msgspec.Struct, tag="model", forbid_unknown_fields=True):
    description: dict[str, Any]
    fingerprint: str | None


class _Joined(msgspec.Struct, tag="joined", forbid_unknown_fields=True):
    parts: Annotated["list[_Model | _Joined | _Book]", msgspec.Meta(min_length=1)]


class _Book(msgspec.Struct, tag="book", forbid_unknown_fields=True):
    features: "_Model | _Joined | _Book"
    projections: list[_Projection]
    orbits: _Orbits | None
    calibration: Calibration | None
    provenance: Provenance | None


class _Versioned(msgspec.Struct):
    version: _Count


class _Header(_Versioned):
    book: _Book


def write_book(path: PathLike, book: Book) -> None:
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        header = _Header(VERSION, _Writer(archive).book(book))
        archive.writestr(zipfile.ZipInfo(_HEADER), to_json(header))


def read_book(path: PathLike, restore: Restore) -> Book:
    """Open a book. ``restore`` rebuilds a feature model from its description."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _Reader(archive, restore).book(_read_header(archive, Path(path)).book)
    except SteadfaceError as error:
        raise InputError(f"{path}: {error}") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except Exception as error:  # ZIP, JSON and models' constructors raise many classes.
        raise InputError(f"{path}: not a book, or a damaged one ({error})") from error


def _read_header(archive: zipfile.ZipFile, path: Path) -> _Header:
    entries = archive.infolist()
    if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
        raise ValueError("its parts are compressed")
    unpacked = sum(entry.file_size for entry in entries)
    if unpacked > path.stat().st_size:
        raise ValueError("it claims more than it holds")
    if unpacked > MAX_BYTES or archive.getinfo(_HEADER).file_size > _MAX_HEADER_BYTES:
        raise InputError(f"over a book's limit of {MAX_BYTES >> 30} GB, with a header of 16 MB")
    text = archive.read(_HEADER)
    version = msgspec.json.decode(text, type=_Versioned).version
    if version > VERSION:
        raise InputError(
            f"the book has format version {version}, from a newer steadface; "
            f"this one reads version {VERSION}, so upgrade it"
        )
    return msgspec.json.decode(text, type=_Header)


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def book(self, book: Book) -> _Book:
        orbits = book.templates.orbits
        return _Book(
            self._model(book.features),
            [
                _Projection(self._array(projection.mean), self._array(projection.matrix))
                for projection in book.templates.projections
            ],
            None if orbits is None else self._orbits(orbits),
            book.calibration,
            book.provenance,
        )

    def _model(self, model: Representation) -> _Model | _Joined | _Book:
        model = getattr(model, "book_", model)  # A fitted TemplateModel is stored as its book.
        if isinstance(model, Book):
            return self.book(model)
        if isinstance(model, Joined):
            return _Joined([self._model(part) for part in model.parts])
        return _Model(model._describe(), model._fingerprint())

    def _orbits(self, orbits: Orbits) -> _Orbits:
        return _Orbits(
            self._array(orbits.members),
            orbits.sizes.tolist(),
            orbits.response,
            list(orbits.pooling),
            orbits.thresholds.tolist(),
        )

    def _array(self, array: np.ndarray) -> _Array:
        name = f"{len(self._archive.infolist())}.f32"
        # A bare ZipInfo has a fixed date, so that equal books are equal files.
        self._archive.writestr(zipfile.ZipInfo(name), array.astype("<f4").tobytes())
        return _Array(name, list(array.shape))


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, restore: Restore) -> None:
        self._archive = archive
        self._restore = restore
        self._unread = set(archive.namelist())
        self._models = 0

    def book(self, stored: _Book) -> Book:
        features = self._model(stored.features)
        projections = tuple(map(self._projection, stored.projections))
        orbits = None if stored.orbits is None else self._orbits(stored.orbits)
        outputs = sum(projection.matrix.shape[1] for projection in projections)
        if orbits is None and not projections:
            raise ValueError("it holds no templates")
        if orbits is not None and projections and orbits.members.shape[1] != outputs:
            raise ValueError("its templates do not fit its projection")
        return Book(features, Templates(projections, orbits), stored.calibration, stored.provenance)

    def _model(self, stored: _Model | _Joined | _Book) -> Representation:
        self._models += 1
        if self._models > _MAX_MODELS:
            raise InputError(f"over a book's limit of {_MAX_MODELS} feature models")
        if isinstance(stored, _Book):
            return self.book(stored)
        if isinstance(stored, _Joined):
            return Joined([self._model(part) for part in stored.parts])
        _check_trusted(stored.description)
        model = self._restore(stored.description)
        if model._fingerprint() != stored.fingerprint:
            name = stored.description.get("path", stored.description["kind"])
            raise InputError(
                f"its feature model, {name}, has changed since the book was learned; "
                "put the old one back, or learn the book again"
            )
        return model

    def _projection(self, stored: _Projection) -> Projection:
        mean, matrix = self._array(stored.mean, 1), self._array(stored.matrix, 2)
        if len(mean) != len(matrix):
            raise ValueError("a mean does not fit its matrix")
        return Projection(mean, matrix)

    def _orbits(self, stored: _Orbits) -> Orbits:
        members, thresholds = self._array(stored.members, 2), np.float32(stored.thresholds)
        if stored.response not in RESPONSES or not {*stored.pooling} <= {*POOLINGS}:
            raise ValueError("unknown response or pooling")
        if not 0 < len(stored.pooling) <= len(POOLINGS) or sum(stored.sizes) != len(members):
            raise ValueError("its orbits do not fit its templates")
        if not 2 <= len(stored.thresholds) <= 256 or not (np.diff(thresholds) > 0).all():
            raise ValueError("its thresholds do not rise")
        sizes, pooling = np.array(stored.sizes), tuple(stored.pooling)
        return Orbits(members, sizes, stored.response, pooling, np.asarray(thresholds))

    def _array(self, stored: _Array, dimensions: int) -> np.ndarray:
        self._unread.remove(stored.file)  # Reading one part many times would multiply its size.
        size = self._archive.getinfo(stored.file).file_size
        if len(stored.shape) != dimensions or 4 * math.prod(stored.shape) != size:
            raise ValueError(f"{stored.file} has the wrong size")
        array = np.frombuffer(self._archive.read(stored.file), "<f4").reshape(stored.shape)
        if not np.isfinite(array).all():
            raise ValueError(f"{stored.file} holds NaN or infinity")
        return array


def _check_trusted(description: Description) -> None:
    kind = description["kind"]
    if kind == "joined":  # Its parts would be restored unseen.
        raise ValueError("joined models in the wrong place")
    if kind in _RUNS_CODE:
        name = f"{kind}:{description['target']}"
        if name not in os.environ.get(TRUST_VARIABLE, "").replace(",", " ").split():
            raise InputError(
                f"its feature model, {name!r}, would run code from outside steadface; "
                f"if you trust that model, set {TRUST_VARIABLE} to its name"
            )
