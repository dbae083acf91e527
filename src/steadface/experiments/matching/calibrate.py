"""``calibrate``: a model's card, with its input and its thresholds."""

import os
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from steadface.base import runtime
from steadface.base.errors import InputError, check_choice
from steadface.base.progress import note
from steadface.base.results import Result
from steadface.base.storage import PathLike, make_folder
from steadface.datasets.copies import distinct
from steadface.datasets.dataset import Dataset
from steadface.datasets.faces import aligned
from steadface.datasets.sources import Columns, Source, open_people
from steadface.experiments.models import check_discriminates, check_unseen, sees_filled_surround
from steadface.representations import preprocessing, zoo
from steadface.representations.adapters.onnx import OnnxModel
from steadface.representations.base import Representation
from steadface.representations.card import SUFFIX, Card, is_card, read_card
from steadface.representations.naming import opened_from
from steadface.representations.validation import PARTS, ValidationSet
from steadface.samples.crops import CropLike
from steadface.samples.samples import Samples, Skipped
from steadface.scores import calibration as calibrations
from steadface.scores.rates import roc
from steadface.scores.table import Scores

MOST_PICTURES = 3000  # Their pairs support a rate of one in 400,000.
LEAST_PEOPLE = 10

_PICTURES_A_PERSON = 10  # Or a few people with many pictures would decide the thresholds.
_TRIAL_PEOPLE, _TRIAL_PICTURES = 30 * PARTS, 3
_BLIND = 0.45  # An equal error rate.


class Calibrated(Result, frozen=True, kw_only=True):
    """What :func:`steadface.calibrate` returns. Its table is one row.

    Attributes
    ----------
    path : str
        The card that was written.
    value_range, bgr, crop, about, threshold, fmr, calibration
        As on that :class:`steadface.Card`.
    people, images : int
        How many the thresholds were measured on.
    eer : float or None
        The equal error rate among them.
    skipped : list
        The ``path`` and ``reason`` of each picture that was left out.

    Examples
    --------
    >>> import steadface, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result = steadface.calibrate("hog", out=f"{folder}/hog.card.json", crop="whole")
    >>> result.crop, result.people
    ((0.0, 0.0, 250.0, 250.0), 0)
    """

    _headline = ("path", "people", "eer")

    path: str
    value_range: str | tuple[float, float] | None
    bgr: bool | None
    crop: str | tuple[float, float, float, float] | None
    about: str | None
    threshold: float | None = None
    fmr: float | None = None
    people: int = 0
    images: int = 0
    eer: float | None = None
    calibration: calibrations.Calibration | None = None
    skipped: list[Skipped] = []


