"""Vectors that were computed elsewhere, or by ``embed``, in an ``.npz`` file or a Zarr store."""

import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec
import numpy as np

from steadface.base.errors import InputError
from steadface.base.formats import check_version
from steadface.datasets.dataset import Dataset, as_vectors
from steadface.datasets.folders import Tree
from steadface.datasets.tables.pictures import files_at_hand
from steadface.datasets.tables.store import is_store, read_store
from steadface.datasets.tables.values import unknown_names

RESERVED = ("vectors", "people", "paths", "shape", "version", "provenance")


def holds_vectors(path: Path) -> bool:
    """By its name."""
    return is_store(path) or (path.suffix.lower() == ".npz" and not path.is_dir())


def read_vectors(path: Path) -> Dataset:
    """Read vectors. Their people are None if neither a list nor their paths tell who is who."""
    data = read_store(path) if is_store(path) else _read_npz(path)
    people = _known(data.people or _people_by_folder(data.names))
    pictures = files_at_hand(data.names, path.parent)
    return replace(data, pictures=pictures, people=people, folder=path.parent)


def _read_npz(path: Path) -> Dataset:
    """Each further array with a value for each vector becomes a column."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return _read(path, archive)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: not an .npz file, or a damaged one") from error


def _read(path: Path, archive: Any) -> Dataset:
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
    vectors = as_vectors(str(path), array("vectors"))
    paths = texts("paths") if "paths" in archive else ()
    people = _known(texts("people") if "people" in archive else None)
    columns = {}
    for name in (name for name in archive if name not in RESERVED):
        with suppress(InputError):  # Files hold all kinds of other arrays.
            columns[name] = texts(name)
    made_by = {}
    with suppress(KeyError, TypeError, msgspec.DecodeError):
        made_by = dict(msgspec.json.decode(str(array("provenance")))["settings"])
    return Dataset(
        None, people, columns, vectors=vectors, names=paths, source=str(path), made_by=made_by
    )


def _known(people: list[str] | None) -> list[str] | None:
    unknown = unknown_names(set(people or ()))
    return people and ["" if name in unknown else name for name in people]


def _people_by_folder(paths: Sequence[str]) -> list[str] | None:
    """Tell who is who from the paths, as a folder of these pictures would be read."""
    files = [
        Path(*PureWindowsPath(name).parts[bool(PureWindowsPath(name).anchor) :]) for name in paths
    ]
    if len({file.parent for file in files}) < 2:
        return None
    with suppress(InputError, KeyError):
        person = {f: name for name, album in Tree(Path(), files).people().items() for f in album}
        return [person[file] for file in files]
    return None
