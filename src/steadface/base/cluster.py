"""Whether pictures are worked on here, or by the workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any, TypeVar

from steadface.base.errors import InputError, import_extra

Item = TypeVar("Item")
Value = TypeVar("Value")

PART = 32  # Pictures a task: about half a second, beside Dask's millisecond.

_CLIENT: ContextVar[Any] = ContextVar("steadface_client", default=None)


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
    """Inside the block, :func:`spread` sends its work to this scheduler, if there is one."""
    if address is None:
        yield
        return
    check_scheduler(address)
    from steadface.base.workers import connect

    with connect(address) as client:
        token = _CLIENT.set(client)
        try:
            yield
        finally:
            _CLIENT.reset(token)


def spread(
    work: Callable[[Sequence[Item]], Iterable[Value]], items: Sequence[Item], part: int = PART
) -> Iterator[Value]:
    """Yield from ``work(items)``. It gives a value an item, so a cluster may do it in parts."""
    if (client := _CLIENT.get()) is None:
        return iter(work(items))
    from steadface.base.workers import map_parts

    return map_parts(client, work, items, part)
