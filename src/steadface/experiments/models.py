"""The models of a run: loading them, recording them, and refusing those that would mislead."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from steadface.base import cluster, devices
from steadface.base.errors import InputError
from steadface.base.progress import note
from steadface.datasets.dataset import Dataset
from steadface.datasets.sources import as_list
from steadface.representations import preprocessing, validation, zoo
from steadface.representations.adapters.onnx import OnnxModel
from steadface.representations.base import Representation
from steadface.representations.card import Card
from steadface.representations.signatures.book import Book
from steadface.samples.crops import CropLike
from steadface.samples.duplicates import SKETCH_BYTES, is_known, sketch
from steadface.samples.samples import Sample, Samples, open_samples
from steadface.samples.surround import cover_of, on_black
from steadface.scores.rates import roc

if TYPE_CHECKING:  # The renderer is slow to import.
    from steadface.stimuli.cast import Cast

Models = zoo.ModelLike | Iterable[zoo.ModelLike] | Mapping[str, zoo.ModelLike]

_POOR = 0.15  # An equal error rate on rendered sittings that no face network has.


def name_models(models: Models) -> dict[str, zoo.ModelLike]:
    """Each model under its name as typed. A representation goes by its class."""
    if isinstance(models, Mapping):
        return dict(models)
    named: dict[str, zoo.ModelLike] = {}
    for number, model in enumerate(as_list(models), 1):
        if isinstance(model, Representation):
            name = type(model).__name__
            named[f"{name} {number}" if name in named else name] = model
        else:
            named[os.fspath(model)] = model
    return named


def load_models(
    models: Iterable[zoo.ModelLike], crop: CropLike | None = None, **input_flags: Any
) -> list[Representation]:
    """As ``zoo.load`` for each. One flag may not blind some networks of several."""
    flags = Card.of_flags(crop=crop, **input_flags)
    loaded = zoo.load_all(models, flags)
    networks = [one for model in loaded for one in model._inner() if isinstance(one, OnnxModel)]
    if flags.states_range and len(networks) > 1:
        for network in networks:
            preprocessing.check_stated(network)
    return loaded


def check_device(models: Iterable[Representation]) -> None:
    """Refuse a missing GPU before the long work, if a model would use it through PyTorch."""
    if any(one._needs_torch_for_gpu for model in models for one in model._inner()):
        devices.torch_device()


def cards_of(models: Mapping[str, Representation]) -> dict[str, dict[str, Any]]:
    """How each was fed, for a result to record. A network inside a model has its own entry."""
    inner = {
        one.card.model: one
        for model in models.values()
        for one in model._inner()
        if one is not model and one.card.feeds
    }
    return {name: model.card.summary() for name, model in (inner | dict(models)).items()}


def check_discriminates(model: Representation, threshold: float | None = None) -> None:
    """Refuse somebody else's model that cannot tell rendered strangers apart."""
    for network in model._inner():
        if isinstance(network, OnnxModel) and not network.card.is_guessed("value_range"):
            preprocessing.check_stated(network)
    if model._uses_trained_network and threshold is not None:
        scores = validation.on_heads().scores(model)
        accepted = np.mean(scores.impostor >= threshold)
        if accepted > 0.5 and roc(scores.genuine, scores.impostor).equal_error_rate() > _POOR:
            raise InputError(
                f"{model.card.model or 'this model'}: cannot tell strangers apart: at a threshold "
                f"of {threshold:.3f} it accepts {accepted:.0%} of rendered ones; check its input, "
                "or measure a threshold with `steadface calibrate`"
            )


def sketches_of(samples: Iterable[Sample]) -> np.ndarray:
    """Sketch each picture, and its canvas with either surround: any may come back as a file."""

    def forms(sample: Sample) -> list[np.ndarray]:
        canvas = sample.canvas()
        return [sketch(one) for one in (sample.pixels(), canvas, on_black(canvas))]

    found = [sample for sample in samples if not sample.missed]
    return np.array(list(cluster.each(forms, found)), np.uint8).reshape(-1, 3, SKETCH_BYTES)


def count_seen(model: Representation, samples: Samples) -> int:
    """Count the pictures that the model's books learned from."""
    if not (seen := b"".join(book.seen for book in _books(model))):
        return 0
    known = np.frombuffer(seen, np.uint8).reshape(-1, SKETCH_BYTES)
    sketches = sketches_of(samples).reshape(-1, SKETCH_BYTES)
    return int(is_known(sketches, known).reshape(-1, 3).any(axis=1).sum())


def check_unseen(model: Representation, samples: Samples) -> None:
    """Refuse a book on pictures that it learned from, which it tells apart far too well."""
    _refuse_seen(model, count_seen(model, samples), len(samples))


def check_unseen_vectors(model: Representation, data: Dataset) -> None:
    """The same for vectors, by what `embed` recorded of their pictures, or else by the pictures."""
    if not any(book.seen for book in _books(model)):
        return
    if "learned_from" in data.made_by:
        _refuse_seen(model, data.made_by["learned_from"], len(data))
    elif data.pictures:
        check_unseen(model, open_samples(data.pictures, "none", strict=False))
    else:
        note(
            f"{data.source}: its pictures are not at hand, so whether "
            f"{model.card.model or 'this book'} learned from them cannot be checked"
        )


def _refuse_seen(model: Representation, seen: int, pictures: int) -> None:
    if seen:
        raise InputError(
            f"{model.card.model or 'this book'}: learned from {seen:,} of these {pictures:,} "
            "pictures, which would flatter it; test it on other people, or use benchmark --learn"
        )


def sees_filled_surround(model: Representation, samples: Samples) -> bool:
    """Whether its vectors of these pictures owe anything to a fill, which a service would lack."""
    if model._uses_trained_network:
        return False
    return any(cover_of(one.canvas()) for one in samples if not one.missed)


def check_unseen_meshes(models: Iterable[Representation], cast: "Cast") -> None:
    tested = set(cast.digests)
    for model in models:
        if known := tested.intersection(_recorded(model, "meshes")):
            raise InputError(
                f"{model.card.model or 'this book'}: learned from {len(known):,} of these meshes, "
                "which would flatter it; test it on others"
            )


def learned_from_heads(model: Representation) -> bool:
    return any(name.lower() == "heads" for name in _recorded(model, "sources"))


def _recorded(model: Representation, setting: str) -> list[str]:
    """All that the model's books list under one setting of their provenance."""
    records = (book.provenance.settings for book in _books(model) if book.provenance)
    return [one for made in records for one in made.get(setting, ())]


def _books(model: Representation) -> list[Book]:
    parts = (getattr(one, "book_", one) for one in model._inner())
    return [part for part in parts if isinstance(part, Book)]
