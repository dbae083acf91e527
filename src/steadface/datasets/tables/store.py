"""Vectors in a Zarr store, which many processes can write at once, a chunk of rows each.

A store is built in a folder beside its place, and moves there only when it is whole. Zarr reads a
missing chunk as if it were empty, so no reader could tell an unfinished store from a finished one.
"""

import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from steadface.base import storage
from steadface.base.errors import InputError, SteadfaceError, import_extra
from steadface.base.formats import check_version
from steadface.datasets.dataset import Dataset
from steadface.samples.cache import stack_rows
from steadface.samples.samples import Skipped

SUFFIX = ".zarr"
VERSION = 1

_MOST_ROWS, _MOST_BYTES = 256, 1 << 25  # Of a chunk of vectors.
_TEXTS_A_CHUNK = 1 << 16
_NOTE = "`steadface embed` has not finished here. Run the same command again to resume it.\n"
_ESCAPE = re.compile(r"\\u(dc[89a-f][0-9a-f])")
_DAMAGE = OSError, ValueError, KeyError, TypeError, RuntimeError  # From Zarr and its codecs.


def is_store(path: storage.PathLike) -> bool:
    return Path(path).suffix.lower() == SUFFIX


def read_store(path: Path) -> Dataset:
    """Return the rows that have a vector. The others are ``skipped``."""
    if not path.is_dir():
        cause = "no such store"
        if _workshop(path).is_dir():
            cause = "is unfinished; run the same `embed` again to resume it"
        raise InputError(f"{path}: {cause}")
    if (facts := _facts(path)) is None:
        raise InputError(f"{path}: is not a whole store that `embed` wrote")
    try:
        group = _zarr().open_group(path, mode="r")
        arrays = {name: group[name] for name in facts["arrays"]}
        if any(one.nchunks_initialized < one.nchunks for one in arrays.values()):
            raise ValueError("some chunks are missing")
        names, reasons = arrays["paths"][:], arrays["skipped"][:]
        used, vectors = reasons == "", arrays["vectors"]
        step = vectors.chunks[0]
        blocks = (vectors[at : at + step][used[at : at + step]] for at in range(0, len(used), step))
        cells = arrays["columns"][:][used].T.tolist() if facts["columns"] else []
        return Dataset(
            people=arrays["people"][:][used].tolist() if "people" in arrays else None,
            columns=dict(zip(facts["columns"], cells, strict=True)),
            vectors=stack_rows(chain.from_iterable(blocks), int(used.sum())),
            names=_unescaped(names[used]),
            source=str(path),
            skipped=list(map(Skipped, _unescaped(names[~used]), reasons[~used].tolist())),
            made_by=dict(facts["provenance"]["settings"]),
        )
    except InputError:
        raise
    except (*_DAMAGE, IndexError) as error:
        raise InputError(f"{path}: is damaged, or was not copied whole ({error})") from error


