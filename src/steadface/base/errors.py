"""The error classes. The command prints any of them as one line and exits with status 2."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


class SteadfaceError(Exception):
    """A problem that the user can mend. The message is one line and says how."""


class InputError(SteadfaceError, ValueError):
    """A file or argument that cannot be used. The message names it and the cause."""


class NoFaceError(InputError):
    """A picture in which no face was found."""


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a ``value`` of the argument ``name`` that is not among ``choices``."""
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(str, allowed))}, not {value!r}")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise SteadfaceError(
            f"{purpose} needs {module}: in steadface's source folder, run pip install '.[{extra}]'"
        ) from error
