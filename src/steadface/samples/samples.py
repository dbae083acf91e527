"""The one road from pictures to vectors: read, align, run a model, and keep each step's result."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np

from steadface.base import cluster, progress
from steadface.base.digests import digest, file_digest
from steadface.base.errors import InputError, NoFaceError, check_choice
from steadface.base.runtime import parallel_map
from steadface.samples import align as aligning
from steadface.samples import marks, surround
from steadface.samples.align import FoundFace, Pick
from steadface.samples.cache import Cache, stack_rows
from steadface.samples.crops import AmbiguousSizeError, is_aligned, is_enlarged
from steadface.samples.framing import known_face, rotation_of, stimulus_canvas
from steadface.samples.images import InMemory, read_framing, read_image
from steadface.samples.marks import Framing
from steadface.samples.yunet import detector_digest

NO_FACE = "no face found"
NO_FACE_ADVICE = "for objects, or faces that are cropped already, add --align none"

# Of the entries for faces, canvases and vectors. Raise it for a change that moves some of them
# slightly. Unlike ALIGNMENT_VERSION, it leaves thresholds and stored baselines valid.
_CACHE_VERSION = 3
_BATCH_IMAGES = 64
_BATCH_BYTES = 1 << 28


class Model(Protocol):
    @property
    def _wants_canvas(self) -> bool: ...
    def _transform(self, images: Sequence[Any]) -> np.ndarray: ...
    def _fingerprint(self) -> str | None: ...
    def _fingerprint_on_card(self) -> str: ...


class Skipped(msgspec.Struct, frozen=True):
    """A file that a command left out."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """One picture. Its maker gives the fields down to ``landmarks``; alignment adds the rest."""

    source: Path | InMemory | np.ndarray
    person: str | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    landmarks: np.ndarray | None = None  # In the order of ``geometry.LANDMARKS``.
    face: FoundFace | None = None  # What the detector saw.
    framing: Framing | None = None  # Only a stimulus has one.
    missed: bool = False  # A face was looked for, and none was found.
    fill: bool = False  # Whether the canvas is filled in where the picture ends.
    content: str = ""  # The digest of the source.
    key: str = ""  # The digest of that, and of the way in which it is aligned.

    @property
    def name(self) -> str:
        return "array" if isinstance(self.source, np.ndarray) else str(self.source)

    def pixels(self) -> np.ndarray:
        pixels = read_image(self.source)
        # Otherwise the cache would file one picture's results under another's digest.
        if isinstance(self.source, Path) and file_digest(self.source) != self.content:
            raise InputError(f"{self.source}: changed while it was in use; run again")
        return pixels

    def cache(self) -> Cache | None:
        """Return the cache, unless it is a render: those are many, and seldom seen twice."""
        return None if isinstance(self.source, np.ndarray) else Cache()

    def canvas(self) -> np.ndarray:
        """Return the 250×250 canvas, or the picture as it is if it has no landmarks."""
        if self.landmarks is None:
            return surround.filled_in(self.pixels()) if self.fill else self.pixels()
        if self.framing:
            is_done = self.framing.is_canvas and self.framing.landmarks
            pixels = self.pixels()
            return pixels if is_done else stimulus_canvas(pixels, self.landmarks, self.rotation)
        cache = self.cache()
        packed = cache.get(digest("canvas", _CACHE_VERSION, self.key)) if cache else None
        if packed is not None:
            return marks.unpack(packed)
        pixels = self.pixels()
        return self._draw_canvas(aligning.stretch_contrast(pixels) if self.face else pixels)

    @property
    def rotation(self) -> float:
        """The degrees by which its canvas is turned anticlockwise: 0, unless it is a stimulus."""
        if self.framing is None or self.landmarks is None:
            return 0
        return rotation_of(self.framing, self.landmarks)

    def model_input(self, wants_canvas: bool) -> np.ndarray:
        """Return the canvas, but a stimulus as it was made unless the model ``wants_canvas``."""
        return self.pixels() if self.framing and not wants_canvas else self.canvas()

    def cover(self) -> np.ndarray:
        """Return the mask of the part of :meth:`canvas` that the picture really covers."""
        if self.landmarks is None:
            return np.ones(self.pixels().shape[:2], bool)
        return surround.inside(aligning.cover_of_picture(self.pixels(), self.landmarks))

    def _draw_canvas(self, pixels: np.ndarray) -> np.ndarray:
        assert self.landmarks is not None
        canvas = aligning.warp_to_canvas(pixels, self.landmarks, fill=self.fill)
        if cache := self.cache():
            cache.put(digest("canvas", _CACHE_VERSION, self.key), marks.pack(canvas))
        return canvas


@dataclass(frozen=True)
class Samples:
    """The usable pictures, in the order given, and the others. They serve many models."""

    items: Sequence[Sample]
    skipped: list[Skipped] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.items)

    def take(self, rows: Iterable[int]) -> "Samples":
        return Samples([self.items[row] for row in rows])

    @property
    def missed(self) -> np.ndarray:
        return np.array([sample.missed for sample in self], bool)

    @property
    def checksum(self) -> str:
        return digest([sample.content for sample in self])

    def alignment(self, size: tuple[int, int] | None = None) -> str:
        """Return "detect" if all are aligned: by us, as canvases or as crops of this ``size``."""
        as_given = (
            sample.pixels() for sample in self if sample.landmarks is None and not sample.missed
        )
        return "detect" if all(is_aligned(pixels, size) for pixels in as_given) else "none"

    def canvases(self) -> Iterator[np.ndarray]:
        return parallel_map(Sample.canvas, self.items)

    def vectors(self, model: Model, title: str | None = "Vectors") -> np.ndarray:
        """Stack :meth:`rows` as a float32 matrix, which is mapped from a file when large."""
        return stack_rows(self.rows(model, title), len(self))

    def rows(self, model: Model, title: str | None = "Vectors") -> Iterator[np.ndarray]:
        """Yield each picture's vector, in constant memory. That of a missed face is zero."""
        uses = Counter(sample.key for sample in self if not sample.missed)
        distinct = {sample.key: sample for sample in self if not sample.missed}
        work = partial(_vectors, model=model)
        computed = cluster.spread(work, list(distinct.values()), alike=same_model(model))
        first = next(computed, np.zeros(1, np.float32))
        computed, kept = chain([first], computed), {}
        for sample in progress.track(self.items, title) if title else self.items:
            if sample.missed:
                yield np.zeros_like(first)
                continue
            if sample.key not in kept:
                kept[sample.key] = next(computed)
            uses[sample.key] -= 1
            row = kept[sample.key] if uses[sample.key] else kept.pop(sample.key)
            if row.size != first.size:
                raise InputError(
                    f"{sample.name}: gives {row.size} values, but others give {first.size}"
                )
            yield row


