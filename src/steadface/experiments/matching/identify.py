"""Who, among the people of a gallery, is in a photograph?"""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from steadface.base import runtime
from steadface.base.errors import InputError
from steadface.base.results import Result
from steadface.datasets.copies import distinct
from steadface.datasets.faces import aligned
from steadface.datasets.sources import Columns, Source, open_people, open_pictures
from steadface.experiments.matching.verdicts import (
    DEFAULT_FAR,
    Answer,
    check_face,
    face_used,
    scale_of,
    search_thresholds,
    stated_thresholds,
)
from steadface.representations import zoo
from steadface.representations.base import Representation
from steadface.samples.align import Pick
from steadface.samples.crops import CropLike
from steadface.samples.samples import Samples, Skipped
from steadface.scores.cohort import LEAST_PEOPLE, MOST_PICTURES, CohortScores
from steadface.scores.vectors import score_against

_BLOCK = 512  # Photographs that are compared at a time.
_ADVICE = (
    f"To settle it, add people from the same source until the gallery has {LEAST_PEOPLE + 1} or "
    "more, or measure a threshold on your own photographs with `steadface calibrate`."
)


class Match(msgspec.Struct, frozen=True):
    person: str
    score: float
    photo: str  # The person's most similar photograph in the gallery.


class Search(msgspec.Struct, frozen=True):
    photo: str
    person: str | None
    verdict: Answer
    score: float
    faces_found: int | None
    face: int | None
    matches: list[Match]


class Identifications(Result, frozen=True, kw_only=True):
    """The result of :func:`steadface.identify`. Its table has a row for each photograph.

    Attributes
    ----------
    results : list
        For each ``photo``: the best ``matches``, the best one's ``score`` and ``verdict``, and its
        ``person`` if that is ``"same"``, or else None. Also ``faces_found`` and the ``face`` used.
    threshold, different_below : float
        The verdict is ``"same"`` from the first score, and ``"different"`` below the second.
    far : float or None
        The chance that a stranger is given a name, or None if the threshold was given.
    calibrated_on : str or None
        The photographs that set the threshold.
    adapted : bool
        Whether the scores are adapted to the gallery.
    advice : str or None
        How to settle the verdicts that are ``"unsure"``, if any is.
    gallery_people, gallery_images : int
    skipped : list
        The unusable files, with the reasons.
    card : dict
        How the model was fed.

    Examples
    --------
    >>> import steadface
    >>> faces = [steadface.Head(number).render().canvas for number in range(2)]
    >>> gallery = steadface.Dataset(faces, people=["ann", "bo"])
    >>> found = steadface.identify(faces, gallery, model="hog", align="none", threshold=0.99)
    >>> found.to_frame()["person"].tolist()
    ['ann', 'bo']
    """

    _headline = ("gallery_people", "threshold")
    _rows = "results"

    results: list[Search]
    threshold: float
    different_below: float
    far: float | None
    calibrated_on: str | None
    adapted: bool
    advice: str | None
    gallery_people: int
    gallery_images: int
    skipped: list[Skipped]
    card: dict[str, Any]


