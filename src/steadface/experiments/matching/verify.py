"""Do two photographs show the same person?"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from steadface.base import runtime
from steadface.base.errors import InputError
from steadface.base.results import Result
from steadface.datasets.dataset import Dataset
from steadface.datasets.faces import aligned
from steadface.datasets.sources import Source, open_pictures
from steadface.experiments.matching.verdicts import (
    Answer,
    ScoreScale,
    check_face,
    face_used,
    pair_thresholds,
    scale_of,
    stated_thresholds,
)
from steadface.representations import zoo
from steadface.representations.base import Representation
from steadface.samples.align import Pick, parse_pick
from steadface.samples.crops import CropLike
from steadface.samples.images import ImageLike, InMemory, as_picture
from steadface.samples.samples import Samples, Skipped, open_samples
from steadface.scores.cohort import LEAST_PEOPLE, MOST_PICTURES, USUAL_SIZE, CohortScores

_ADVICE = (
    f"To settle it, add --cohort with a folder of about {USUAL_SIZE} pictures of other people from "
    "the same source, or measure a threshold on your own photographs with `steadface calibrate`."
)


class FaceUsed(msgspec.Struct, frozen=True):
    photo: str
    faces_found: int | None
    face: int | None  # From the left, starting at 1.


class Verdict(Result, frozen=True, kw_only=True):
    """The result of :func:`steadface.verify`. Its table has one row.

    Attributes
    ----------
    verdict : {"same", "different", "unsure"}
    same : bool
        Whether the verdict is ``"same"``.
    score : float
        Higher means more alike. With a cohort, it is adapted to that.
    threshold, different_below : float
        The verdict is ``"same"`` from the first score, and ``"different"`` below the second.
    far : float or None
        The false-match rate that ``threshold`` was set for, or None if it was given.
    calibrated_on : str or None
        The photographs that set it.
    advice : str or None
        How to settle a verdict of ``"unsure"``.
    cohort_images : int
        How many pictures the score was adapted to.
    photos : list
        For each ``photo``, the number of ``faces_found`` and the ``face`` that was used.
    skipped : list
        The cohort's unusable files, with the reasons.
    card : dict
        How the model was fed.

    Examples
    --------
    >>> import steadface
    >>> a, b = (steadface.Head(number).render().canvas for number in (1, 2))
    >>> result = steadface.verify(a, b, model="hog", align="none", threshold=0.99)
    >>> result.verdict, result.same, result.different_below
    ('different', False, 0.99)
    """

    _headline = ("verdict", "score", "threshold")

    verdict: Answer
    same: bool
    score: float
    threshold: float
    different_below: float
    far: float | None
    calibrated_on: str | None
    advice: str | None
    cohort_images: int
    photos: list[FaceUsed]
    skipped: list[Skipped]
    card: dict[str, Any]


def verify(
    a: ImageLike,
    b: ImageLike,
    *,
    model: zoo.ModelLike = "signatures",
    cohort: Source | None = None,
    far: float | None = None,
    threshold: float | None = None,
    face: Pick | Sequence[Pick] = "largest",
    align: str = "detect",
    crop: CropLike | None = None,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool | None = None,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> Verdict:
    """Say whether the photographs ``a`` and ``b`` show the same person.

    Each camera shifts all scores, so a built-in model's own thresholds leave a range in which the
    verdict is ``"unsure"``. With a ``cohort``, a ``threshold`` or a calibration on your own
    photographs, there is none. The built-in models' error rates are too high for access control.

    Parameters
    ----------
    a, b : path, array, Pillow image or rendering
    model, crop, value_range, bgr
        As in :func:`steadface.load`.
    cohort
        About 30 pictures of other people, from the same source as ``a`` and ``b``, as
        :meth:`steadface.Dataset.open` takes them. They need no names. The score is adapted to them.
    far : float, optional
        The share of impostor pairs to accept, which sets the threshold. By default it is the
        rate on the model's card, or else 0.01.
    threshold : float, optional
        The least score that counts as the same person, in place of ``far``.
    face : "largest", "central", int, or two of those
        Which face to use where a photograph shows several. Numbers count from 1 at the left.
    align : {"detect", "none"}
        ``"none"`` is for pictures that are aligned already.
    jobs, device, progress
        As in :func:`steadface.settings`.

    Returns
    -------
    Verdict

    Raises
    ------
    NoFaceError
        If ``a`` or ``b`` shows no face.

    Examples
    --------
    >>> import steadface
    >>> head = steadface.Head(1)
    >>> front, turned = head.render().canvas, head.render(yaw=15).canvas
    >>> steadface.verify(front, turned, align="none").verdict
    'same'
    """
    with runtime.settings(jobs=jobs, device=device, progress=progress):
        pair = _open_pair((as_picture(a, "a"), as_picture(b, "b")), align, face)
        loaded = zoo.load(model, crop, value_range=value_range, bgr=bgr)
        stated = stated_thresholds(loaded, far, threshold)
        skipped: Sequence[Skipped] = ()
        if cohort is None:
            thresholds = stated or pair_thresholds(loaded, scale_of(loaded, pair), far, False)
            vectors, used = pair.vectors(loaded), 0
            score = float(loaded.paired_similarity(vectors[:1], vectors[1:])[0])
        else:
            others = _open_cohort(cohort, align)
            scale = scale_of(loaded, Samples([*pair, *others.samples]))
            thresholds = stated or pair_thresholds(loaded, scale, far, True)
            (score, used), skipped = _adapted_score(loaded, scale, pair, others), others.skipped
    answer = thresholds.answer(score)
    return Verdict(
        verdict=answer,
        same=answer == "same",
        score=score,
        threshold=thresholds.same,
        different_below=thresholds.different,
        far=thresholds.far,
        calibrated_on=thresholds.calibrated_on,
        advice=_ADVICE if answer == "unsure" else None,
        cohort_images=used,
        photos=[FaceUsed(photo.name, *face_used(photo)) for photo in pair],
        skipped=list(skipped),
        card=loaded.card.summary(),
    )


def _open_pair(
    paths: Sequence[Path | InMemory], align: str, face: Pick | Sequence[Pick]
) -> Samples:
    given = re.split(r"[,\s]+", str(face).strip()) if isinstance(face, str | int) else face
    picks = [parse_pick(pick) for pick in given]
    for pick in picks:
        check_face(align, pick)
    if len(picks) == 1:
        largest = open_samples(paths, align, "largest")
        several = [(face_used(photo)[0] or 0) > 1 for photo in largest.items]
        picks = [picks[0] if choice or not any(several) else "largest" for choice in several]
    if len(picks) != 2:
        raise InputError(f"face takes one choice, or one for each photograph, not {face!r}")
    opened = [open_samples([path], align, pick) for path, pick in zip(paths, picks, strict=True)]
    return Samples([photos.items[0] for photos in opened])


def _open_cohort(source: Source, align: str) -> Dataset:
    """Of more pictures than help, draw some by their content, so that their names do not count."""
    data = open_pictures(source)
    if len(data) > MOST_PICTURES:
        data = aligned(data, "none")
        data = data.select(np.argsort([one.content for one in data.samples])[:MOST_PICTURES])
    return aligned(data, align)


def _adapted_score(
    model: Representation, scale: ScoreScale, pair: Samples, others: Dataset
) -> tuple[float, int]:
    """Return the score, and how many of the cohort's pictures show neither of the two."""
    vectors = np.vstack([pair.vectors(model), others.samples.vectors(model, "Cohort")])
    with runtime.single_threaded_blas():
        scores = model.similarity(vectors, vectors)
    alike = scores >= scale.surely_same
    cohort = CohortScores(scores[2:, 2:], alike[2:, 2:])
    usable = ~(alike[:1, 2:] | alike[1:2, 2:])
    if (people := cohort.people(usable).item()) < LEAST_PEOPLE:
        raise InputError(
            f"{others.source}: a cohort needs at least {LEAST_PEOPLE} other people, and is best "
            f"with {USUAL_SIZE}, but these pictures seem to show {people}"
        )
    centred = cohort.centred(scores[:1, 1:2], scores[:1, 2:], scores[1:2, 2:], usable)
    return scale.strangers + centred.item(), int(usable.sum())
