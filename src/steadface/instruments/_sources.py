"""What `learn` can learn from: folders of people, videos, transformed pictures, rendered heads."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from steadface.base.digests import digest, file_digest
from steadface.base.errors import InputError
from steadface.base.storage import PathLike
from steadface.datasets.folders import list_images, read_people
from steadface.datasets.frames import VIDEO_SUFFIXES
from steadface.datasets.video import is_video, track_faces
from steadface.representations.base import Representation
from steadface.representations.signatures.orbits import Orbit, orbit_vectors, transformed_orbit
from steadface.representations.signatures.portraits import head_orbits
from steadface.samples.images import IMAGE_SUFFIXES
from steadface.samples.samples import Sample, Samples, Skipped, open_samples

Vectors = Callable[[Representation], Iterator[np.ndarray]]


@dataclass
class Material:
    """Orbits, and the ways to their feature vectors, in the same order."""

    align: str
    face: str | int
    strict: bool
    orbits: list[Orbit] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    _vectors: list[Vectors] = field(default_factory=list)
    _checksums: list[str] = field(default_factory=list)

    @property
    def checksum(self) -> str:
        return digest(self._checksums)

    def vectors(self, features: Representation) -> Iterator[np.ndarray]:
        for part in self._vectors:
            yield from part(features)

    def add_heads(self, count: int, seed: int) -> None:
        self._add(head_orbits(count, seed), digest("heads", count, seed))

    def add_files(self, source: PathLike, transformations: Sequence[str]) -> None:
        if not Path(source).exists():
            raise InputError(f"{source}: no such file or folder")
        files = list_images([source], {*IMAGE_SUFFIXES, *VIDEO_SUFFIXES})
        moving = {path: is_video(path) for path in files}
        videos = [path for path in files if moving[path]]
        pictures = [path for path in files if not moving[path]]
        if pictures and transformations:
            self._add_transformed(pictures, transformations)
        elif any(path.parent != Path(source) and path != Path(source) for path in pictures):
            self._add_people(source, set(pictures))
        elif not videos:
            raise InputError(
                f"{source}: expected videos, or one sub-folder of pictures for each person; "
                "to make groups of single pictures, add --transform shift,rotation,scale"
            )
        for video in videos:
            self._add_video(video)

    def _add(self, orbits: list[Orbit], checksum: str, vectors: Vectors | None = None) -> None:
        self.orbits += orbits
        self._vectors.append(vectors or partial(orbit_vectors, orbits=orbits))
        self._checksums.append(checksum)

    def _open(self, paths: Sequence[Path | Sample]) -> Samples:
        photos = open_samples(
            paths,
            align=self.align,
            pick=self.face,
            strict=self.strict,
            may_be_empty=True,  # Another source may be usable.
        )
        self.skipped += photos.skipped
        return photos

    def _add_people(self, folder: PathLike, pictures: set[Path]) -> None:
        people = read_people(folder).items()
        photos = self._open(
            [Sample(path, name) for name, paths in people for path in paths if path in pictures]
        )

        def canvases(album: list[Sample]) -> list[np.ndarray]:
            return [photo.canvas() for photo in album]

        albums = [
            (str(name), list(album)) for name, album in groupby(photos, lambda one: one.person)
        ]
        orbits = [Orbit(name, len(album), partial(canvases, album)) for name, album in albums]
        self._add(orbits, photos.checksum, photos.rows)  # These vectors pass through the cache.

    def _add_transformed(self, pictures: list[Path], transformations: Sequence[str]) -> None:
        photos = self._open(pictures)
        orbits = [
            transformed_orbit(Path(photo.name).name, photo.canvas, transformations)
            for photo in photos.items
        ]
        self._add(orbits, photos.checksum)

    def _add_video(self, path: Path) -> None:
        try:
            tracks = track_faces(path)
            if not tracks:
                raise InputError(f"{path}: no moving face found")
        except InputError as error:
            if self.strict:
                raise
            reason = str(error).removeprefix(f"{path}: ")
            self.skipped.append(Skipped(os.fspath(path), reason))
            return
        orbits = [
            Orbit(
                f"{path.name}, frames {track.frames[0]}-{track.frames[-1]}",
                len(track.frames),
                partial(list, track.canvases),
            )
            for track in tracks
        ]
        self._add(orbits, file_digest(path))
