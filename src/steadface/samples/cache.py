"""Finished work, kept by a digest of all that it depends on.

The cache only ever saves time. An entry that is damaged, from another version or impossible to
write is a miss, never an error, and any number of threads and processes may share the folder.
Entries come from people's faces, so only their owner may read them.
"""

# ruff: noqa: PTH112, PTH120, PTH123

import errno
import io
import os
import stat
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
from filelock import FileLock

from steadface.base import storage
from steadface.base.errors import InputError

_ANY_VERSION = b"steadface cache "
_MAGIC = _ANY_VERSION + b"1\n"
_HEADER_BYTES = len(_MAGIC) + 4
_BLOCK_BYTES = 4096
_SHARE_KEPT_BY_A_TRIM = 0.8
_MAP_ABOVE_BYTES = 1 << 25
_PARSING = threading.Lock()  # NumPy reads a header with `ast`, which threads can break in 3.11.


class Cache:
    """Bytes and arrays by key, in ``STEADFACE_HOME``. The entries longest unused go first."""

    def __init__(self) -> None:
        # Paths are text here, since `pathlib` would cost as much as the system calls.
        self._root = f"{storage.home()}/cache"
        self.limit_bytes = _limit_bytes()
        # One byte for each block stored: processes add to the total without a lock or a scan.
        self._tally = f"{self._root}/tally"

    @property
    def folder(self) -> Path:
        return Path(self._root)

    def get(self, key: str) -> bytes | None:
        path = self._path(key)
        try:
            with open(path, "rb", buffering=0) as file:
                header, content = file.read(_HEADER_BYTES), file.read()
        except OSError:
            return None
        if header != _header(key, content):
            return None
        with suppress(OSError):
            os.utime(path)
        return content

    def put(self, key: str, content: bytes) -> None:
        blocks = _blocks(_HEADER_BYTES + len(content))
        if blocks * _BLOCK_BYTES > self.limit_bytes * _SHARE_KEPT_BY_A_TRIM:
            return
        path = self._path(key)
        with suppress(OSError):
            if not os.path.isdir(parent := os.path.dirname(path)):
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                Path(parent).mkdir(0o700, exist_ok=True)
            # What a kill leaves of it is trimmed like any entry.
            storage.write_private(path, _header(key, content), content)
            with open(self._tally, "ab", buffering=0) as tally:
                tally.write(bytes(blocks))
                stored_bytes = tally.tell() * _BLOCK_BYTES
            if stored_bytes > self.limit_bytes:
                self._trim()

    def get_array(self, key: str) -> np.ndarray | None:
        content = self.get(key)
        if content is None:
            return None
        with _PARSING:
            return np.load(io.BytesIO(content), allow_pickle=False)

    def put_array(self, key: str, array: np.ndarray) -> None:
        content = io.BytesIO()
        np.save(content, array, allow_pickle=False)
        self.put(key, content.getvalue())

    def scratch_file(self) -> IO[bytes]:
        """Open a nameless file for a large matrix. It vanishes even if the process is killed.

        It lies beside the cache where it can, since the system's temporary folder is often memory.
        """
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            return tempfile.TemporaryFile(dir=self.folder)
        except OSError:
            return tempfile.TemporaryFile()

    def _path(self, key: str) -> str:
        return f"{self._root}/{key[:2]}/{key[2:]}"

    def _trim(self) -> None:
        """Evict the least recently used entries, or raise an OSError if another process is."""
        with FileLock(self.folder / storage.LOCK, timeout=0):
            entries = sorted(self._entries())
            stored = sum(blocks for _, blocks, _ in entries)
            for _, blocks, path in entries:
                if stored * _BLOCK_BYTES <= self.limit_bytes * _SHARE_KEPT_BY_A_TRIM:
                    break
                with suppress(OSError):
                    path.unlink()
                    stored -= blocks
            os.truncate(self._tally, stored)

    def _entries(self) -> Iterator[tuple[int, int, Path]]:
        """Yield the last use, blocks and path of each file whose place and start show it ours."""
        for path in self.folder.glob("??/*"):
            with suppress(OSError):
                status = path.lstat()
                if stat.S_ISREG(status.st_mode) and _starts_as_an_entry(path):
                    yield status.st_mtime_ns, _blocks(status.st_size), path


def stack_rows(rows: Iterable[np.ndarray], count: int) -> np.ndarray:
    """Stack at most ``count`` equally long rows as float32, mapped from a file when large."""
    rows = iter(rows)
    first = next(rows, None)
    if first is None:
        return np.empty((0, 0), np.float32)
    rows, total_bytes = chain([first], rows), 4 * count * first.size
    if total_bytes <= _MAP_ABOVE_BYTES:
        matrix = np.empty((count, first.size), np.float32)
        for index, row in enumerate(rows):
            matrix[index] = row
        return matrix[: index + 1]
    try:
        with Cache().scratch_file() as file:
            # Written, not assigned through the map, where a full disk would kill the process.
            file.writelines(np.ascontiguousarray(row, np.float32).data for row in rows)
            file.flush()
            return np.memmap(file, np.float32, "r+").reshape(-1, first.size)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"{storage.home()}: cannot write {total_bytes / 1e9:.1f} GB of vectors "
            f"({error.strerror}); STEADFACE_HOME names another place"
        ) from error


def _starts_as_an_entry(path: Path) -> bool:
    with path.open("rb", buffering=0) as file:
        return file.read(len(_ANY_VERSION)) == _ANY_VERSION


def _header(key: str, content: bytes) -> bytes:
    return _MAGIC + zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4, "little")


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)


def _limit_bytes() -> float:
    text = os.environ.get("STEADFACE_CACHE_GB") or "12"
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise InputError(f"STEADFACE_CACHE_GB must be a number of gigabytes, 0 or more, not {text!r}")
