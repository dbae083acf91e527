"""Talking to a Dask cluster, whose workers may join or die at any time."""

import os
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from threadpoolctl import threadpool_limits

import steadface
from steadface.base import progress, runtime
from steadface.base.cluster import Alike, stamp
from steadface.base.digests import file_digest
from steadface.base.errors import InputError, SteadfaceError

_CONNECT_SECONDS = 10
_SEND_ATTEMPTS = 3
_RECOUNT_SECONDS = 1  # Between two counts of the workers.

Work = Callable[[Sequence[Any]], Iterable[Any]]


@contextmanager
def connect(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler {address}: cannot connect ({error})") from error
    with client:
        try:
            if not client.nthreads():
                progress.note(f"Waiting for a worker: dask worker {address}")
            yield client
        except (CancelledError, ConnectionError) as error:
            raise SteadfaceError(
                f"scheduler {address}: the connection is lost; the same command resumes"
            ) from error


class WorkerPayload(WorkerPlugin):
    """What all tasks of a job need. The scheduler keeps it, and hands it to each new worker."""

    def __init__(self) -> None:
        self.version = steadface.__version__
        self.device = runtime.current().device

    def setup(self, worker: Any) -> None:
        threadpool_limits(1, user_api="blas")  # For good: other jobs may share the worker.


@contextmanager
def shipped(client: Client, payload: WorkerPayload, name: str) -> Iterator[None]:
    """Inside the block, a task gets the payload from :func:`received`."""
    try:
        _send(client, payload, name)
        yield
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):
                client.unregister_worker_plugin(name)


def received(name: str) -> Any:
    worker = get_worker()
    payload: Any = worker.plugins[name]
    if payload.version != steadface.__version__:
        raise SteadfaceError(
            f"worker {worker.address} has steadface {steadface.__version__}, "
            f"and needs {payload.version}"
        )
    return payload


def _send(client: Client, payload: WorkerPayload, name: str) -> None:
    for attempt in range(1, _SEND_ATTEMPTS + 1):
        try:
            client.register_plugin(payload, name)
            return
        except ImportError as error:
            raise SteadfaceError(f"every worker needs steadface installed ({error})") from error
        except OSError:  # A worker died while it was receiving.
            if attempt == _SEND_ATTEMPTS:
                raise


class Job(WorkerPayload):
    """The work of one :func:`map_parts`, and what its workers must find as the command did."""

    def __init__(self, work: Work, device: str, alike: Alike) -> None:
        super().__init__()
        self.work, self.device, self.folder = work, device, Path.cwd()
        self.unchecked = [(fault, find, find()) for fault, find in alike.items()]

    def check(self) -> None:
        for fault, find, expected in self.unchecked:
            if find() != expected:
                raise SteadfaceError(f"a worker has {fault} than this machine")
        self.unchecked = []


def map_parts(
    client: Client, job: Job, items: Sequence[Any], part: int, reads: Callable[[Any], Iterable[Any]]
) -> Iterator[Any]:
    """Yield from the job's work on each ``part`` items in order, with few parts under way."""
    name = f"steadface-{uuid.uuid4().hex}"
    starts, pending = deque(range(0, len(items), part)), deque[Any]()
    with shipped(client, job, name):
        recount_at = time.monotonic()
        while starts or pending:
            if time.monotonic() >= recount_at:
                under_way = 2 + 3 * sum(client.nthreads().values())
                recount_at = time.monotonic() + _RECOUNT_SECONDS
            while starts and len(pending) < under_way:
                some = items[(start := starts.popleft()) : start + part]
                files = (str(one) for item in some for one in reads(item) if isinstance(one, Path))
                task = partial(_do, name, some, {file: stamp(file) for file in files})
                pending.append(client.submit(task, key=f"{name}-{start}", priority=-start))
            try:
                values, copies = pending.popleft().result()
            except KilledWorker as error:
                raise SteadfaceError(
                    "each worker that took one part of the pictures died; give them more memory"
                ) from error
            _check_copies(copies)
            if isinstance(values, InputError):
                raise values
            yield from values


def _do(
    name: str, part: Sequence[Any], stamps: dict[str, Any]
) -> tuple[list[Any] | InputError, dict[str, str | None]]:
    """Return the values, and the digests of the files that are at best copies of the command's."""
    job = received(name)
    with _FOLDER.entered(job.folder), runtime.as_worker(job.device):
        job.check()
        copies = {file: _content(file) for file in stamps if stamp(file) != stamps[file]}
        try:
            return list(job.work(part)), copies
        except InputError as error:  # The copies may be to blame, so they are checked first.
            return error, copies


def _check_copies(copies: dict[str, str | None]) -> None:
    for file, theirs in copies.items():
        if theirs != _content(file):
            fault = "cannot read it" if theirs is None else "has another file there"
            raise SteadfaceError(f"{file}: a worker {fault}; put the pictures on a shared disk")


def _content(file: str) -> str | None:
    with suppress(InputError):
        return file_digest(file)
    return None


class _WorkingFolder:
    """Paths count from the command's folder. A process has one, so jobs from others take turns."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tasks, self._now, self._before = 0, Path(), Path()

    @contextmanager
    def entered(self, folder: Path) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._tasks or self._now == folder)
            if not self._tasks:
                if not folder.is_dir():
                    raise SteadfaceError(f"{folder}: every worker must see it, on a shared disk")
                self._before, self._now = Path.cwd(), folder
                os.chdir(folder)
            self._tasks += 1
        try:
            yield
        finally:
            with self._changed:
                self._tasks -= 1
                if not self._tasks:
                    os.chdir(self._before)
                    self._changed.notify_all()


_FOLDER = _WorkingFolder()
