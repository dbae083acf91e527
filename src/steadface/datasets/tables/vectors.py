"""Vectors that were computed elsewhere, or by ``embed``, in an ``.npz`` file."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import msgspec
import numpy as np

from steadface.base.errors import InputError
from steadface.base.formats import check_version
from steadface.datasets.folders import Tree
from steadface.datasets.tables.sheet import plain

_RESERVED = ("vectors", "people", "paths", "shape", "version", "provenance")


class VectorTable(NamedTuple):
    vectors: np.ndarray
    people: list[str]
    paths: list[str] | None
    columns: Mapping[str, Sequence[str]]
    made_by: Mapping[str, Any]  # The settings of `embed`, if it wrote them.


def read_vectors(path: Path, wanted: Sequence[str] = ()) -> VectorTable:
    """Each further array with a value for each vector is a column. Only the ``wanted`` are read."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return _read(path, archive, wanted)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: not an .npz file, or a damaged one") from error


def _read(path: Path, archive: Any, wanted: Sequence[str]) -> VectorTable:
    def array(name: str) -> np.ndarray:
        try:
            return np.asarray(archive[name])
        except ValueError as error:
            raise InputError(
                f"{path}: `{name}` is damaged, or holds Python objects, which are never loaded; "
                f"save text as np.array({name}, dtype=str)"
            ) from error

    def texts(name: str) -> list[str]:
        values = array(name)
        if values.shape not in ((len(vectors),), (len(vectors), 1)):
            raise InputError(
                f"{path}: `{name}` has the shape {values.shape}, for {len(vectors):,} vectors"
            )
        if values.dtype.kind == "S":
            values = np.strings.decode(values, "utf-8", "backslashreplace")
        return values.ravel().astype(str).tolist()

    if "version" in archive and "provenance" in archive:
        check_version(path, array("version"), 1)
    if "vectors" not in archive or not {"people", "paths"} & set(archive):
        raise InputError(
            f"{path}: expected the arrays `vectors` and `people` (or `paths`), "
            f"not {', '.join(archive) or 'none'}"
        )
    vectors = array("vectors")
    if vectors.ndim != 2 or vectors.dtype.kind not in "fiu" or min(vectors.shape) < 2:
        raise InputError(
            f"{path}: `vectors` must be numbers with a row for each picture, "
            f"not {vectors.dtype} of the shape {vectors.shape}"
        )
    paths = texts("paths") if "paths" in archive else None
    people = texts("people") if "people" in archive else _people_by_folder(path, paths or [])
    if nameless := [row for row, name in enumerate(people) if name.strip() in ("", "nan")]:
        raise InputError(f"{path}: `people` has no name for the vector in row {nameless[0]}")
    further = [name for name in archive if name not in _RESERVED]
    columns = {name: texts(name) if plain(name) in map(plain, wanted) else () for name in further}
    made_by = {}
    with suppress(KeyError, TypeError, msgspec.DecodeError):
        made_by = dict(msgspec.json.decode(str(array("provenance")))["settings"])
    return VectorTable(vectors.astype(np.float32, copy=False), people, paths, columns, made_by)


def _people_by_folder(source: Path, paths: list[str]) -> list[str]:
    """As a folder of these pictures would be read."""
    files = [
        Path(*PureWindowsPath(name).parts[bool(PureWindowsPath(name).anchor) :]) for name in paths
    ]
    try:
        person = {f: name for name, album in Tree(Path(), files).people().items() for f in album}
        return [person[file] for file in files]
    except (InputError, KeyError):
        raise InputError(
            f"{source}: its `paths`, such as {paths[0]}, do not tell who is who; "
            "keep each person's pictures in one folder, or add an array `people`"
        ) from None
