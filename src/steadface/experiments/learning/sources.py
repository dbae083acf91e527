"""What `learn` can learn from: folders of people, videos, transformed pictures, and renders."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, groupby
from pathlib import Path
from typing import Any

import numpy as np

from steadface.base import cluster, progress
from steadface.base.digests import digest, file_digest
from steadface.base.errors import InputError
from steadface.base.outputs import writer_of
from steadface.base.storage import PathLike
from steadface.datasets.copies import distinct
from steadface.datasets.dataset import Dataset, with_people, with_pictures
from steadface.datasets.faces import aligned
from steadface.datasets.folders import Tree
from steadface.datasets.frames import VIDEO_SUFFIXES
from steadface.datasets.shots import find_shots
from steadface.datasets.sources import ALL_PAIRS, Columns, Source, of_tree, open_dataset
from steadface.datasets.video import is_video, track_faces
from steadface.experiments.learning.changes import CHANGES, changed_heads, changed_photograph
from steadface.experiments.learning.drawing import draw_share
from steadface.experiments.learning.stored import stored_rows
from steadface.experiments.models import sketches_of
from steadface.representations.base import Representation
from steadface.representations.signatures.clustering import MOST_PICTURES
from steadface.representations.signatures.components import MAX_SIDE
from steadface.representations.signatures.layer import TemplateLayer
from steadface.representations.signatures.orbits import Orbit, orbit_vectors, transformed_orbit
from steadface.representations.signatures.portraits import head_orbits
from steadface.representations.signatures.turntable import object_orbits
from steadface.samples.duplicates import copy_groups, sketch_files
from steadface.samples.images import IMAGE_SUFFIXES
from steadface.samples.ready_made import placed
from steadface.samples.samples import (
    NO_FACE,
    NO_FACE_ADVICE,
    Sample,
    Samples,
    Skipped,
    open_samples,
)
from steadface.samples.tracking import LEAST_VIEWS
from steadface.stimuli.camera.backgrounds import Backgrounds
from steadface.stimuli.cast import Cast

Vectors = Callable[[Representation], Iterator[np.ndarray]]

_PICTURES_FOR_LAYERS = 1000  # They are in memory together, and a layer cuts only a few patches.
_SAME_SCENES = {"other backgrounds": lambda: Backgrounds("natural").checksum}
_ADVICE = "to make groups of single pictures, add --transform shift,rotation,scale"


@dataclass
class TrainingOrbits:
    """Orbits, and the ways to their feature vectors, in the same order."""

    align: str
    face: str | int | None
    strict: bool
    seed: int = 0
    wants_canvas: bool = True  # Whether the feature model does.
    unlabelled: bool = False  # Whether to ignore who the sources say that their pictures show.
    orbits: list[Orbit] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    people: list[int] = field(default_factory=list)  # The orbits that are photographs of a person.
    unnamed: list[int] = field(default_factory=list)  # Those whose person is still to be found.
    changed: int = 0  # The orbits that are one picture, and then its copies under ``CHANGES``.
    photos: dict[int, list[Sample]] = field(default_factory=dict)  # Behind each orbit that has any.
    has_stored: bool = False  # Whether some came as vectors, so that their photos are not opened.
    not_drawn: int = 0  # How many unnamed images were over the limit.
    _waiting: list[Dataset] = field(default_factory=list)  # For ``add_unnamed``.
    _tracks: list[int] = field(default_factory=list)
    _vectors: list[Vectors] = field(default_factory=list)
    _checksums: list[str] = field(default_factory=list)
    _stored_keys: set[str] = field(default_factory=set)
    _sketches: np.ndarray = field(default_factory=lambda: sketch_files([]))

    @property
    def checksum(self) -> str:
        return digest(self._checksums)

    def vectors(self, features: Representation) -> Iterator[np.ndarray]:
        for part in self._vectors:
            yield from part(features)

    def fit_layers(self, layer: TemplateLayer, held_out: np.ndarray) -> TemplateLayer:
        """A copy of ``layer`` that has learned from a sample of the orbits not ``held_out``."""
        allowed = np.setdiff1d(np.arange(len(self.orbits)), held_out)
        pictures: list[np.ndarray] = []
        groups: list[int] = []
        for number in np.random.default_rng(self.seed).permutation(allowed):
            if len(pictures) >= _PICTURES_FOR_LAYERS:
                break
            pictures += self.orbits[number].pictures()
            groups += [number] * self.orbits[number].size
        return copy.copy(layer).fit(pictures, groups)

    def add_heads(self, count: int, seed: int) -> None:
        self._add_made(head_orbits(count, seed), digest("heads", count, seed), _SAME_SCENES)

    def add_changed_heads(self, count: int, transformations: Sequence[str]) -> None:
        orbits = changed_heads(count, transformations, self.seed)
        self._add_made(orbits, digest("changed heads", count, self.seed), _SAME_SCENES)
        self.changed += count

    def add_objects(self, cast: Cast) -> None:
        same_meshes = {"other meshes": lambda: cast.checksum}
        self._add_made(object_orbits(cast), digest(cast.checksum, cast.seed), same_meshes)

    def add_source(self, source: Source, columns: Columns, transformations: Sequence[str]) -> None:
        data, videos = _stills_and_videos(
            source, columns, labelled=not (transformations or self.unlabelled)
        )
        if len(data) and transformations:
            self._add_transformed(data, transformations)
        elif data.people and not self.unlabelled:
            self._add_people(data)
        elif len(data) and (self.unlabelled or self.align == "detect"):
            self._waiting.append(data)
        elif videos:
            self._skip_loose(data.names)
        else:
            raise InputError(
                f"{data.source}: expected videos, or one sub-folder of pictures for each person; "
                f"to find the people among faces that are cut out, add --unlabelled; {_ADVICE}"
            )
        first_track = len(self.orbits)
        for video in videos:
            self._add_video(video)
        self._tracks += range(first_track, len(self.orbits))

    def add_vectors(self, data: Dataset) -> None:
        """Take the rows that the pictures themselves would give, as far as they are at hand."""
        if data.made_by["align"] != self.align:
            raise InputError(
                f"{data.source}: was made with --align {data.made_by['align']}, "
                f"but the other sources with --align {self.align}"
            )
        if not self.unlabelled and not data.people:
            raise InputError(f"{data.source}: does not tell who is who; add --unlabelled")
        if self.unlabelled:
            self._waiting.append(data)
        else:
            self._add_stored(with_people(data))

    def add_unnamed(self) -> None:
        """Add the images that name nobody. They come last, since their sources share one limit."""
        if not (self.unlabelled or self._waiting):
            return
        others = sum(orbit.size for orbit in self.orbits)
        room = max(min(MOST_PICTURES - len(self._tracks), MAX_SIDE - others), 0)
        share = draw_share(self._waiting, room, self.seed)
        self.not_drawn = sum(map(len, self._waiting)) - sum(map(len, share))
        self.unnamed, self._waiting = list(self._tracks), []
        opened: list[Sample] = []
        for data in filter(len, share):
            if data.vectors is None:
                opened += self._open_unseen(data)
            else:
                self._add_stored(data)
        # By content, so that neither names nor folders can steer what is found.
        photos = Samples(sorted(opened, key=lambda photo: photo.content))
        self.unnamed += range(len(self.orbits), len(self.orbits) + len(photos))
        self._add_albums(photos, [(photo.name, [photo]) for photo in photos])

    def check_usable(self) -> None:
        """Refuse sources of which nothing is left, or only the odd face seen among objects."""
        faceless = any(file.reason == NO_FACE for file in self.skipped)
        if sum(orbit.size for orbit in self.orbits) <= int(faceless):
            causes = [f"{file.path}: {file.reason}" for file in self.skipped[:3]]
            causes += [NO_FACE_ADVICE] if faceless else []
            raise InputError("; ".join(causes) or "the sources hold no usable picture")

    def sketches(self, orbits: Iterable[int]) -> np.ndarray:
        """Sketch the photographs behind these orbits, for a book to know them again."""
        photos = [photo for number in orbits for photo in self.photos.get(number, ())]
        of_opened = sketches_of(photo for photo in photos if photo.key)
        files: list[Any] = [photo.source for photo in photos if not photo.key]
        return np.append(of_opened, sketch_files(files))

    def join(self, people: np.ndarray) -> tuple[np.ndarray, list[list[str]]]:
        """Make one orbit of the ``unnamed`` ones that show each of these ``people``.

        Return each earlier orbit's new number, and the names in each new group, largest first.
        """
        named = np.setdiff1d(np.arange(len(self.orbits)), self.unnamed).tolist()
        found: dict[int, list[int]] = {}
        for number, person in zip(self.unnamed, people.tolist(), strict=True):
            found.setdefault(person, []).append(number)
        parts = [[number] for number in named] + sorted(found.values(), key=len, reverse=True)
        renumbered = np.empty(len(self.orbits), int)
        for number, old in enumerate(parts):
            renumbered[old] = number
        orbits = [[self.orbits[one] for one in old] for old in parts]
        photos = [[photo for one in old for photo in self.photos.get(one, ())] for old in parts]
        people_before = set(self.people)
        self.people = [number for number, old in enumerate(parts) if people_before >= set(old)]
        self.photos = {number: album for number, album in enumerate(photos) if album}
        self.orbits = [orbit for (orbit,) in orbits[: len(named)]]
        self.orbits += [
            _joined(f"group {n}", some) for n, some in enumerate(orbits[len(named) :], 1)
        ]
        return renumbered, [[orbit.name for orbit in some] for some in orbits[len(named) :]]

    def _add(self, orbits: list[Orbit], checksum: str, vectors: Vectors) -> None:
        self.orbits += orbits
        self._vectors.append(vectors)
        self._checksums.append(checksum)

    def _add_made(self, orbits: list[Orbit], checksum: str, alike: cluster.Alike | None) -> None:
        self._add(orbits, checksum, partial(orbit_vectors, orbits=orbits, alike=alike))

    def _unseen(self, data: Dataset) -> Dataset:
        """Select the pictures that are no copies of each other, or of an earlier source's."""
        sketches = np.vstack([self._sketches, sketch_files(data.pictures)])
        new = (copy_groups(sketches) == np.arange(len(sketches)))[len(self._sketches) :]
        self._sketches = sketches
        if not new.all():
            progress.note(f"{data.source}: leaving out {(~new).sum():,} copies of other pictures")
        return data.select(new)

    def _open_unseen(self, data: Dataset) -> Samples:
        # It may be empty, since another source may be usable.
        data = aligned(
            self._unseen(data),
            self.align,
            self.face,
            strict=self.strict,
            may_be_empty=True,
            faces_only=True,
        )
        self.skipped += data.skipped
        return data.samples

    def _skip(self, path: PathLike, reason: str) -> None:
        if self.strict:
            raise InputError(f"{path}: {reason}")
        self.skipped.append(Skipped(os.fspath(path), reason))

    def _skip_loose(self, names: Iterable[str]) -> None:
        for name in names:
            self._skip(name, f"lies in no person's sub-folder; {_ADVICE}")

    def _add_people(self, data: Dataset) -> None:
        filed = np.array(data.people, bool)
        self._skip_loose(compress(data.names, ~filed))
        photos = self._open_unseen(distinct(data.select(filed), self.strict)[0])
        albums = groupby(photos, lambda one: one.person)
        self._add_albums(photos, [(str(name), list(album)) for name, album in albums])

    def _add_stored(self, data: Dataset) -> None:
        if data.pictures:
            data = self._unseen(data if self.unlabelled else distinct(data, self.strict)[0])
        else:
            progress.note(
                f"{data.source}: its pictures are not at hand, so edited copies are not found, "
                "and the book cannot refuse to be tested on them"
            )
        self.skipped += data.skipped
        # Each vector once, and by content, so that no name can steer what is found.
        first = {digest(data.vectors[row]): row for row in reversed(range(len(data)))}
        fresh = [first[key] for key in sorted(first.keys() - self._stored_keys)]
        self._stored_keys |= first.keys()
        if self.unlabelled:
            albums = [(data.names[row], [row]) for row in fresh]
            self.unnamed += range(len(self.orbits), len(self.orbits) + len(albums))
        else:
            kept = set(fresh).__contains__
            filed = ((name, list(filter(kept, rows))) for name, rows in data.by_person().items())
            albums = [(name, rows) for name, rows in filed if rows]
        for number, (_, rows) in enumerate(albums, len(self.orbits)):
            self.photos[number] = [Sample(data.pictures[row]) for row in rows if data.pictures]
            if writer_of(Path(str((data.pictures or data.names)[rows[0]]))) != "render":
                self.people.append(number)
        rows = [row for _, album in albums for row in album]
        orbits = [Orbit(name, len(album), list) for name, album in albums]
        self._add(orbits, digest(sorted(first)), partial(stored_rows, data, rows))
        self.has_stored = True

    def _add_albums(self, photos: Samples, albums: list[tuple[str, list[Sample]]]) -> None:
        def canvases(album: list[Sample]) -> list[np.ndarray]:
            return [photo.model_input(self.wants_canvas) for photo in album]

        orbits = [Orbit(name, len(album), partial(canvases, album)) for name, album in albums]
        for number, (_, album) in enumerate(albums, len(self.orbits)):
            self.photos[number] = album
            if writer_of(Path(album[0].name)) != "render":
                self.people.append(number)
        self._add(orbits, photos.checksum, photos.rows)  # These vectors pass through the cache.

    def _add_transformed(self, data: Dataset, transformations: Sequence[str]) -> None:
        photos = self._open_unseen(data)
        if set(transformations).isdisjoint(CHANGES):
            orbits = [
                transformed_orbit(
                    Path(photo.name).name,
                    partial(photo.model_input, self.wants_canvas),
                    transformations,
                )
                for photo in photos
            ]
        else:
            faces = open_samples(map(placed, photos), "truth") if self.align == "none" else photos
            orbits = [
                changed_photograph(
                    Path(one.name).name, one.canvas, transformations, (at, self.seed)
                )
                for at, one in enumerate(faces, len(self.orbits))
            ]
            self.changed += len(orbits)
        self.photos |= {number: [one] for number, one in enumerate(photos, len(self.orbits))}
        self._add_made(orbits, photos.checksum, alike={})  # A sample checks its own file.

    def _add_video(self, path: Path) -> None:
        try:
            if (checksum := file_digest(path)) in self._checksums:
                progress.note(f"{path}: leaving out this copy of another video")
                return
            tracks = find_shots(path) if self.align == "none" else track_faces(path)
            if not tracks and self.align == "none":
                raise InputError(f"{path}: no shot with {LEAST_VIEWS} or more different frames")
            if not tracks:
                raise InputError(f"{path}: no moving face found; for objects, add --align none")
        except InputError as error:
            self._skip(path, str(error).removeprefix(f"{path}: "))
            return
        orbits = [
            Orbit(
                f"{path.name}, frames {track.frames[0]}-{track.frames[-1]}",
                len(track.frames),
                partial(list, track.canvases),
            )
            for track in tracks
        ]
        self._add_made(orbits, checksum, alike=None)  # Every worker would get all the frames.


def _joined(name: str, orbits: list[Orbit]) -> Orbit:
    def pictures() -> list[np.ndarray]:
        return [picture for orbit in orbits for picture in orbit.pictures()]

    return Orbit(name, sum(orbit.size for orbit in orbits), pictures)


def _stills_and_videos(
    source: Source, columns: Columns, labelled: bool
) -> tuple[Dataset, list[Path]]:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path and path.is_file() and is_video(path):
        return Dataset([]), [path]
    if path is None or path.is_file() or columns is not None:
        return with_pictures(open_dataset(source, columns, ALL_PAIRS, labelled=labelled)), []
    if not path.exists() and "*" not in str(path):
        raise InputError(f"{path}: no such file or folder")
    tree = Tree.open(path, {*IMAGE_SUFFIXES, *VIDEO_SUFFIXES})
    if not tree.files:
        raise InputError(f"{path}: no pictures found")
    moving = dict.fromkeys(filter(is_video, tree.files))
    stills = replace(tree, files=[file for file in tree.files if file not in moving])
    return of_tree(stills, labelled), list(moving)
