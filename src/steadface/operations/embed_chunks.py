"""Embedding into a Zarr store. Whoever gets a chunk reads its pictures and writes its vectors.

Beside each chunk lies a note of all that its vectors depend on. A later run keeps the chunk if it
would write the same note, so it resumes with any number of workers, or with none.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any

import msgspec
import numpy as np

import steadface
from steadface.base import cluster, progress, provenance, runtime
from steadface.base.digests import digest
from steadface.base.errors import InputError, SteadfaceError
from steadface.base.formats import encode, to_json
from steadface.datasets.dataset import Dataset
from steadface.datasets.faces import aligned
from steadface.datasets.tables.store import Draft
from steadface.experiments.models import count_seen
from steadface.representations.base import Representation
from steadface.samples.align import ALIGNMENT_VERSION
from steadface.samples.images import read_framing
from steadface.samples.marks import Framing
from steadface.samples.samples import Skipped, content_of, needs_search, same_model
from steadface.samples.yunet import detector_digest

_ROUNDING = 1e-4  # Of a vector's largest value. A batch's size and the device move it by less.


class _Note(msgspec.Struct, frozen=True):
    key: str  # The digest of the settings, the pictures and the vectors.
    reasons: list[str]  # Why each picture was skipped, or the empty text.
    contents: list[str]  # The digests of the others.
    learned_from: int
    detector: str | None  # Its digest, if a picture needed it. Stimuli need no download.


def embed_in_chunks(
    data: Dataset, model: Representation, align: str, strict: bool, draft: Draft
) -> tuple[Dataset, tuple[int, ...]]:
    """Fill and finish the store. Return the rows that were used, and the shape of a map."""
    values = _first_vector(data, model, align, strict).size
    draft = draft.with_shape(len(data), values)
    method = [align, ALIGNMENT_VERSION, data.face, data.crops]
    settings = digest(steadface.__version__, model._fingerprint_on_card(), method)
    step = draft.vectors.chunks[0]
    chunks = [(at // step, _rows(data, at, at + step)) for at in range(0, len(data), step)]
    done = cluster.spread(
        _Writer(draft, model, align, strict, settings).fill,
        chunks,
        1,
        reads=lambda chunk: _files(chunk[1]),
        alike=same_model(model),
    )
    notes, kept, own_detector = [], 0, cache(detector_digest)
    with progress.bar("Vectors", len(data)) as advance:
        for note, is_old in done:
            if note.detector and note.detector != own_detector():
                raise SteadfaceError("a worker has another face detector than this machine")
            notes.append(note)
            kept += is_old * len(note.reasons)
            advance(len(note.reasons))
    if kept:
        progress.note(f"{draft.path}: an earlier run had done {kept:,} of {len(data):,} pictures")

    reasons = [reason for note in notes for reason in note.reasons]
    made_by = {**data.made_by, "learned_from": sum(note.learned_from for note in notes)}
    checksum = digest([content for note in notes for content in note.contents])
    shape = model._map_shape() or (values,)
    facts = {"shape": shape, "provenance": provenance.record(made_by, 0, checksum)}
    draft.finish(data, reasons, msgspec.json.decode(to_json(facts)))
    skipped = [Skipped(str(data.pictures[row]), why) for row, why in enumerate(reasons) if why]
    used = data.select(np.array([not reason for reason in reasons]))
    return replace(used, made_by=made_by, skipped=[*data.skipped, *skipped]), shape


def _first_vector(data: Dataset, model: Representation, align: str, strict: bool) -> np.ndarray:
    """It tells how long all are. Raises as a run into one file does, if no picture is usable."""
    count = 1
    while True:
        first = _rows(data, 0, count)
        if usable := aligned(first, align, strict=strict, may_be_empty=count < len(data)).samples:
            return usable.take([0]).vectors(model, None)[0]
        count *= 8


def _rows(data: Dataset, start: int, stop: int) -> Dataset:
    """Only what it takes to align these rows, since it may travel."""
    pictures, names = data.pictures[start:stop], data.names[start:stop]
    frames = {one: data.frames[one] for one in pictures if data.frames and one in data.frames}
    return Dataset(pictures, names=names, face=data.face, crops=data.crops, frames=frames)


def _files(data: Dataset) -> list[Any]:
    if not data.frames:
        return data.pictures
    return list(chain.from_iterable(data.frames.get(one, [one]) for one in data.pictures))


@dataclass(frozen=True)
class _Writer:
    draft: Draft
    model: Representation
    align: str
    strict: bool
    settings: str  # The digest of all that the vectors depend on, but for the pictures.

    def fill(self, chunks: Sequence[tuple[int, Dataset]]) -> Iterator[tuple[_Note, bool]]:
        """Yield the note of each chunk, and whether an earlier run wrote it."""
        for number, data in chunks:
            with runtime.settings(progress=False):
                pictures = list(runtime.parallel_map(_identity, _files(data)))
                detects = self.align == "detect" and not data.crops
                searches = detects and any(one and needs_search(one[1]) for one in pictures)
                detector = detector_digest() if searches else None
                inputs = [self.settings, detector, pictures]
                earlier = self._recalled(number, data, inputs)
                note = earlier or self._computed(number, data, inputs, detector)
            yield note, earlier is not None

    def _recalled(self, number: int, data: Dataset, inputs: list[Any]) -> _Note | None:
        if (found := self.draft.recall(number)) is None:
            return None
        try:
            vectors, note = found[0], msgspec.msgpack.decode(found[1], type=_Note)
        except msgspec.DecodeError:
            return None
        if note.key != digest(inputs, vectors) or (self.strict and any(note.reasons)):
            return None
        if note.contents and self.model._fingerprint() is None:
            # What a user's function imports and loads is in no checksum, but shows in its vectors.
            row = note.reasons.index("")
            now, then = self._vectors(_rows(data, row, row + 1))[1][0], vectors[row]
            if not np.allclose(now, then, rtol=0, atol=_ROUNDING * np.abs(then).max()):
                return None
        return note

    def _computed(
        self, number: int, data: Dataset, inputs: list[Any], detector: str | None
    ) -> _Note:
        usable, vectors = self._vectors(data)
        used, skipped = set(usable.pictures), iter(usable.skipped)
        note = _Note(
            digest(inputs, vectors),
            ["" if picture in used else next(skipped).reason for picture in data.pictures],
            [sample.content for sample in usable.samples],
            count_seen(self.model, usable.samples),
            detector,
        )
        self.draft.write(number, vectors, encode(msgspec.msgpack.encode, note))
        return note

    def _vectors(self, data: Dataset) -> tuple[Dataset, np.ndarray]:
        """Return the usable rows, and a vector for every row: NaN for the others."""
        usable = aligned(data, self.align, strict=self.strict, may_be_empty=True)
        vectors = np.full((len(data), self.draft.vectors.shape[1]), np.nan, np.float32)
        pictures = set(usable.pictures)
        rows = (row for row, picture in enumerate(data.pictures) if picture in pictures)
        for row, vector in zip(rows, usable.samples.rows(self.model, None), strict=True):
            if vector.size != vectors.shape[1]:
                raise InputError(
                    f"{data.names[row]}: gives {vector.size} values, "
                    f"but others give {vectors.shape[1]}"
                )
            vectors[row] = vector
        return usable, vectors


def _identity(picture: Any) -> tuple[str, Framing | None] | None:
    """None for a file that cannot be read."""
    with suppress(InputError):
        return content_of(picture), read_framing(picture)
    return None
