"""Files that are whole or absent, never half written."""

import os
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from steadface.base import progress
from steadface.base.errors import InputError

PathLike = str | os.PathLike[str]

LOCK = ".steadface.lock"

_ON_WINDOWS = os.name == "nt"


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
def staging_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty, hidden folder inside ``folder``, to one process at a time."""
    staging, lock = folder / ".partial-files", FileLock(folder / LOCK)
    with _blaming(folder):
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            progress.note(f"Waiting for another command, which is writing in {folder}")
            held = lock.acquire()
        with held:
            shutil.rmtree(staging, ignore_errors=True)  # What a killed run left.
            with _temporary(staging):
                yield staging


@contextmanager
def moved_aside(folder: Path, names: Iterable[str]) -> Iterator[None]:
    """Take files out of a folder that :func:`staging_folder` holds.

    They are deleted if the block succeeds, and put back if anything fails.
    """
    aside = folder / ".partial-replaced"
    aside.mkdir(_staging_mode(), exist_ok=True)
    try:
        with moved(names, folder, aside):
            yield
        shutil.rmtree(aside, ignore_errors=True)
    finally:
        for inner, _, _ in os.walk(aside, topdown=False):
            with suppress(OSError):  # It holds a file that could not go back.
                Path(inner).rmdir()


@contextmanager
def moved(names: Iterable[str], source: Path, target: Path) -> Iterator[None]:
    """Move files between two folders. If one of them or the block fails, all are moved back."""
    with ExitStack() as undo:
        for name in names:
            make_folder((target / name).parent)
            (source / name).replace(target / name)
            undo.callback((target / name).replace, source / name)
        yield
        undo.pop_all()


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path near ``path``, with its suffix, and move it there on success.

    It lies in a folder named after ``path``, so each write clears what a killed one left. Of two
    writes to one path at once, the first to end is whole, and the other may end with an error.

    A file that is replaced keeps its permissions.
    """
    target = Path(path)
    staging = make_folder(target.parent) / f".partial-{zlib.crc32(os.fsencode(target.name)):08x}"
    partial = staging / f"{uuid.uuid4().hex[:12]}{target.suffix}"
    with _blaming(target), _temporary(staging):
        replaced = target.stat() if target.is_file() else None
        if replaced:
            partial.touch(0o600)
        yield partial
        if replaced:
            _copy_permissions(replaced, partial)
        partial.replace(target)


def read_bytes(path: PathLike, limit: int, kind: str) -> bytes:
    """Read a user's file, and refuse one over the ``limit`` for its ``kind``, such as "a card"."""
    try:
        with Path(path).open("rb") as file:
            # A read takes all the memory that it asks for. A pipe's size is given as 0.
            size = os.fstat(file.fileno()).st_size
            content = b"" if size > limit else file.read((size or limit) + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if max(size, len(content)) > limit:
        raise InputError(f"{path}: over the limit of {limit:,} bytes for {kind}")
    return content


def write_bytes(path: PathLike, content: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def write_private(path: str, *parts: bytes) -> None:
    """Write a file for its owner alone, in few system calls. Raises OSError."""
    descriptor, partial = tempfile.mkstemp(prefix=".partial-", dir=os.path.dirname(path))  # noqa: PTH120
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(parts)
        os.replace(partial, path)  # noqa: PTH105
    except BaseException:
        Path(partial).unlink(missing_ok=True)
        raise


@contextmanager
def _temporary(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(_staging_mode(), exist_ok=True)
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _staging_mode() -> int:
    """Windows turns 0o700 into a list of who may read, which files keep when they move out."""
    return 0o777 if _ON_WINDOWS else 0o700


@contextmanager
def _blaming(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{target}: cannot write ({error.strerror or error})") from error


def _copy_permissions(source: os.stat_result, path: Path) -> None:
    mode, now = source.st_mode & 0o777, path.stat()
    if (now.st_uid, now.st_gid) != (source.st_uid, source.st_gid):
        try:
            os.chown(path, source.st_uid if os.geteuid() == 0 else -1, source.st_gid)
        except OSError:
            mode &= ~0o070 | (mode & 0o007) << 3  # Another group gets only what everyone had.
    with suppress(OSError):  # Some file systems have no permissions.
        path.chmod(mode)