def open_samples(
    pictures: Iterable[Sample | Path | InMemory],
    align: str = "detect",
    pick: Pick = "largest",
    *,
    fill: bool = True,
    keep_missed: bool = False,
    strict: bool = True,
    may_be_empty: bool = False,
    faces_only: bool = False,
) -> Samples:
    """Read and align pictures unless the cache knows them, so bad ones show before a model runs.

    ``align`` is "detect", "none", or "truth" for the samples' own landmarks. Without ``fill``,
    canvases are black where their pictures end. A file that cannot be read raises InputError if
    ``strict``, and is skipped if not. So does one with no face, unless we ``keep_missed``. It is an
    error that no file is usable, unless the result ``may_be_empty``.

    A stimulus is aligned by the landmarks that it records. One that shows no face is taken as it
    is, unless we want ``faces_only``.
    """
    check_choice("align", align, ("detect", "none", "truth"))
    if isinstance(pick, int) and align != "detect":
        raise InputError("--face picks among detected faces, so it needs --align detect")
    given = [one if isinstance(one, Sample) else Sample(one) for one in pictures]
    # A mistyped name should not have to wait for the detector's download.
    present = (one for one in given if not isinstance(one.source, Path) or one.source.exists())
    searches = align == "detect" and any(needs_search(read_framing(one.source)) for one in present)
    detection = searches and [detector_digest(), pick]
    # The checksums in stored results are made from keys, so this list keeps its layout.
    method = [align, aligning.ALIGNMENT_VERSION, fill, True, detection]

    def attempt(sample: Sample) -> Sample | InputError:
        try:
            opened = _open(replace(sample, fill=fill), align, pick, method)
        except InputError as error:
            return type(error)(str(error))  # Without the traceback, which holds on to pixels.
        is_excused = opened.framing is not None and not faces_only
        opened = replace(opened, missed=align == "detect" and not (opened.face or is_excused))
        if opened.missed and not keep_missed:
            return NoFaceError(f"{sample.name}: {NO_FACE}")
        return opened

    outcomes = parallel_map(attempt, given)
    if given and given[0].cache():
        title = "Reading" if align == "none" else "Aligning"
        outcomes = cluster.spread(
            partial(parallel_map, attempt),
            given,
            reads=lambda sample: [sample.source],
            alike={"another face detector": detector_digest} if searches else None,
        )
        outcomes = progress.track(outcomes, title, len(given))
    items, errors = [], []
    for outcome, sample in zip(outcomes, given, strict=True):
        if isinstance(outcome, Sample):
            # A worker returns a copy of a picture in memory, which would not equal its row's.
            is_same = outcome.source is sample.source
            items.append(outcome if is_same else replace(outcome, source=sample.source))
        elif strict:
            raise outcome
        else:
            errors.append((sample.name, outcome))
    if errors and not items and not may_be_empty:
        others = ", and no other file is usable either" * (len(errors) > 1)
        if isinstance(errors[0][1], NoFaceError) and not faces_only:
            others += f"; {NO_FACE_ADVICE}"
        raise type(errors[0][1])(f"{errors[0][1]}{others}")
    skipped = [Skipped(name, str(error).removeprefix(f"{name}: ")) for name, error in errors]
    return Samples(items, skipped)


