"""Naming a model's inner layers."""

import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from steadface.base.errors import InputError

_AT_LAYER = re.compile(r"(.+?\.(?:onnx|json|book)|[\w-]+|hf:.+?)@(.+)", re.IGNORECASE)
_MOST_LISTED = 8


def split_layer(text: str, folder: Path = Path()) -> tuple[str, str | None]:
    """The two parts of ``MODEL@LAYER``, unless the ``@`` is part of a file's name."""
    found = _AT_LAYER.fullmatch(text)
    if not found or os.path.exists(folder / os.path.expanduser(text.removeprefix("hf:"))):  # noqa: PTH110, PTH111
        return text, None
    return found[1], found[2]


def check_layer(name: str, layers: Sequence[str]) -> None:
    if not layers:
        raise InputError("this model has no inner layers to read")
    if name in layers:
        return
    if list(layers) == list(map(str, range(len(layers)))):
        known = f"layers 0 to {len(layers) - 1}"
    elif len(layers) <= _MOST_LISTED:
        known = "the layers " + ", ".join(layers)
    else:
        close = get_close_matches(name, layers, n=1) or layers
        known = f"{len(layers)} layers, such as {close[0]}; `steadface layers` lists them"
    raise InputError(f"layer {name}: this model has {known}")


def without_unused_layer(description: dict[str, Any]) -> dict[str, Any]:
    """Stored books and thresholds know a whole model by a description that names no layer."""
    return {key: one for key, one in description.items() if key != "layer" or one is not None}
