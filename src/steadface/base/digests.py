"""SHA-256 digests, which name content in keys and fingerprints."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from steadface.base.errors import InputError
from steadface.base.formats import encode
from steadface.base.storage import PathLike


def digest(*parts: Any) -> str:
    """SHA-256 of arrays, bytes, and anything that JSON can hold."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype.str}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(encode(msgspec.msgpack.encode, part, order="sorted"))
    return hasher.hexdigest()


def file_digest(path: PathLike) -> str:
    """SHA-256 of a file's content."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
