"""Sparing a command the imports that a library makes and never uses."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


class _StandIn(ModuleType):
    """Imports the real module once anything is asked of it."""

    def __getattr__(self, name: str) -> Any:
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def postponed(*names: str) -> Iterator[None]:
    """Inside the block, an ``import`` of these modules does its work only at their first use.

    The standard ``LazyLoader`` would not do, since a further ``import`` counts as a use.
    """
    stand_ins = [_StandIn(name) for name in names]
    for one in stand_ins:
        sys.modules.setdefault(one.__name__, one)
    try:
        yield
    finally:
        for one in stand_ins:
            one.withdraw()
