"""From a model's name, file or description to a representation."""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from steadface.base.errors import InputError
from steadface.representations.base import Description, Representation
from steadface.representations.card import Card, is_card, read_card, write_card
from steadface.representations.joined import Joined
from steadface.representations.layers import split_layer
from steadface.representations.naming import (
    MODEL_SUFFIXES,
    check_trust,
    opened_from,
    split_parts,
    stored_in,
)
from steadface.samples.crops import CropLike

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
    "multiscale-v2": "descriptors.multiscale:MultiscaleV2",
    "multiscale-v3": "descriptors.multiscale:MultiscaleV3",
    "v1-like": "cortex.v1.model:V1Like",
    "ht": "cortex.ht.model:HT",
    "hmax": "signatures.hmax:HMAX",
    "onnx": "adapters.onnx:OnnxModel",
    "exported": "adapters.exported:ExportedModel",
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
    "multiscale-v2": "Descriptors anchored to dense landmarks, with the pose undone",
    "multiscale-v3": "multiscale-v2, and an HT model's view of the face in the mean shape",
    "signatures": "The default template book, learned from rendered heads",
}
_CONVERSIONS = {
    ".tflite": "convert it with `python -m tf2onnx.convert --tflite FILE --output net.onnx`",
    ".safetensors": "name the folder of a Transformers model as hf:FOLDER",
    **dict.fromkeys(
        (".pt", ".pth", ".ckpt"),
        "load it in PyTorch and save it with torch.onnx.export, or wrap it as python:FILE.py:NAME",
    ),
    **dict.fromkeys(
        (".keras", ".h5"), 'load it in Keras and call model.export("net.onnx", format="onnx")'
    ),
}


def load(
    model: ModelLike | dict[str, Any],
    crop: CropLike | None = None,
    *,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool | None = None,
    layer: int | str | None = None,
) -> Representation:
    """Return the representation that ``model`` names. The other arguments override its card.

    An ONNX network whose range of values nobody states is tried on rendered heads, once, to find
    its range, its order of channels and its crop.

    Parameters
    ----------
    model
        A name from :func:`steadface.models`, names joined by ``+``, an HT spec (``.json``, or a
        dict), a template book (``.book``), an ``.onnx`` file, ``hf:OWNER/NAME``,
        ``python:MODULE:CALLABLE``, a card (``.card.json``) or a representation.
    crop
        ``"whole"``, ``"face"``, ``"arcface"`` or (left, top, right, bottom) on the 250×250 canvas,
        in place of the model's own.
    value_range
        What an ONNX model expects black and white to be, ``"imagenet"`` for that data set's means
        and deviations, or ``"mean-subtracted"`` for 0 to 255 less those means.
    bgr
        Whether an ONNX model expects blue first.
    layer
        One of the model's ``layers``, to read in place of its output. ``MODEL@LAYER`` says the same
        wherever a model is named. The input stays that of the whole model.

    Returns
    -------
    Representation

    Examples
    --------
    >>> import numpy as np, steadface
    >>> steadface.load("ht-l2", layer=1).transform([np.eye(100)]).dtype
    dtype('float32')
    """
    if isinstance(model, dict):
        model = restore({"kind": "ht", "spec": model})
    return load_all([model], Card.of_flags(value_range, bgr, crop, layer))[0]


def load_all(models: Iterable[ModelLike], flags: Card) -> list[Representation]:
    """The models of one run. Each follows its own card, except where ``flags`` say otherwise."""
    loaded = [load_under(model, flags, Card()) for model in models]
    # A network inside a book has no card: it is fed as when the book was learned.
    fed = (one._card_sets_input and one.card.feeds for model in loaded for one in model._inner())
    if flags.feeds and not any(fed):
        raise InputError("--value-range and --bgr are for .onnx networks, and no model is one")
    return loaded


def name_on_card(model: Representation, folder: Path) -> str:
    """The model as a card in ``folder`` names it."""
    if not (text := model.card.model or getattr(model, "path", None)):
        raise InputError(
            f"{type(model).__name__}: a card can name only a model that was loaded from a name "
            "or file"
        )
    return stored_in(folder, text)