def same_model(model: Model) -> cluster.Alike:
    return {"another file for the model": model._fingerprint_on_card}


def content_of(source: Path | InMemory | np.ndarray) -> str:
    """Return the digest of a picture's file, or else of its pixels."""
    if isinstance(source, Path):
        return file_digest(source)
    if isinstance(source, InMemory) and isinstance(source.content, bytes):
        return digest(source.content)
    pixels = read_image(source) if isinstance(source, InMemory) else source
    return digest(pixels, mark) if (mark := marks.mark_of(pixels)) else digest(pixels)


def _open(sample: Sample, align: str, pick: Pick, method: list[Any]) -> Sample:
    source, cache, content = sample.source, sample.cache(), content_of(sample.source)
    given, framing = sample.landmarks if align == "truth" else None, read_framing(source)
    key = digest(content, method, given, framing) if framing else digest(content, method, given)
    sample = replace(sample, content=content, key=key, landmarks=given, framing=framing)
    entry = digest("face", _CACHE_VERSION, key)
    if cache and (known := cache.get(entry)):
        return _seen(sample, msgspec.msgpack.decode(known, type=FoundFace | None))
    pixels = sample.pixels()
    face = known_face(framing) if framing and align != "none" else None
    try:
        if align == "detect" and needs_search(framing):
            pixels = aligning.stretch_contrast(pixels)
            face = aligning.find_face(pixels, pick)
    except InputError as error:
        raise InputError(f"{sample.name}: {error}") from error
    sample = _seen(sample, face)
    if cache:
        if sample.landmarks is not None and not framing:
            sample._draw_canvas(pixels)  # While the pixels are at hand.
        cache.put(entry, msgspec.msgpack.encode(face))
    return sample


def needs_search(framing: Framing | None) -> bool:
    return framing is None or framing.landmarks is None


def _seen(sample: Sample, face: FoundFace | None) -> Sample:
    return replace(sample, face=face, landmarks=np.array(face.landmarks)) if face else sample


def _vectors(samples: Sequence[Sample], model: Model) -> Iterator[np.ndarray]:
    fingerprint, wants_canvas, cache = model._fingerprint(), model._wants_canvas, Cache()

    def vector_or_canvas(sample: Sample) -> tuple[str, str | None, np.ndarray]:
        is_kept = fingerprint and sample.cache()
        key = digest("vector", _CACHE_VERSION, sample.key, fingerprint) if is_kept else None
        vector = cache.get_array(key) if key else None
        return sample.name, key, sample.model_input(wants_canvas) if vector is None else vector

    def finish(batch: list[tuple[str, str | None, np.ndarray]]) -> list[np.ndarray]:
        rows = [array for *_, array in batch]
        missing = [index for index, array in enumerate(rows) if array.ndim > 1]
        if not missing:
            return rows
        try:
            computed = model._transform([rows[index] for index in missing])
        except AmbiguousSizeError as error:
            enlarged = (name for name, _, array in batch if array.ndim > 1 and is_enlarged(array))
            raise InputError(f"{next(enlarged, 'array')}: {error}") from error
        for index, vector in zip(missing, computed, strict=True):
            rows[index] = np.ascontiguousarray(vector, np.float32)
            if key := batch[index][1]:
                cache.put_array(key, rows[index])
        return rows

    batch = []
    for entry in parallel_map(vector_or_canvas, samples):
        batch.append(entry)
        if len(batch) == _BATCH_IMAGES or sum(a.nbytes for *_, a in batch) > _BATCH_BYTES:
            yield from finish(batch)
            batch = []
    yield from finish(batch)
