"""Files that are whole or absent, never half written, and digests of their content."""

import csv
import hashlib
import io
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import platformdirs

from steadface.errors import InputError

PathLike = str | os.PathLike[str]


class _Versioned(msgspec.Struct):
    version: int


def home() -> Path:
    """The folder of downloads and the cache."""
    chosen = os.environ.get("STEADFACE_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("steadface")


def make_folder(path: PathLike) -> Path:
    """Create an output folder. Call it before long work, so that a bad path fails at once."""
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{folder}: is a file, not a folder") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot create the folder ({error.strerror})") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder}: the folder is not writable")
    return folder


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path near ``path``, with its suffix, and move it there on success.

    It lies in a folder named after ``path``, so each write finds and clears what a killed one left.
    Of two writes to one path at once, the earlier may therefore fail, but they never mix.
    """
    target = Path(path)
    staging = make_folder(target.parent) / f".partial-{digest(os.fsencode(target.name))[:12]}"
    partial = staging / f"{uuid.uuid4().hex[:12]}{target.suffix}"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        staging.mkdir(exist_ok=True)
        yield partial
        partial.replace(target)
    except OSError as error:
        raise InputError(f"{target}: cannot write ({error.strerror or error})") from error
    finally:
        with suppress(OSError):
            partial.unlink(missing_ok=True)
            staging.rmdir()


def write_bytes(path: PathLike, content: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def to_json(value: Any) -> bytes:
    """Indented JSON of results and plain data, which may hold paths and NumPy values."""
    return msgspec.json.format(_encode(msgspec.json.encode, value), indent=2) + b"\n"


def as_text(name: str) -> str:
    """A name as UTF-8 can hold it, even if it is a file's and in an old encoding."""
    return name.encode(errors="backslashreplace").decode()


def write_json(path: PathLike, value: Any) -> None:
    write_bytes(path, to_json(value))


def format_version(text: bytes) -> int:
    """The version of a JSON file, read alone: a newer release may lay out the rest differently."""
    return msgspec.json.decode(text, type=_Versioned).version


def write_csv(path: PathLike, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows that share their keys. Text never becomes a spreadsheet formula."""
    table = [{key: _as_cell(value) for key, value in row.items()} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(table[0]) if table else [])
    writer.writeheader()
    writer.writerows(table)
    write_bytes(path, text.getvalue().encode(errors="backslashreplace"))


def digest(*parts: Any) -> str:
    """SHA-256 of arrays, bytes, and anything that JSON can hold."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype.str}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(_encode(msgspec.msgpack.encode, part, order="sorted"))
    return hasher.hexdigest()


def file_digest(path: PathLike) -> str:
    """SHA-256 of a file's content."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _encode(encoder: Callable[..., bytes], value: Any, **options: str) -> bytes:
    try:
        return encoder(value, enc_hook=_plain, **options)
    except UnicodeEncodeError:
        return encoder(_with_text(msgspec.to_builtins(value, enc_hook=_plain)), **options)


def _with_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {_with_text(key): _with_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_text, value))
    return as_text(value) if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(f"cannot store a {type(value).__name__}")


def _as_cell(value: Any) -> Any:
    opens_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return "'" + value if opens_formula else value