@dataclass(frozen=True)
class Draft:
    """A store that is being written. Workers get a copy, and call its methods for their chunks."""

    path: Path  # Where it will lie.
    ticket: Path  # A file that exists only while this run may write.
    vectors: Any = None  # The Zarr array.

    @property
    def _group(self) -> Path:
        return self.ticket.with_name("store")

    def with_shape(self, rows: int, values: int) -> "Draft":
        """Describe the vectors anew, but leave an earlier run's chunks for :meth:`recall`."""
        (self._group / "vectors/zarr.json").unlink(missing_ok=True)
        chunk = min(max(_MOST_BYTES // (4 * values), 1), _MOST_ROWS), values
        options = {"dtype": "float32", "fill_value": np.nan}
        array = self._array("vectors", (rows, values), chunk, ["picture", "value"], **options)
        return replace(self, vectors=array)

    def recall(self, chunk: int) -> tuple[np.ndarray, bytes] | None:
        """Return the rows and the note of a chunk, if both can be read. They may be stale."""
        self._check_ticket()
        with suppress(*_DAMAGE):
            if self._chunk_file(chunk).exists():
                return self.vectors.blocks[chunk], self._note(chunk).read_bytes()
        return None

    def write(self, chunk: int, rows: np.ndarray, note: bytes) -> None:
        self._check_ticket()
        self._chunk_file(chunk).unlink(missing_ok=True)  # Zarr may read it first, damaged or not.
        self.vectors.blocks[chunk] = rows
        storage.write_bytes(self._note(chunk), note)

    def finish(self, data: Dataset, reasons: Sequence[str], facts: Mapping[str, Any]) -> None:
        """Add all but the vectors, and put the store in its place."""
        kept = {self._chunk_file(chunk).name for chunk in range(self.vectors.nchunks)}
        for file in list((self._group / "vectors").glob("c.*")):
            if file.name not in kept:  # Of a longer list, or half written.
                file.unlink()
        for name in "paths", "skipped", "people", "columns":  # Of a run that was killed just here.
            shutil.rmtree(self._group / name, ignore_errors=True)
        texts = {"paths": data.names, "skipped": reasons, "people": data.people}
        tables = {name: _texts(cells) for name, cells in texts.items() if cells is not None}
        if data.columns:
            tables["columns"] = np.stack(list(map(_texts, data.columns.values())), axis=1)
        for name, cells in tables.items():
            chunk = min(len(cells), _TEXTS_A_CHUNK), *cells.shape[1:]
            axes = ["picture", "column"][: cells.ndim]
            self._array(name, cells.shape, chunk, axes, dtype=str)[:] = cells
        layout = {"version": VERSION, "arrays": ["vectors", *tables], "columns": list(data.columns)}
        (self._group / "zarr.json").unlink(missing_ok=True)
        _zarr().create_group(self._group, attributes={"steadface": layout | dict(facts)})

        _refuse_unless_replaceable(self.path)  # Anew: the work may have taken hours.
        place, replaced = Path(os.path.realpath(self.path)), self.ticket.with_name("replaced")
        if place.exists():
            shutil.copymode(place, self._group)
            shutil.rmtree(replaced, ignore_errors=True)
            place.rename(replaced)
        self._group.rename(place)
        self.ticket.unlink()

    def _array(
        self, name: str, shape: Sequence[int], chunk: Sequence[int], axes: list[str], **options: Any
    ) -> Any:
        return _zarr().create_array(
            self._group / name,
            shape=shape,
            chunks=chunk,
            dimension_names=axes,
            compressors=_zarr().codecs.ZstdCodec(level=1, checksum=True),
            chunk_key_encoding={"name": "default", "separator": "."},  # No folder for each chunk.
            config={"write_empty_chunks": True},  # So that a missing one is known to be lost.
            **options,
        )

    def _chunk_file(self, chunk: int) -> Path:
        return self._group / "vectors" / self.vectors.metadata.encode_chunk_key((chunk, 0))

    def _note(self, chunk: int) -> Path:
        return self.ticket.with_name("notes") / str(chunk)

    def _check_ticket(self) -> None:
        """Stop a worker that has a disk of its own, or that outlives a killed command."""
        if not self.ticket.exists():
            raise SteadfaceError(
                f"{self.ticket.parent}: every worker must see it, on a shared disk; "
                "without one, write an .npz file"
            )


@contextmanager
def drafting(path: Path) -> Iterator[Draft]:
    """Start a store, or take up an unfinished one. What is not ours is refused before the work."""
    _refuse_unless_replaceable(path)
    folder = storage.make_folder(_workshop(path))
    readme = folder / "README.txt"
    try:
        if not any(folder.iterdir()):
            if path.exists():
                shutil.copymode(path, folder)
            readme.write_text(_NOTE)
        elif not readme.is_file() or readme.read_text(errors="replace") != _NOTE:
            raise _not_ours(folder)
        with FileLock(folder / storage.LOCK, timeout=0):
            for earlier in folder.glob("run-*"):
                earlier.unlink()
            (ticket := folder / f"run-{uuid.uuid4().hex}").touch()
            try:
                yield Draft(path, ticket)
            finally:
                is_spent = not (ticket.exists() and (folder / "notes").is_dir())
                ticket.unlink(missing_ok=True)
                if is_spent:  # It is finished, or nothing was done that a later run could use.
                    _clear(folder)
    except Timeout:
        raise InputError(f"{path}: another command is writing it") from None
    except ConnectionError:  # The cluster's.
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot write ({error.strerror or error})") from error


def _clear(folder: Path) -> None:
    for name in "replaced", "store", "notes":
        shutil.rmtree(folder / name, ignore_errors=True)
    with suppress(OSError):
        (folder / storage.LOCK).unlink()
        (folder / "README.txt").unlink()
        folder.rmdir()


def _workshop(path: Path) -> Path:
    """On the disk where the store will lie, even if ``path`` is a link."""
    return Path(f"{os.path.realpath(path)}.unfinished")


def _facts(path: Path) -> Mapping[str, Any] | None:
    """What `embed` recorded in a finished store. None for any other folder."""
    zarr, facts = _zarr(), None
    with suppress(*_DAMAGE):
        facts = dict(zarr.open_group(path, mode="r").attrs["steadface"])
    check_version(path, facts, VERSION)
    return facts


def _refuse_unless_replaceable(path: Path) -> None:
    _zarr()
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    facts = _facts(path) if path.is_dir() else None
    if facts is None:
        raise _not_ours(path)
    own = {*facts.get("arrays", ()), "zarr.json", ".DS_Store"}
    if added := {one.name for one in path.iterdir()} - own:
        raise _not_ours(path / min(added))


def _not_ours(path: Path) -> InputError:
    return InputError(
        f"{path}: exists, and `embed` did not write it; move it, or write somewhere else"
    )


def _texts(cells: Sequence[str]) -> np.ndarray:
    """A file's name in an old encoding holds characters that UTF-8 cannot."""
    return np.array([one.encode(errors="backslashreplace").decode() for one in cells], "T")


def _unescaped(paths: np.ndarray) -> list[str]:
    """Undo :func:`_texts`, so that those files are found again."""
    return [_ESCAPE.sub(lambda code: chr(int(code[1], 16)), path) for path in paths.tolist()]


def _zarr() -> Any:
    return import_extra("zarr", "zarr", "a .zarr store")
