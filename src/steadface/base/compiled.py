"""Numba's ``njit``, with kept code that never outlives its source.

Numba watches only the file of the function that it compiles, although kernels, helpers and
constants from other files go into the same machine code, and an upgrade leaves that code behind.
"""

import functools
import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba

from steadface.base.errors import SteadfaceError

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (steadface\S*) import (\([^)]*|.*)", re.MULTILINE)


def njit(**options: Any) -> Callable[[Any], Any]:
    """As ``numba.njit(**options)``."""

    def decorate(function: Any) -> Any:
        # Numba names its files after the function, so other sources get other files.
        function.__qualname__ += f"_{_sources_digest(function.__module__)}"
        try:
            return numba.njit(**options)(function)  # noqa: TID251
        except RuntimeError as error:
            if "no locator available" not in str(error):  # Numba has no class for it.
                raise
            raise SteadfaceError(
                "no folder for compiled code is writable; name one in NUMBA_CACHE_DIR"
            ) from error

    return decorate


@functools.cache
def _sources_digest(module: str) -> str:
    """Of a module's source, and that of all our modules that it imports, directly or not."""
    modules = [module]
    for name in modules:
        modules += sorted(set(_imports(name)) - set(modules))
    return hashlib.sha256("".join(map(_source, modules)).encode()).hexdigest()[:12]


def _imports(module: str) -> Iterator[str]:
    for home, names in _IMPORT.findall(_source(module)):
        yield home
        yield from (f"{home}.{name}" for name in re.findall(r"\w+", names))


@functools.cache
def _source(module: str) -> str:
    """Empty for a package, since ours hold no code, and for a name that is no module."""
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_text("utf-8") if path.is_file() else ""
