"""Aligned faces, as files."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from steadface.base import cluster, runtime, storage
from steadface.base.errors import InputError
from steadface.base.outputs import Output
from steadface.base.progress import track
from steadface.base.results import Result
from steadface.base.storage import PathLike
from steadface.datasets.dataset import Dataset
from steadface.datasets.faces import aligned
from steadface.datasets.sources import Columns, Source, open_pictures
from steadface.operations.file_names import name_files
from steadface.representations.landmarks.cascade import shipped_cascade
from steadface.representations.landmarks.layout import NAMES
from steadface.representations.landmarks.pose import Pose, estimate_pose
from steadface.samples import geometry
from steadface.samples.align import FoundFace, Pick, parse_pick, warp_to_canvas
from steadface.samples.images import read_image, to_grey, to_rgb
from steadface.samples.marks import png_bytes, stack_marked
from steadface.samples.samples import Sample, Skipped, open_samples
from steadface.samples.surround import on_black


class AlignedFile(msgspec.Struct, frozen=True):
    photo: str
    path: str | None  # None where nothing was written.
    face: FoundFace | None
    landmarks: dict[str, tuple[float, float]]  # In pixels of the photograph.
    pose: Pose


class Alignment(Result, frozen=True, dict=True):
    """The result of :func:`steadface.align`. Its table has a row for each picture that was used.

    Attributes
    ----------
    files : list
        For each ``photo``: the ``path`` that was written, where the ``face`` lay, its dense
        ``landmarks`` by name, and its ``pose``.
    skipped : list
        The ``path`` of each picture that was left out, and the ``reason``.

    Examples
    --------
    >>> import steadface
    >>> steadface.align([steadface.Head(1).render(scale=1.5)])
    <Alignment out=None files=[1 rows]>
    """

    images: int
    out: str | None
    files: list[AlignedFile]
    skipped: list[Skipped]

    _headline = ("out",)
    _rows = "files"

    @cached_property
    def canvases(self) -> np.ndarray:
        """The aligned faces, as uint8 of shape (images, 250, 250, 3)."""
        return stack_marked([to_rgb(on_black(one)) for one in vars(self)["samples"].canvases()])


def align(
    paths: Source,
    out: PathLike | None = None,
    *,
    columns: Columns = None,
    face: str | int | None = None,
    strict: bool = False,
    scheduler: str | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Alignment:
    """Put one face of each photograph on a 250×250 canvas, upright and in the standard place.

    Parameters
    ----------
    paths : path, DataFrame, Dataset or sequence of pictures
        Files, folders, arrays, or any other source that :meth:`steadface.Dataset.open` takes.
    out : path, optional
        A folder to write PNG files to. It gets the sub-folders that the photographs lie in.
    columns : str or mapping, optional
        As in :meth:`steadface.Dataset.open`.
    face : {"largest", "central"} or int, optional
        Which face to take; a number counts from 1 at the left. By default the data set's.
    strict : bool, default False
        Raise at a file that is unreadable or shows no face, instead of skipping it.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then align the pictures.
    jobs, progress : optional
        As in :func:`steadface.settings`.

    Returns
    -------
    Alignment
        The ``canvases``, and the landmarks and pose in each of the ``files``.

    Examples
    --------
    >>> import steadface
    >>> steadface.align([steadface.Head(1).render(scale=1.5)]).canvases.shape
    (1, 250, 250, 3)
    """
    with runtime.settings(jobs=jobs, progress=progress), cluster.using(scheduler):
        data = open_pictures(paths, columns)
        data = data if face is None else replace(data, face=parse_pick(face))
        if out is None:
            data = aligned(data, strict=strict, faces_only=True)
            described = cluster.each(lambda one: _described(one, one.canvas()), data.samples.items)
            files = list(track(described, "Placing landmarks", len(data)))
        else:
            data, files = _write(*name_files(data, paths, Path(out)), Path(out), strict)
    result = Alignment(len(files), None if out is None else str(out), files, list(data.skipped))
    vars(result)["samples"] = data.samples
    return result


def _write(
    data: Dataset, names: dict[Any, str], made_from: dict[str, list[Path]], out: Path, strict: bool
) -> tuple[Dataset, list[AlignedFile]]:
    sources, pick = {name: photo for photo, name in names.items()}, data.face

    def is_copy(name: str) -> bool:
        return _shows(out / name, sources[name], pick)

    read = [photo for photo in names if isinstance(photo, Path)]
    output = Output(out, "align", made_from, inputs=read, is_copy=is_copy)
    data = aligned(data, strict=strict, faces_only=True)

    files, finished = [], track(cluster.each(_finished, data.samples.items), "Writing", len(data))
    with output.writing() as folder:
        for (png, file), photo in zip(finished, data.samples, strict=True):
            name = names[photo.source]
            storage.write_bytes(folder / name, png)
            files.append(msgspec.structs.replace(file, path=str(output.folder / name)))
    return data, files


def _finished(photo: Sample) -> tuple[bytes, AlignedFile]:
    canvas = photo.canvas()
    return png_bytes(on_black(canvas)), _described(photo, canvas)


def _described(photo: Sample, canvas: np.ndarray) -> AlignedFile:
    points = _dense_landmarks(photo, canvas)
    named = dict(zip(NAMES, map(tuple, points.round(1).tolist()), strict=True))
    return AlignedFile(photo.name, None, photo.face, named, estimate_pose(points))


def _dense_landmarks(photo: Sample, canvas: np.ndarray) -> np.ndarray:
    assert photo.landmarks is not None
    if photo.rotation:  # The cascade knows upright faces only.
        canvas = warp_to_canvas(photo.pixels(), photo.landmarks)
    onto_canvas = geometry.fit_similarity(photo.landmarks, geometry.CANVAS_LANDMARKS)
    return geometry.undo(onto_canvas, shipped_cascade().find(to_grey(canvas)))


def _shows(file: Path, photo: Path, pick: Pick) -> bool:
    """Whether ``file`` is this photograph's canvas, in a folder that has lost its record."""
    with suppress(InputError):
        found = read_image(file).astype(int)
        (sample,) = open_samples([photo], pick=pick, faces_only=True)
        canvas = sample.canvas()
        return found.shape == canvas.shape and np.abs(found - canvas)[sample.cover()].mean() < 2
    return False
