"""Vectors that `embed` stored, as a source to learn from. The book needs their model."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from steadface.base.errors import InputError
from steadface.datasets.dataset import Dataset
from steadface.datasets.sources import Columns, Source, open_dataset
from steadface.datasets.tables.vectors import holds_vectors
from steadface.representations import zoo
from steadface.representations.base import Representation
from steadface.samples.crops import CropLike


def open_stored(source: Source, columns: Columns) -> Dataset | None:
    """Open a source if it holds vectors."""
    if isinstance(source, str | os.PathLike) and holds_vectors(Path(source)):
        source = open_dataset(source, columns)
    if not isinstance(source, Dataset) or source.vectors is None:
        return None
    if not {"model", "align"} <= source.made_by.keys():
        raise InputError(
            f"{source.source}: holds vectors that `embed` did not write, so no book could tell "
            "their model; learn from the pictures"
        )
    return source


def load_maker(
    stored: Sequence[Dataset], features: zoo.ModelLike | None, crop: CropLike | None, **flags: Any
) -> Representation:
    """Load the model that made all these vectors. Only a built-in one needs no naming."""
    source, made_by = stored[0].source, stored[0].made_by
    if features is None and not re.fullmatch(r"[\w+-]+", str(made_by["model"])):
        raise InputError(
            f"{source}: its vectors come from {made_by['model']}; name that model with --features"
        )
    features = made_by["model"] if features is None else features
    crop = made_by.get("crop") if crop is None else crop
    model = zoo.load(features, crop, layer=made_by.get("layer"), **flags)
    for data in stored:
        if not _has_made(model, data):
            raise InputError(
                f"{data.source}: its vectors come from {data.made_by['model']}, not from "
                f"{features} as it is now; give the model and the input flags that `embed` had"
            )
    return model


def stored_rows(data: Dataset, rows: Sequence[int], model: Representation) -> Iterator[np.ndarray]:
    if not _has_made(model, data):  # Only the search for people asks for another model's.
        raise InputError(
            f"{data.source}: finding people without labels takes pictures, or else vectors of "
            "multiscale-v2 or -v3, and the default method"
        )
    return (data.vectors[row] for row in rows)


def _has_made(model: Representation, data: Dataset) -> bool:
    recorded = data.made_by.get("fingerprint") or data.made_by.get("source_checksum")
    return recorded == model._fingerprint_on_card()
