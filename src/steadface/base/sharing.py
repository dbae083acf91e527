"""Results as they are saved. People share them, so they name no folder of this machine."""

import os
import re
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any, TypeVar

import msgspec

Result = TypeVar("Result", bound=msgspec.Struct)

# A path that starts at a root, alone or as a part of a MODEL.
_ABSOLUTE = re.compile(
    r"(?:^|(?<=\+)|(?<=^hf:)|(?<=^python:))(?:[A-Za-z]:)?[/\\](?:[^+]|\+(?![/\\]))+"
)


def shareable(result: Result) -> Result:
    """``result`` with each absolute path cut to its last parts, enough to tell it from others."""
    paths: set[str] = set()
    _with_texts(result, lambda text: paths.update(_ABSOLUTE.findall(text)))
    tails = {path: _tail(path, paths) for path in paths}
    return _with_texts(result, lambda text: _ABSOLUTE.sub(lambda found: tails[found[0]], text))


def relative_name(path: object, folder: Path) -> str:
    """A picture's name in a saved table: as it was given, or else counted from ``folder``."""
    if not isinstance(path, Path) or not path.is_absolute():
        return str(path)
    inside = (top for top in (folder, folder.resolve()) if path.is_relative_to(top))
    return path.relative_to(next(inside, path.parent.parent)).as_posix()


def _tail(path: str, paths: set[str]) -> str:
    parts, others = PurePath(path).parts, {PurePath(other).parts for other in paths}
    length = 1
    while any(other != parts and other[-length:] == parts[-length:] for other in others):
        length += 1
    return "/".join(parts[1:][-length:])


def _with_texts(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, str | os.PathLike):
        return change(os.fspath(value)) or os.fspath(value)
    if isinstance(value, msgspec.Struct):
        fields = msgspec.structs.asdict(value).items()
        return type(value)(**{name: _with_texts(item, change) for name, item in fields})
    if isinstance(value, dict):
        return {_with_texts(key, change): _with_texts(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_with_texts(item, change) for item in value)
    return value
