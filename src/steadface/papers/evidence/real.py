"""Data sets in which the change is real: masks in MFR2, light in Yale B, pose in Pointing'04."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steadface.base.errors import InputError
from steadface.datasets.folders import People
from steadface.representations.base import Representation
from steadface.samples.samples import Sample, Samples, open_samples
from steadface.scores.intervals import Estimate
from steadface.scores.operating import curve_of, equal_error_rate
from steadface.scores.table import Scores

Place = tuple[str, float]  # An axis of the audit, and one of its steps.
ENROLLED: Place = "unchanged", 0

# The audit's nearest steps.
_AZIMUTHS, _ELEVATIONS = {25: 30, 50: 50, 70: 70, 95: 90}, {45: 50, 90: 90}
_PANS, _TILTS = (30, 45, 60, 90), (30, 60)


class Shot(NamedTuple):
    place: Place | None  # None where the audit has no such step.
    occasion: str  # Two pictures of one occasion are not compared.


def _mfr2(name: str) -> Shot | None:
    found = re.search(r"(bare|masked)$", name)
    return Shot(ENROLLED if found[1] == "bare" else ("mask", 1), name) if found else None


def _yale_b(name: str) -> Shot | None:
    if not (found := re.search(r"(?:azimuth|a)([+-]\d{3})(?:_elevation|e)([+-]\d\d)$", name)):
        return None
    azimuth, elevation = abs(int(found[1])), int(found[2])
    if elevation == 0 and azimuth in _AZIMUTHS:
        return Shot(("light-side", _AZIMUTHS[azimuth]), name)
    if azimuth == 0 and elevation in _ELEVATIONS:
        return Shot(("light-above", _ELEVATIONS[elevation]), name)
    return Shot(ENROLLED if azimuth == elevation == 0 else None, name)


def _pointing(name: str) -> Shot | None:
    if not (found := re.fullmatch(r"series(\d)_tilt([+-]\d+)_pan([+-]\d+)", name)):
        return None
    series, tilt, pan = found[1], abs(int(found[2])), abs(int(found[3]))
    if tilt == 0 and pan in _PANS:
        return Shot(("yaw", pan), series)
    if pan == 0 and tilt in _TILTS:
        return Shot(("pitch", tilt), series)
    return Shot(ENROLLED if tilt == pan == 0 else None, series)


_READERS: dict[str, Callable[[str], Shot | None]] = {
    "MFR2": _mfr2,
    "Yale B": _yale_b,
    "Pointing": _pointing,
}


def recognise(people: People) -> str | None:
    """Which of the sets this is, by the names of most of its files."""
    names = [path.stem.lower() for album in people.values() for path in album]
    known = (
        kind for kind, read in _READERS.items() if 2 * sum(map(bool, map(read, names))) > len(names)
    )
    return next(known, None)


class RealSet:
    """Each changed picture is compared with every frontal, bare one. Missed faces are left out."""

    def __init__(self, kind: str, people: People) -> None:
        self.kind = kind
        listed = list(_listed(kind, people))
        if not any(one.columns["place"] == ENROLLED for one in listed):
            raise InputError(f"{kind}: this copy has no frontal, bare picture to enrol")
        opened = (
            _by_one_face(listed) if kind == "Yale B" else open_samples(listed, keep_missed=True)
        )
        self.missed = int(opened.missed.sum())
        self.samples = Samples([one for one in opened if not one.missed])
        self.people = np.unique([str(one.person) for one in self.samples], return_inverse=True)[1]
        self.places = sorted({one.columns["place"] for one in self.samples} - {ENROLLED})

    def equal_error_rates(self, model: Representation) -> dict[Place, Estimate]:
        vectors = self.samples.vectors(model)
        similarity = model.similarity(vectors, vectors)
        tables = {place: self._scores(similarity, place) for place in self.places}
        persons = int(self.people.max()) + 1
        return {at: equal_error_rate(one, persons, curve_of(one)) for at, one in tables.items()}

    def _scores(self, similarity: np.ndarray, place: Place) -> Scores:
        probes, enrolled = (
            np.array([one.columns["place"] == wanted for one in self.samples])
            for wanted in (place, ENROLLED)
        )
        occasions = np.array([one.columns["occasion"] for one in self.samples])
        pairs = np.argwhere(probes[:, None] & enrolled & (occasions[:, None] != occasions))
        people = self.people[pairs]
        return Scores(similarity[tuple(pairs.T)], people[:, 0] == people[:, 1], pairs, people)


def _listed(kind: str, people: People) -> Iterator[Sample]:
    for person, album in people.items():
        for path in map(Path, album):
            if (shot := _READERS[kind](path.stem.lower())) and shot.place:
                yield Sample(path, person, shot._asdict())


def _by_one_face(listed: list[Sample]) -> Samples:
    """Yale B's crops all lie alike, and the detector cannot see the darkest."""
    lit = open_samples([one for one in listed if one.columns["place"] == ENROLLED], strict=False)
    landmarks = np.median([np.asarray(one.landmarks) for one in lit], axis=0)
    return open_samples([replace(one, landmarks=landmarks) for one in listed], "truth")