def calibrate(
    model: zoo.ModelLike,
    people: Source | None = None,
    *,
    out: PathLike,
    columns: Columns = None,
    align: str = "detect",
    face: str | int | None = None,
    strict: bool = False,
    crop: CropLike | None = None,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> Calibrated:
    """Write a card that says how to feed ``model`` and, given ``people``, what its scores mean.

    Parameters
    ----------
    model
        Anything that :func:`steadface.load` takes.
    people, columns
        Pictures of ten or more people, as :meth:`steadface.Dataset.open` takes them. An ONNX
        network's input is settled on these, and without them on rendered heads.
    out
        The card to write, whose name ends in ``.card.json``. It keeps its own ``threshold`` and
        ``about``.
    align
        ``"detect"``, or ``"none"`` to take pictures as they are.
    face
        ``"largest"``, ``"central"`` or a number from 1 at the left. By default the data set's.
    strict
        Raise at the first unusable picture, in place of skipping it.
    crop, value_range, bgr
        What is known already, as in :func:`steadface.load`.
    seed
        Draws the pictures to use, where there are more than enough.
    jobs, device, progress
        As in :func:`steadface.settings`.

    Returns
    -------
    Calibrated
        The card's ``path`` and content, and the pictures that it was measured on.

    Examples
    --------
    Twelve people, each a pattern under three noises:

    >>> import numpy as np, steadface, tempfile
    >>> rng = np.random.default_rng(0)
    >>> pictures = 0.7 * rng.random((12, 1, 40, 40)) + 0.3 * rng.random((12, 3, 40, 40))
    >>> people = {f"person {number}": list(album) for number, album in enumerate(pictures)}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     card = f"{folder}/pixels.card.json"
    ...     result = steadface.calibrate("pixels", people, out=card, align="none")
    >>> result.images, result.eer
    (36, 0.0)
    """
    check_choice("align", align, ("detect", "none"))
    flags, path = Card.of_flags(value_range, bgr, crop), Path(out)
    if not is_card(path) or path.is_dir():
        raise InputError(f"{path}: expected a file whose name ends in {SUFFIX}")
    make_folder(path.parent)
    with runtime.settings(jobs=jobs, device=device, progress=progress):
        data = None if people is None else open_people(people, columns)
        data = None if data is None else _open(data, align, face, strict, seed)
        loaded = _load_for(path, model, flags, calibrated=data is not None)
        thresholds, measured = loaded.card.only_thresholds(), dict[str, Any]()
        if data is None:
            check_discriminates(loaded)
        else:
            photos = data.samples
            # A threshold holds for one input, so with it the input stays.
            if isinstance(loaded, OnnxModel) and thresholds.threshold is None:
                loaded = _searched(loaded, photos)
            found, eer = _measure(loaded, photos, Path(data.source))
            thresholds = found.over(thresholds)
            measured = {"people": len({one.person for one in photos}), "images": len(photos)}
            measured |= {"eer": eer, "skipped": data.skipped}
        card = zoo.save_card(path, loaded, thresholds)
    names = "value_range", "bgr", "crop", "about", "threshold", "fmr", "calibration"
    on_card = {name: getattr(card, name) for name in names}
    return Calibrated(path=os.fspath(out), **on_card, **measured)


def _load_for(path: Path, model: zoo.ModelLike, flags: Card, calibrated: bool) -> Representation:
    """Load the model, with any threshold or remark from its card at ``path``."""
    (loaded,) = zoo.load_all([model], flags)
    named = zoo.name_on_card(loaded, path.parent)
    if not path.exists() or not path.stat().st_size:
        return loaded
    old = read_card(path)
    if opened_from(path.parent, old.model) != opened_from(path.parent, named):
        raise InputError(f"{path}: is the card of {old.model}; move it, or write somewhere else")
    if not calibrated and old.has_thresholds:
        raise InputError(f"{path}: holds thresholds that would be lost; name a folder of people")
    loses_threshold = old.threshold not in (None, loaded.card.threshold)
    loses_remark = old.without_guesses().about not in (None, loaded.card.about)
    if not (loses_threshold or loses_remark):
        return loaded
    is_named_alone = not isinstance(model, Representation) and not is_card(model)
    if is_named_alone:
        return zoo.load_under(model, flags, old)
    if isinstance(model, Representation) or Path(model).resolve() != path.resolve():
        raise InputError(
            f"{path}: holds a threshold or remark that would be lost; name it as the model, or "
            "write somewhere else"
        )
    return loaded


def _open(data: Dataset, align: str, face: str | int | None, strict: bool, seed: int) -> Dataset:
    rng, (data, _) = np.random.default_rng(seed), distinct(data, strict)
    albums = list(data.by_person().values())
    albums = [albums[at] for at in rng.permutation(len(albums))]
    rows = [
        album[at]
        for album in albums
        for at in sorted(rng.permutation(len(album))[:_PICTURES_A_PERSON])
    ]
    data = data.select(rows[:MOST_PICTURES])
    data = aligned(data, align, face, strict=strict, keep_missed=not strict)
    missed = [Skipped(one.name, "no face found") for one in data.samples if one.missed]
    data = replace(data.select(~data.samples.missed), skipped=[*data.skipped, *missed])
    photos = data.samples
    count = len({one.person for one in photos})
    if count < LEAST_PEOPLE or count == len(photos):
        raise InputError(
            f"{data.source}: holds {len(photos)} usable pictures of {count} people; calibrating "
            f"takes at least {LEAST_PEOPLE} people, and two pictures of some of them"
        )
    return data


def _searched(network: OnnxModel, photos: Samples) -> OnnxModel:
    albums = [list(album) for _, album in groupby(photos, lambda one: one.person)]
    albums = [album[:_TRIAL_PICTURES] for album in albums if len(album) > 1][:_TRIAL_PEOPLE]
    if len(albums) < 3 * PARTS or photos.alignment() != "detect":
        return network

    def part(number: int) -> tuple[list[np.ndarray], list[str]]:
        shown = [one for album in albums[number::PARTS] for one in album]
        return [one.canvas() for one in shown], [str(one.person) for one in shown]

    return preprocessing.search_again(
        network, ValidationSet(part), f"photographs of {len(albums)} people"
    )


def _measure(model: Representation, photos: Samples, folder: Path) -> tuple[Card, float]:
    """The calibration and any correction of the card's ``fmr``, and the equal error rate."""
    check_unseen(model, photos)
    vectors, people = photos.vectors(model), [one.person for one in photos]
    with runtime.single_threaded_blas():
        scores = Scores.among(model.similarity(vectors, vectors), people)
    source = f"{len(set(people)):,} people in {folder.resolve().name}"
    filled = sees_filled_surround(model, photos)
    calibration = calibrations.calibrate(scores, source, photos.alignment(model.size), filled)
    if calibration is None:
        raise InputError(f"{folder}: has too few pairs of pictures to calibrate on")
    if (eer := roc(scores.genuine, scores.impostor).equal_error_rate()) > _BLIND:
        raise InputError(
            f"{model.card.model}: cannot tell the people of {folder} apart: its equal error rate "
            f"is {eer:.0%}"
        )
    if eer > _BLIND / 2:
        check_discriminates(model)
    own, fmr = model.card, None
    if own.threshold is not None:
        fmr = max(own.fmr or 0, float(np.mean(scores.impostor >= own.threshold))) or None
        if own.fmr and fmr != own.fmr:
            note(
                f"{own.model}: here its threshold of {own.threshold:g} has a false-match rate of "
                f"{fmr:.2g}, so its card no longer says {own.fmr:g}"
            )
    return Card(calibration=calibration, fmr=fmr), eer
