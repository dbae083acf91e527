"""Whether pictures are worked on here, or by the workers of a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any, TypeVar

from steadface.base import runtime
from steadface.base.errors import InputError, import_extra

Item = TypeVar("Item")
Value = TypeVar("Value")

# What must be the same on a worker: how a message calls a difference, and how to find its value.
Alike = Mapping[str, Callable[[], Any]]

PART = 32  # Pictures a task: about half a second, beside Dask's millisecond.

# The scheduler's client, and the device that its workers use.
_CLUSTER: ContextVar[tuple[Any, str] | None] = ContextVar("steadface_cluster", default=None)


class Portable:
    """Travels without its cached properties. A worker makes those that it needs again."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


def check_scheduler(address: str) -> None:
    if not address.strip():
        raise InputError("scheduler: the address is empty")
    import_extra("distributed", "cluster", "a scheduler")


@contextmanager
def using(address: str | None) -> Iterator[None]:
    """Inside the block, :func:`spread` sends its work to this scheduler, if there is one.

    The device of the settings is then the workers'. This machine does its share on the CPU.
    """
    if address is None:
        yield
        return
    check_scheduler(address)
    from steadface.base.workers import connect

    device = runtime.current().device
    with connect(address) as client, runtime.settings(device="cpu"):
        token = _CLUSTER.set((client, device))
        try:
            yield
        finally:
            _CLUSTER.reset(token)


def spread(
    work: Callable[[Sequence[Item]], Iterable[Value]],
    items: Sequence[Item],
    part: int = PART,
    *,
    reads: Callable[[Item], Iterable[object]] = lambda item: (),
    alike: Alike | None = None,
) -> Iterator[Value]:
    """Yield from ``work(items)``. It gives a value an item, so a cluster may do it in parts.

    A worker is refused unless it agrees with this machine on all that must be ``alike``, and on
    the content of the files that an item ``reads``. Of these, only a ``Path`` counts.
    """
    if (cluster := _CLUSTER.get()) is None or not items:
        return iter(work(items))
    from steadface.base.workers import Job, map_parts

    client, device = cluster
    return map_parts(client, Job(work, device, alike or {}), items, part, reads)


def each(function: Callable[[Item], Value], items: Sequence[Item]) -> Iterator[Value]:
    """Yield ``function(item)`` in order, from the cluster or else from this machine's threads."""
    return spread(partial(runtime.parallel_map, function), items)


def stamp(path: str | os.PathLike[str]) -> tuple[int, int, int, bool] | None:
    """Equal on two machines only if both see the very same file, since no copy keeps a ctime."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, os.access(path, os.R_OK)
