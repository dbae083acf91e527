"""From pictures, vectors or scores to the rows that count, and each model's output on them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from steadface.base import progress
from steadface.base.digests import digest
from steadface.base.errors import InputError
from steadface.base.sharing import distinct_tails
from steadface.datasets.copies import distinct
from steadface.datasets.dataset import Dataset, numbered, pairs_of, with_people
from steadface.datasets.faces import aligned
from steadface.datasets.identities import Identities, PairNames, identity_labels, ranks
from steadface.datasets.tables.score_columns import is_called_distance
from steadface.experiments.evaluation.outputs import ModelOutput
from steadface.experiments.evaluation.results import DUPLICATE, Suspect
from steadface.experiments.models import check_unseen, check_unseen_vectors
from steadface.representations.base import Representation
from steadface.scores.direction import are_distances
from steadface.scores.repeats import repeated_vectors


class Inputs(NamedTuple):
    data: Dataset
    identities: Identities
    outputs: list[ModelOutput]
    duplicates: list[Suspect]


def of_pictures(
    data: Dataset,
    models: Mapping[str, Representation],
    align: str,
    face: str | int | None,
    strict: bool,
) -> Inputs:
    """Duplicates are left out from the start, so deleting them keeps a baseline valid."""
    duplicates = []
    if data.pairs is None:
        listed = with_people(data, several=True)
        data, copies = distinct(listed, strict, keep_order=True)
        duplicates = _suspects(listed, copies)
    else:
        data = data.select(data.pairs.rows())
    data = aligned(data, align, face, strict=strict, keep_missed=True)
    tested = None if data.pairs is None else data.pairs.tested()
    identities = identity_labels([one.content for one in data.samples], data.people, tested)
    if tested is not None:
        rows = np.unique(tested.ends)
        data, identities = replace(data, pairs=tested).select(rows), identities.select(rows)
    outputs = []
    for name, model in models.items():
        check_unseen(model, data.samples)
        missed, fingerprint = data.samples.missed, model._fingerprint()
        outputs.append(ModelOutput(name=name, model=model, missed=missed, fingerprint=fingerprint))
    return Inputs(data, identities, outputs, duplicates)


def of_vectors(
    data: Dataset, name: str, model: Representation, earlier: Sequence[Suspect] | None
) -> Inputs:
    """A vector of zeros, or one with a NaN, is a failure to acquire.

    So is one that repeats another, if the pictures or the ``earlier`` suspects of a baseline show
    that the two are no copies.
    """
    listed = with_people(data)
    missed = ~(np.isfinite(listed.vectors).all(axis=1) & listed.vectors.any(axis=1))
    if missed.sum() > len(missed) / 2:
        raise InputError(
            f"{data.source}: {missed.sum():,} of {len(missed):,} vectors are zero or NaN"
        )
    check_unseen_vectors(model, listed)
    keys, people = _vector_keys(listed), listed.people
    if listed.pictures is None:
        identities = identity_labels(keys, people)
        repeats = repeated_vectors(listed.vectors, identities.labels, np.flatnonzero(~missed))
        copies = repeats if earlier is None else _known_before(repeats, people, earlier)
        rows = np.setdiff1d(np.arange(len(listed)), list(copies))
    else:
        kept, copies = distinct(listed, keep_order=True)
        person = dict(zip(kept.pictures, kept.people, strict=True))
        people = [person.get(*two) for two in zip(listed.pictures, people, strict=True)]
        identities = identity_labels(keys, people)
        is_kept = [one in person and row not in copies for row, one in enumerate(listed.pictures)]
        rows = np.flatnonzero(is_kept)
        repeats = repeated_vectors(listed.vectors, identities.labels, rows[~missed[rows]], True)
    missed[list(repeats)] = True
    data = replace(listed, people=people).select(rows)
    output = ModelOutput(
        name=name,
        model=model,
        missed=missed[rows],
        fingerprint=data.made_by.get("fingerprint"),
        vectors=data.vectors,
    )
    return Inputs(data, identities.select(rows), [output], _suspects(listed, copies))


def of_scores(listed: Dataset) -> Inputs:
    """A pair without a score is a failure to acquire. One model goes by the table's name."""
    keys, is_anonymous = listed.names, isinstance(listed.names, PairNames)
    if not is_anonymous:
        tails = distinct_tails(dict.fromkeys(listed.names))
        keys = [tails[name] for name in listed.names]
    rows = np.repeat(_once_each(listed), 2)
    identities = identity_labels(keys, listed.people, listed.pairs).select(rows)
    data = listed.select(rows)
    same, outputs = pairs_of(data).same, []
    if is_anonymous and any(_is_sorted(scores, same) for scores in data.scores.values()):
        # Then rows do not hold the same pairs from file to file, and must not seem to.
        shuffling = np.random.default_rng(int(digest(*data.scores.values()), 16))
        shuffled = shuffling.permutation(identities.persons).astype(np.int32)[identities.labels]
        identities = identities._replace(labels=shuffled)
    for heading, scores in data.scores.items():
        if (missed := np.isnan(scores)).sum() > len(scores) / 2:
            raise InputError(
                f"{data.source}: {missed.sum():,} of {len(scores):,} pairs have no score"
            )
        kinds = scores[same & ~missed], scores[~same & ~missed]
        if distance := are_distances(*kinds, is_called_distance(heading)):
            progress.note(f"{data.source}: {heading!r} holds distances: lower means more alike")
        output = ModelOutput(
            name=data.source if len(data.scores) == 1 else heading,
            model=Representation(),
            missed=np.repeat(missed, 2),
            scores=-scores if distance else scores,
            distance=distance,
            heading=heading,
        )
        outputs.append(output)
    return Inputs(data, identities, outputs, [])


