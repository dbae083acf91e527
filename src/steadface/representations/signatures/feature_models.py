"""How a book records its feature model, and finds the very same one again."""

import os
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

import numpy as np

from steadface.base.digests import file_digest
from steadface.base.errors import InputError
from steadface.representations.base import Description, Representation

Restore = Callable[[Description], Representation]

TRUST_VARIABLE = "STEADFACE_TRUST"

# Kinds that import code or download weights, and the argument that says which.
_NEED_TRUST = {"python": "target", "hf": "name"}
_FOREIGN = ("onnx", *_NEED_TRUST)
_PROBE_VALUES = 64


def record(model: Representation) -> tuple[Description, str | None, list[float]]:
    """The model's description, its fingerprint and its probe, which hold on any machine."""
    description = model._describe()
    if description["kind"] == "onnx":
        description = description | {"path": str(Path(description["path"]).resolve())}
    return description, _fingerprint(model), _probe(model).tolist()


def reopen(
    description: Description,
    fingerprint: str | None,
    probe: list[float],
    restore: Restore,
    folder: Path,
) -> Representation:
    """The model that :func:`record` recorded. ``folder`` holds the book."""
    kind = name = description["kind"]
    if kind == "joined":  # Its parts would be restored unchecked.
        raise ValueError("joined models in the wrong place")
    if kind in _NEED_TRUST:
        name = f"{kind}:{description[_NEED_TRUST[kind]]}"
        if name not in os.environ.get(TRUST_VARIABLE, "").split(","):
            raise InputError(
                f"its feature model, {name!r}, would load code or weights from elsewhere; "
                f"if you trust that model, set {TRUST_VARIABLE} to its name"
            )
    if kind == "onnx":
        name = str(_find_file(description["path"], folder))
        description = description | {"path": name}
    model = restore(description)
    if _fingerprint(model) != fingerprint or not _agree(_probe(model), np.array(probe)):
        raise InputError(
            f"its feature model, {name!r}, has changed since the book was learned; "
            "put the old one back, or learn the book again"
        )
    return model


def _find_file(recorded: str, folder: Path) -> Path:
    """Beside the book, or else where it was, unless that is on another computer."""
    spelled = PureWindowsPath(recorded)  # It reads both kinds of separator.
    places = [folder / spelled.name] + [Path(recorded)] * (not spelled.drive.startswith("\\\\"))
    for place in places:
        if place.is_file():
            return place
    raise InputError(f"its feature model, {recorded!r}, is missing; put that file beside the book")


def _fingerprint(model: Representation) -> str | None:
    if model._kind == "onnx":
        return file_digest(model._describe()["path"])
    return None if model._kind in _FOREIGN else model._fingerprint()


def _probe(model: Representation) -> np.ndarray:
    """Some of a foreign model's values for one fixed picture: weights can change unseen."""
    if model._kind not in _FOREIGN:
        return np.empty(0)
    picture = (np.arange(250 * 250 * 3) ** 2 // 1009 % 256).astype(np.uint8).reshape(250, 250, 3)
    vector = model.transform([picture])[0]
    return vector[:: -(-len(vector) // _PROBE_VALUES)]


def _agree(found: np.ndarray, expected: np.ndarray) -> bool:
    if found.shape != expected.shape:
        return False
    return bool(np.linalg.norm(found - expected) <= 1e-3 * np.linalg.norm(expected))
