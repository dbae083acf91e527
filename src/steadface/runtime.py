"""How work is run: on how many cores, on which device, and whether it shows progress.

None of these changes a result, so they live in a context and not in the models.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TypeVar

from threadpoolctl import threadpool_limits

from steadface.errors import InputError, check_choice

Item = TypeVar("Item")
Value = TypeVar("Value")


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    jobs: int = _usable_cores()
    device: str = "cpu"
    progress: bool = False


_SETTINGS: ContextVar[Settings] = ContextVar("steadface_settings")


def current() -> Settings:
    return _SETTINGS.get(Settings())


@contextmanager
def settings(
    *, jobs: int | None = None, device: str | None = None, progress: bool | None = None
) -> Iterator[None]:
    """Set how everything inside the ``with`` block runs. ``None`` keeps a setting as it is.

    Parameters
    ----------
    jobs : the number of cores to use. All of them by default.
    device : ``"cpu"`` (the default) or ``"cuda"``.
    progress : show progress bars and notes on standard error. Off by default.
    """
    outer = current()
    inner = Settings(
        jobs=outer.jobs if jobs is None else jobs,
        device=outer.device if device is None else device,
        progress=outer.progress if progress is None else progress,
    )
    if inner.jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}")
    check_choice("device", inner.device, ("cpu", "cuda"))
    token = _SETTINGS.set(inner)
    try:
        yield
    finally:
        _SETTINGS.reset(token)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS rounds differently with each number of threads, so we split the work ourselves."""
    with threadpool_limits(1, user_api="blas"):
        yield


_IN_WORKER: ContextVar[bool] = ContextVar("steadface_in_worker", default=False)


def parallel_map(function: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """Yield ``function(item)`` in order, on ``jobs`` threads, with BLAS at one thread.

    Only a few items are in flight, so memory does not grow with their number. A call made from
    inside ``function`` runs on that thread.
    """
    if _IN_WORKER.get():
        yield from map(function, items)
        return
    jobs = current().jobs
    quiet = replace(current(), jobs=1, progress=False)

    def enter_worker() -> None:
        _SETTINGS.set(quiet)
        _IN_WORKER.set(True)

    pending: deque[Future[Value]] = deque()
    with single_threaded_blas(), ThreadPoolExecutor(jobs, initializer=enter_worker) as pool:
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 2 * jobs:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
