"""From a model's name, file or description to a representation."""

import os
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any

from steadface.base.errors import InputError
from steadface.representations.base import Description, Representation
from steadface.representations.joined import Joined
from steadface.samples.crops import CropLike, parse_crop

ModelLike = str | os.PathLike[str] | Representation

_PRESETS = Path(__file__).parent / "presets"

# Imported on use: a command should not wait for the libraries of models that it does not run.
_CLASSES = {
    "pixels": "descriptors.pixels:Pixels",
    "hog": "descriptors.hog:HOG",
    "lbp": "descriptors.lbp:LBP",
    "lpq": "descriptors.lpq:LPQ",
    "ltp": "descriptors.ltp:LTP",
    "multiscale": "descriptors.multiscale:Multiscale",
    "v1-like": "cortex.v1.model:V1Like",
    "ht": "cortex.ht.model:HT",
    "hmax": "signatures.hmax:HMAX",
    "onnx": "adapters.onnx:OnnxModel",
    "hf": "adapters.huggingface:HuggingFaceModel",
    "python": "adapters.python:PythonModel",
}
_SUMMARIES = {
    "pixels": "Grey pixels: the baseline",
    "hog": "Histograms of oriented gradients",
    "lbp": "Local binary patterns",
    "lpq": "Local phase quantisation",
    "ltp": "Local ternary patterns",
    "v1-like": "Normalised, pooled Gabor responses (Pinto & Cox)",
    "hmax": "Gabors, then natural patches, each max-pooled",
    "multiscale": "Descriptors at several scales, at fixed places on the face",
    "signatures": "The default template book, learned from rendered heads",
}


def load(
    model: ModelLike,
    crop: CropLike | None = None,
    *,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool = False,
) -> Representation:
    """Return the representation that ``model`` names.

    Parameters
    ----------
    model : a name from :func:`steadface.models`, names joined by ``+``, an HT spec (``.json``), a
        template book (``.book``), an ``.onnx`` file, ``hf:OWNER/NAME``, ``python:MODULE:CALLABLE``
        or a representation.
    crop : ``"whole"``, ``"face"``, ``"arcface"`` or (left, top, right, bottom) on the 250×250
        canvas, in place of the model's own.
    value_range : what an ONNX model expects black and white to be, (-1, 1) by default, or
        ``"imagenet"`` for that data set's means and deviations.
    bgr : whether an ONNX model expects blue first.
    """
    if not isinstance(model, Representation):
        model = _from_text(os.fspath(model).strip(), _OnnxOptions(value_range, bgr))
    return model if crop is None else model._with_crop(parse_crop(crop))


def restore(description: Description) -> Representation:
    """Rebuild a model from its ``_describe()``."""
    arguments = dict(description)
    kind = arguments.pop("kind", None)
    if kind == "joined":
        return Joined([restore(part) for part in arguments["parts"]])
    if kind not in _CLASSES:
        raise InputError(f"unknown kind of model {kind!r}")
    return _import(_CLASSES[kind])(**arguments)


def summaries() -> dict[str, str]:
    """One line on each named model."""
    read_spec = _import("cortex.ht.spec:read_spec")
    return _SUMMARIES | {name: read_spec(path).about for name, path in _presets().items()}


@dataclass(frozen=True)
class _OnnxOptions:
    value_range: str | tuple[float, float] | None
    bgr: bool


def _from_text(text: str, onnx: _OnnxOptions) -> Representation:
    if not text:
        raise InputError("a model's name is empty; `steadface models` lists the names")
    if "+" in text and not Path(text).is_file():
        return Joined([_from_text(part.strip(), onnx) for part in text.split("+")])
    name = text.lower()
    if name == "signatures":
        return _import("signatures.default_book:load_default_book")(restore)
    if name in _SUMMARIES:
        return restore({"kind": name})
    if name in _presets():
        return _from_file(_presets()[name], onnx)
    scheme, _, target = text.partition(":")
    if scheme.lower() in ("hf", "python"):
        return _import(_CLASSES[scheme.lower()])(target)
    return _from_file(Path(text).expanduser(), onnx)


def _from_file(path: Path, onnx: _OnnxOptions) -> Representation:
    suffix = path.suffix.lower()
    if suffix not in (".json", ".book", ".onnx"):
        close = get_close_matches(str(path).lower(), [*_SUMMARIES, *_presets()], n=1)
        hint = f"did you mean {close[0]}?" if close else "`steadface models` lists the names"
        raise InputError(f"{path}: not a model's name, nor a .json, .book or .onnx file; {hint}")
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if suffix == ".json":
        return _import(_CLASSES["ht"])(_import("cortex.ht.spec:read_spec")(path))
    if suffix == ".book":
        return _import("signatures.book_file:read_book")(path, restore)
    return _import(_CLASSES["onnx"])(str(path), value_range=onnx.value_range, bgr=onnx.bgr)


def _presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_PRESETS.glob("*.json"))}


def _import(address: str) -> Any:
    module, name = address.split(":")
    return getattr(import_module(f"steadface.representations.{module}"), name)
