"""Whether pictures are worked on here, or by the workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from steadface.base.errors import InputError, import_extra

Item = TypeVar("Item")
Value = TypeVar("Value")

_CLIENT: ContextVar[Any] = ContextVar("steadface_client", default=None)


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
    work: Callable[[Sequence[Item]], Iterable[Value]], items: Sequence[Item]
) -> Iterator[Value]:
    """Yield from ``work(items)``. It gives a value an item, so a cluster may do it in parts."""
    if (client := _CLIENT.get()) is None:
        return iter(work(items))
    from steadface.base.workers import map_parts

    return map_parts(client, work, items)
