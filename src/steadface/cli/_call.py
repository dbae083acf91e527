"""Each command is a function of the same name, with its flags as keywords."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any, TypeVar

Result = TypeVar("Result")


def call(function: Callable[..., Result], typed: Mapping[str, Any], **parsed: Any) -> Result:
    """Pass on a command's own arguments. One that was left out keeps the function's default."""
    given = {**typed, **parsed, "progress": True}
    names = signature(function).parameters
    return function(**{name: given[name] for name in names if given.get(name) is not None})
