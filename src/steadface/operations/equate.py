"""Users' photographs as controlled stimuli."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from steadface.base import runtime
from steadface.base.errors import InputError, check_choice, check_range
from steadface.base.formats import write_csv
from steadface.base.outputs import Output
from steadface.base.progress import track
from steadface.base.results import Result
from steadface.base.storage import PathLike, write_bytes
from steadface.datasets.faces import aligned
from steadface.datasets.sources import Source, open_pictures
from steadface.operations.file_names import name_files
from steadface.samples import geometry
from steadface.samples.framing import as_stimulus
from steadface.samples.images import read_rgba
from steadface.samples.marks import png_bytes
from steadface.samples.samples import Sample, Skipped
from steadface.stimuli.camera.backgrounds import (
    KINDS,
    Backgrounds,
    pixels_on,
    read_background,
    uniform_level,
)
from steadface.stimuli.matching.photographs import framed, framed_landmarks
from steadface.stimuli.matching.statistics import (
    LowLevelMatching,
    Stimulus,
    measure,
    read_properties,
)
from steadface.stimuli.rendering.view import SIZES

_DEFAULT_SIZE = 256


class Equated(Result, frozen=True):
    """The result of :func:`steadface.equate`. Its table is the manifest, with a row a picture.

    Examples
    --------
    >>> import numpy as np, steadface
    >>> pictures = np.random.default_rng(0).random((2, 64, 64))
    >>> len(steadface.equate(pictures, "equated", align="none").to_frame())
    2
    """

    images: int
    manifest: str
    skipped: list[Skipped]

    _headline = "images", "manifest"


def equate(
    paths: Source,
    out: PathLike,
    *,
    match: str | Iterable[str] | None = "luminance",
    luminance: float | None = None,
    contrast: float | None = None,
    oval: bool = False,
    rotate: int = 0,
    grey: bool = False,
    background: str | int = 128,
    size: int | None = None,
    align: str = "detect",
    face: str | int | None = None,
    strict: bool = False,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Equated:
    """Write each photograph as a PNG that equals the others in its low-level properties.

    Colour profiles are applied, so the pictures are sRGB. Transparent parts are not measured.

    Parameters
    ----------
    paths
        Files, folders, arrays, or any other source of :meth:`steadface.Dataset.open`.
    out
        Gets their sub-folders, and ``manifest.csv`` with the luminance and contrast reached.
    match
        Give all their average ``"luminance"`` (mean and deviation), ``"histogram"``, spatial
        ``"frequencies"`` or whole ``"spectrum"``. Each of the others includes the first.
    luminance, contrast
        This mean and this deviation of grey levels, in place of the average.
    oval
        Show only the inner face.
    rotate
        0, 90, 180 or 270 degrees anticlockwise.
    grey
        Write grey pictures.
    background
        What shows round the oval and through clear parts, as in :func:`steadface.render`.
    size
        The width and height of an aligned face; 256 by default.
    align
        ``"detect"`` aligns each face and measures its inner part. ``"none"`` takes pictures of
        anything as they are, and measures all that shows.
    face, strict
        As in :func:`steadface.align`.
    jobs, progress
        See :func:`steadface.settings`.

    Returns
    -------
    Equated
        A result with the count of ``images``, the path of the ``manifest``, and what was
        ``skipped``.

    Examples
    --------
    >>> import numpy as np, pandas, steadface, tempfile
    >>> dark, light = np.full((2, 32, 32), [[[60]], [[100]]], np.uint8)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result = steadface.equate([dark, light], folder, align="none")
    ...     pandas.read_csv(result.manifest)["luminance"].tolist()
    [80.0, 80.0]
    """
    kind = read_background(background)
    matching = LowLevelMatching(read_properties(match), luminance, contrast, uniform_level(kind))
    check_choice("rotate", rotate, (0, 90, 180, 270))
    check_choice("align", align, ("detect", "none"))
    check_range("size", size, *SIZES)
    if size is not None and align == "none":
        raise InputError("size is that of aligned faces; with align none, pictures keep their own")
    size = size or _DEFAULT_SIZE
    pool = Backgrounds(kind if kind in KINDS else "none")
    data, names, made_from = name_files(open_pictures(paths), paths, Path(out))
    if align == "detect":
        matching.check_room(len(names) * size**2)
    origins = list(dict.fromkeys(sources[-1] for sources in made_from.values() if sources))
    read = [photo for photo in names if isinstance(photo, Path)]
    output = Output(out, "equate", made_from | {"manifest.csv": origins}, inputs=read)

    def frame(photo: Sample) -> Stimulus:
        return framed(read_rgba(photo.source), photo.landmarks, size, oval, photo.rotation)

    with runtime.settings(jobs=jobs, progress=progress), output.writing() as folder:
        photos = aligned(data, align, face, strict=strict).samples
        stimuli, pixels = list[Stimulus](), 0
        for photo, stimulus in zip(photos, runtime.parallel_map(frame, photos), strict=True):
            stimuli.append(stimulus)
            matching.check_room(pixels := pixels + stimulus[1].size)
            if matching.is_spectral and stimulus[1].shape != stimuli[0][1].shape:
                raise InputError(
                    f"{photo.name}: its size is not that of {photos.items[0].name}, "
                    "so their spectra cannot be matched"
                )
        rows = []
        for index, rgba in enumerate(track(matching(stimuli), "Writing")):
            photo = photos.items[index]
            picture = pixels_on(rgba, kind, grey, partial(pool.draw, index))
            name = names[photo.source]
            write_bytes(folder / name, png_bytes(_turned(picture, photo, rotate)))
            mean, spread = np.round(measure(rgba, stimuli[index][1]) or (np.nan, np.nan), 2)
            rows.append({"file": name, "luminance": mean, "contrast": spread})
        write_csv(folder / "manifest.csv", rows)
    return Equated(len(rows), str(output.folder / "manifest.csv"), photos.skipped)


def _turned(picture: np.ndarray, photo: Sample, rotate: int) -> np.ndarray:
    """Turn the picture that was made of ``photo``, and mark it with where its face then lies."""
    landmarks, rotation = None, photo.rotation
    if photo.landmarks is not None:
        landmarks = framed_landmarks(len(picture), rotation)
    elif photo.framing and photo.framing.landmarks is not None:
        landmarks, rotation = np.reshape(photo.framing.landmarks, (-1, 2)), photo.framing.rotate
    if landmarks is not None:
        landmarks = geometry.turned(landmarks, rotate, picture.shape[1::-1])
    return as_stimulus(np.rot90(picture, rotate // 90), landmarks, rotation + rotate)