def identify(
    photos: Source,
    gallery: Source,
    *,
    columns: Columns = None,
    model: zoo.ModelLike = "signatures",
    far: float | None = None,
    threshold: float | None = None,
    top: int = 3,
    face: Pick | None = None,
    align: str = "detect",
    strict: bool = False,
    crop: CropLike | None = None,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool | None = None,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> Identifications:
    """Name the person in each of ``photos``, or answer nobody.

    A person's score is that of their most similar photograph. Under a built-in model's own
    thresholds, scores are adapted to the gallery's other people. A gallery of fewer than four is
    too small for that, and a verdict may then be ``"unsure"``. The built-in models' error rates are
    too high for access control.

    Parameters
    ----------
    photos
        The photographs to name, as :meth:`steadface.Dataset.open` takes them.
    gallery, columns
        Pictures of the known people, from such a source. Copies count once.
    model, crop, value_range, bgr
        As in :func:`steadface.load`.
    far : float, optional
        The chance that a stranger is given a name: by default that of a card from ``evaluate`` with
        a ``gallery``, or else 0.01. The threshold rises with the size of the gallery.
    threshold : float, optional
        The least score that counts as a match, in place of ``far``. Scores are then not adapted.
    top : int
        How many of the best matches to list.
    face : "largest", "central" or int, optional
        Which face of ``photos`` to use. Numbers count from 1 at the left.
    align : {"detect", "none"}
        ``"none"`` is for pictures that are aligned already.
    strict : bool
        Whether to raise at the first unusable picture, in place of skipping it.
    jobs, device, progress
        As in :func:`steadface.settings`.

    Returns
    -------
    Identifications

    Examples
    --------
    >>> import steadface
    >>> faces = [steadface.Head(number).render().canvas for number in range(4)]
    >>> gallery = steadface.Dataset(faces, people=["ann", "bo", "cy", "di"])
    >>> turned = steadface.Head(1).render(yaw=15).canvas
    >>> steadface.identify(turned, gallery, align="none").results[0].person
    'bo'
    """
    if top < 1:
        raise InputError(f"top must be 1 or more, not {top}")
    with runtime.settings(jobs=jobs, device=device, progress=progress):
        check_face(align, face)
        enrolled = open_people(gallery, columns)
        asked = aligned(open_pictures(photos), align, face, strict=strict).samples
        enrolled = aligned(distinct(enrolled, strict)[0], align, strict=strict)
        known, names = enrolled.samples, enrolled.people
        loaded = zoo.load(model, crop, value_range=value_range, bgr=bgr)
        thresholds, centre = stated_thresholds(loaded, far, threshold), None
        if thresholds is None:
            scale = scale_of(loaded, Samples([*asked, *known]))
            centre = scale.strangers if scale.named and len(set(names)) > LEAST_PEOPLE else None
            if loaded.card.search:
                thresholds = search_thresholds(loaded.card.search, far, len(set(names)), len(known))
            else:
                # A card's `fmr` is the rate for one pair, and says nothing of a search.
                far = DEFAULT_FAR if far is None else far
                thresholds = scale.thresholds(far, len(known), adapted=centre is not None)
        known_vectors = known.vectors(loaded, "Gallery")
        asked_vectors = asked.vectors(loaded, "Photographs")

    people = np.unique(names, return_inverse=True)[1]
    if centre is None:
        table = (row for block in _compared(loaded, asked_vectors, known_vectors) for row in block)
    else:
        cohort = _cohort_rows(people, np.array([photo.content for photo in known]))
        table = (
            centre + row for row in _centred(loaded, asked_vectors, known_vectors, people, cohort)
        )
    results = []
    for photo, scores in zip(asked, table, strict=True):
        matches = [
            Match(names[row], float(scores[row]), known.items[row].name)
            for row in _best_of_each_person(scores, people)[:top]
        ]
        answer = thresholds.answer(score := matches[0].score)
        person = matches[0].person if answer == "same" else None
        results.append(Search(photo.name, person, answer, score, *face_used(photo), matches))
    return Identifications(
        results=results,
        threshold=thresholds.same,
        different_below=thresholds.different,
        far=thresholds.far,
        calibrated_on=thresholds.calibrated_on,
        adapted=centre is not None,
        advice=_ADVICE if any(one.verdict == "unsure" for one in results) else None,
        gallery_people=len(set(names)),
        gallery_images=len(names),
        skipped=[*asked.skipped, *enrolled.skipped],
        card=loaded.card.summary(),
    )


def _compared(model: Representation, first: np.ndarray, second: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the scores of a block of ``first`` at a time against all of ``second``."""
    for start in range(0, len(first), _BLOCK):
        with runtime.single_threaded_blas():
            block, rows = first[start : start + _BLOCK], np.arange(len(second))
            table = score_against(block, second, rows, model.similarity)
        yield table


def _cohort_rows(people: np.ndarray, contents: np.ndarray) -> np.ndarray:
    """Choose a picture of everybody, then a second, and so on, whatever the files' names."""
    order = np.lexsort([contents, people])
    turns = np.arange(len(order)) - np.searchsorted(people[order], people[order])
    return order[np.lexsort([contents[order], turns])][:MOST_PICTURES]


def _centred(
    model: Representation,
    asked: np.ndarray,
    known: np.ndarray,
    people: np.ndarray,
    rows: np.ndarray,
) -> Iterator[np.ndarray]:
    """Yield each photograph's scores against the gallery, whose ``rows`` are the cohort."""
    against_cohort = np.vstack(list(_compared(model, known, known[rows])))
    own = people[:, None] == people[rows]
    cohort = CohortScores(against_cohort[rows], own[rows])
    for scores in _compared(model, asked, known):
        yield from cohort.centred(scores, scores[:, rows], against_cohort, ~own)


def _best_of_each_person(scores: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Return the row of each person's highest score, best first."""
    falling = np.argsort(-scores, kind="stable")
    return falling[np.sort(np.unique(people[falling], return_index=True)[1])]