def checksum_of(data: Dataset, rows: np.ndarray) -> str:
    """Identify a mask of pictures or vectors, whatever the order of their files."""
    keys = _vector_keys(data) if data.vectors is not None else [one.content for one in data.samples]
    return digest(sorted(compress(keys, rows)))


def _suspects(data: Dataset, copies: Mapping[int, int]) -> list[Suspect]:
    names, people = data.names, data.people
    return [
        Suspect(names[row], DUPLICATE, people[row], names[first], people[first])
        for row, first in sorted(copies.items())
    ]


def _vector_keys(data: Dataset) -> list[str]:
    """Vectors are matched with a baseline's by their people and file names, or by their order."""
    if list(data.names) == numbered(data.people):
        return list(data.names)
    files = (PureWindowsPath(name).name for name in data.names)
    return [f"{person}/{file}" for person, file in zip(data.people, files, strict=True)]


def _known_before(
    repeats: Mapping[int, int], people: Sequence[str], earlier: Sequence[Suspect]
) -> dict[int, int]:
    """As many of each person's repeats as the baseline found. The others are the model's fault."""
    allowed = Counter(one.person for one in earlier if one.kind == DUPLICATE)
    copies = {}
    for row, first in repeats.items():
        if allowed[people[row]] > 0:
            allowed[people[row]] -= 1
            copies[row] = first
    return copies


def _is_sorted(scores: np.ndarray, same: np.ndarray) -> bool:
    steps = [np.diff(scores[(same == kind) & ~np.isnan(scores)]) for kind in (True, False)]
    return all((one >= 0).all() or (one <= 0).all() for one in steps)


def _once_each(data: Dataset) -> np.ndarray:
    """False for a picture against itself, and for a pair that was listed before."""
    same = pairs_of(data).same
    once = np.ones(len(same), bool)
    if data.names != data.people and not isinstance(data.names, PairNames):
        ends = np.sort(ranks(data.names)[1].reshape(-1, 2))
        # Numbers on two sides may be two lists' own, as of probes and a gallery.
        itself = ends[:, 0] == ends[:, 1]
        if not (itself & ~same).any():
            pair = np.ravel_multi_index((*ends.T, same), (ends.max() + 1, ends.max() + 1, 2))
            firsts = np.unique(pair, return_index=True)[1]
            once = np.isin(np.arange(len(once)), firsts) & ~itself
    if repeats := int((~once).sum()):
        progress.note(
            f"{data.source}: leaving out {repeats:,} pairs that repeat another, "
            "or pair a picture with itself"
        )
    return once