def save_card(path: Path, model: Representation, measured: Card, home: Path | None = None) -> Card:
    """Write the card that loads the same model again, with the thresholds that were ``measured``.

    ``home`` is the folder that it will be read from, if ``path`` only stages it.
    """
    name = name_on_card(model, home or path.parent)
    card = measured.over(Card(model=name).over(model.card.without_thresholds()))
    card = Card(fingerprint=model._fingerprint_under(card), probes=model._probes()).over(card)
    write_card(path, card)
    return card


def layers_of(model: ModelLike) -> list[str]:
    """A network has the same layers however it is fed, so its input and output are not sought."""
    text = "" if isinstance(model, Representation) else os.fspath(model).strip()
    is_one_network = text.lower().endswith(".onnx") and len(split_parts(text)) == 1
    return list((_from_text(text) if is_one_network else load(model)).layers)


def fingerprint_of(model: Representation) -> str | None:
    """A digest that changes whenever the model's vectors would, or None if nobody can tell."""
    return model._fingerprint()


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


def load_under(model: ModelLike, flags: Card, card: Card) -> Representation:
    """Load a model as if ``card`` had named it. An empty card names none."""
    if isinstance(model, Representation):
        return model._following(flags)
    text = os.fspath(model).strip()
    parts = split_parts(text)
    if card.model and any(is_card(split_layer(part)[0]) for part in parts):
        raise InputError(f"its model, {text}, is or holds another card; name the model itself")
    if len(parts) > 1:
        feed = replace(flags.over(card), model="", crop=None, layer=None).without_thresholds()
        found: Representation = Joined([load_under(part, feed, Card()) for part in parts])
        return found._following(flags, Card(model=text).over(card))
    text, layer = split_layer(text)
    flags = flags.over(Card(layer=layer))
    path = Path(text).expanduser()
    if is_card(text):
        card = read_card(path)
        if len(split_parts(card.model, path.parent)) == 1:
            named, layer = split_layer(card.model, path.parent)
            card = Card(model=named).over(card).over(Card(layer=layer))
        try:
            check_trust(named := opened_from(path.parent, card.model))
            return load_under(named, flags, card)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    found = _from_text(text)
    if not card.model:
        card = found._card_beside()
    return found._following(flags, Card(model=text).over(card))


def _from_text(text: str) -> Representation:
    if not text:
        raise InputError("a model's name is empty; `steadface models` lists the names")
    name = text.lower()
    if name == "signatures":
        return _import("signatures.default_book:load_default_book")(restore)
    if name in _SUMMARIES:
        return restore({"kind": name})
    scheme, _, target = text.partition(":")
    if scheme.lower() in ("hf", "python"):
        return _import(_CLASSES[scheme.lower()])(target)
    path = _presets().get(name, Path(text).expanduser())
    suffix = path.suffix.lower()
    if suffix in _CONVERSIONS:
        raise InputError(f"{path}: steadface reads networks as ONNX; {_CONVERSIONS[suffix]}")
    if suffix not in MODEL_SUFFIXES:
        close = get_close_matches(name, [*_SUMMARIES, *_presets()], n=1)
        hint = f"did you mean {close[0]}?" if close else "`steadface models` lists the names"
        raise InputError(f"{path}: not a model's name, nor a .json, .book or .onnx file; {hint}")
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if suffix == ".json":
        return _import(_CLASSES["ht"])(_import("cortex.ht.spec:read_spec")(path))
    if suffix == ".book":
        return _import("signatures.book_file:read_book")(path, restore)
    is_exported = _import("adapters.exported:is_exported")(path)
    return _import(_CLASSES["exported" if is_exported else "onnx"])(str(path))


def _presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_PRESETS.glob("*.json"))}


def _import(address: str) -> Any:
    module, name = address.split(":")
    return getattr(import_module(f"steadface.representations.{module}"), name)
