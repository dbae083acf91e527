"""Pictures and movies of synthetic heads or other objects, with a manifest of how each was made."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from steadface.base import runtime, storage
from steadface.base.digests import digest
from steadface.base.errors import InputError, check_range
from steadface.base.formats import write_csv, write_json
from steadface.base.outputs import Output, stimuli_checksum
from steadface.base.provenance import Provenance, record
from steadface.base.results import Result
from steadface.base.sharing import shareable
from steadface.samples.marks import png_bytes
from steadface.stimuli.camera.backgrounds import KINDS, Backgrounds, read_background, uniform_level
from steadface.stimuli.camera.movies import write_movie
from steadface.stimuli.cast import Cast
from steadface.stimuli.matching.statistics import LowLevelMatching, read_properties
from steadface.stimuli.plan import Numbers, Plan, read_identities, read_parameters
from steadface.stimuli.rendering.view import SIZES
from steadface.stimuli.stimulus_set import ManifestRow, StimulusSet

VERSION = 1


class RenderResult(Result, frozen=True, omit_defaults=True):
    """The result of :func:`steadface.render`. Its table is the manifest, with a row a picture.

    Examples
    --------
    >>> import steadface
    >>> steadface.render("heads", identities=1, yaw="0,30", size=32).to_frame().yaw.tolist()
    [0.0, 30.0]
    """

    version: int
    images: int
    identities: int
    manifest: str
    photographs: int  # In the pool of backgrounds. Fewer than images means that some recur.
    provenance: Provenance
    checksum: str = ""  # Of the files as written, by which a folder without its record is known.

    _headline = "images", "identities", "manifest"


def render(
    out: storage.PathLike,
    *,
    identities: int | str | Iterable[int] | None = None,
    objects: storage.PathLike | None = None,
    count: int = 1,
    level: int = 0,
    yaw: Numbers | None = None,
    pitch: Numbers | None = None,
    roll: Numbers | None = None,
    x: Numbers | None = None,
    y: Numbers | None = None,
    scale: Numbers | None = None,
    light_azimuth: Numbers | None = None,
    light_elevation: Numbers | None = None,
    expression: str | Iterable[str] | None = None,
    expression_strength: Numbers | None = None,
    gaze_yaw: Numbers | None = None,
    gaze_pitch: Numbers | None = None,
    rotate: Numbers | None = None,
    lamp: str | Iterable[str] | None = None,
    wear: str | Iterable[str] | None = None,
    wear_style: Numbers | None = None,
    motion: Numbers | None = None,
    darkness: Numbers | None = None,
    jpeg: Numbers | None = None,
    sex: Numbers | Iterable[str] | None = None,
    age: Numbers | None = None,
    caricature: Numbers | None = None,
    morph: Numbers | None = None,
    towards: int | None = None,
    albedo: str = "equal",
    size: int = 200,
    grey: bool = False,
    background: str | int | None = None,
    backgrounds: storage.PathLike | None = None,
    luminance: float | None = None,
    contrast: float | None = None,
    match: str | Iterable[str] | None = None,
    oval: bool = False,
    movie: bool = False,
    fps: float = 25,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool | None = None,
) -> RenderResult:
    """Write PNG pictures of synthetic heads, ``manifest.csv`` and ``render.json`` into ``out``.

    Each parameter from ``yaw`` to ``morph`` takes a value, a list (``[-30, 0, 30]``),
    steps (``"-90:90:15"``) or a range to draw from (``"-30:30"``). Every head is drawn in every
    combination of the listed values.

    Parameters
    ----------
    out
        The folder to write. A second run replaces what the first wrote there.
    identities
        How many heads, or a list of their numbers. By default 8, or all of the meshes.
    objects
        In place of heads, ``"chairs"``, ``"paperclips"``, a mesh or a folder of meshes.
    count
        Pictures of each head in each combination.
    level
        Variation from 0 to 6. It draws whichever of yaw, pitch, x, y and scale are not given.
    yaw, pitch, roll
        Degrees to the right, upwards and anticlockwise.
    x, y
        Shift to the right and downwards, as a fraction of the frame.
    scale
        At 1, crown to chin is about half of the frame.
    light_azimuth, light_elevation
        Degrees to the right of and above the camera; -25 and 30.
    expression
        Names such as ``"smile"``, or ``"all"``.
    expression_strength
        From 0 (neutral) to 1, the default.
    gaze_yaw, gaze_pitch
        Degrees by which the eyes turn in the head, to the right and upwards.
    rotate
        Degrees anticlockwise of the finished picture, light and all. 180 inverts it.
    lamp
        ``"soft"``, the default, or ``"hard"``, a flash in a dark room.
    wear
        ``"nothing"``, ``"mask"``, ``"sunglasses"``, ``"glasses"``, or as ``"mask+glasses"``.
    wear_style
        A number that picks their colour and cut. 0 is a blue mask and black frames.
    motion
        The length in pixels of a streak in a random direction.
    darkness
        How many times the light is halved. The sensor's noise then shows.
    jpeg
        The picture looks as if saved at this quality, from 1 to 100, which is no compression.
    sex, age
        ``"female"``, ``"male"`` or 0 to 1; 25 to 90 years. By default each head's own.
    caricature
        0 is the average, 1 the head itself, more a caricature, and -1 its anti-face.
    morph, towards
        How far each head goes, from 0 to 1, towards the head of that number.
    albedo
        ``"own"`` skin colours and hairstyles, an ``"equal"`` skin colour and short hair, or bald
        heads with ``"shared"`` paint.
    size
        Width and height in pixels.
    grey
        Write grey pictures.
    background
        ``"none"`` (black), ``"noise"``, ``"scrambled"``, ``"natural"``, ``"transparent"`` or a grey
        level. By default ``"natural"`` if ``backgrounds`` is given, and else ``"none"``.
    backgrounds
        A folder of photographs to use in place of the bundled ones.
    luminance, contrast
        Give each inner face this mean and this deviation of grey levels.
    match
        What the whole set shares, as in :func:`steadface.equate`.
    oval
        Show only the inner face.
    movie, fps
        Write each head's pictures as the frames of one MP4 file, at this rate.
    seed
        Governs who the heads are, what is drawn from ranges, and the backgrounds.
    jobs, progress
        See :func:`steadface.settings`.

    Returns
    -------
    RenderResult
        A result with the counts of ``images`` and ``identities``, the path of the ``manifest``, the
        count of ``photographs`` in the pool of backgrounds, and the run's ``provenance``.

    Examples
    --------
    >>> import steadface, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result = steadface.render(folder, identities=2, yaw=[-30, 0, 30], size=64)
    >>> result.images
    6
    """
    parameters = read_parameters(locals())
    check_range("size", size, *SIZES)
    check_range("seed", seed, 0, 2**63 - 1)
    cast = Cast(objects, albedo, seed)
    identities = (len(cast.paths) or 8) if identities is None else identities
    plan = Plan(read_identities(identities), parameters, level, count, seed)
    kind = read_background(background, backgrounds)
    if movie:
        _check_movie(fps, size, kind)
    if backgrounds is not None and Path(out).resolve().is_relative_to(Path(backgrounds).resolve()):
        raise InputError(f"{out}: lies in {backgrounds}, so its heads would become backgrounds")
    pool = Backgrounds(kind if kind in KINDS else "none", backgrounds, seed)
    matching = LowLevelMatching(read_properties(match), luminance, contrast, uniform_level(kind))
    stimuli = StimulusSet(plan, cast, towards, size, grey, oval, kind, pool, matching, movie)

    settings = asdict(plan) | stimuli.look | {"luminance": luminance, "contrast": contrast}
    settings |= {"backgrounds": backgrounds, "objects": objects, "towards": towards, "oval": oval}
    settings |= {"match": matching.properties, "fps": fps if movie else None}
    checksum = pool.checksum if objects is None else digest(pool.checksum, cast.checksum)
    with runtime.settings(jobs=jobs, progress=progress):
        return _write(stimuli, out, fps, record(settings, seed, checksum))


def _write(
    stimuli: StimulusSet, out: storage.PathLike, fps: float, provenance: Provenance
) -> RenderResult:
    plan = stimuli.plan
    names = ["manifest.csv", "render.json", *map(stimuli.file_of, plan)]
    output = Output(out, "render", names)
    manifest, photographs = str(output.folder / "manifest.csv"), stimuli.backgrounds.photographs
    heads = len(plan.identities)
    with output.writing() as folder:
        if stimuli.movie:
            rows = _write_movies(stimuli, folder, fps)
        else:
            rows = list(stimuli.pictures(partial(_write_still, folder)))
        write_csv(folder / "manifest.csv", rows)
        checksum = stimuli_checksum(folder, names)
        result = RenderResult(
            VERSION, plan.pictures, heads, manifest, photographs, provenance, checksum
        )
        write_json(folder / "render.json", shareable(result))
    return result


def _check_movie(fps: float, size: int, background: str) -> None:
    check_range("fps", fps, 1, 240)
    if size % 2:
        raise InputError(f"the size of a movie must be even, not {size}")
    if background == "transparent":
        raise InputError("a movie cannot have a transparent background")


def _write_still(folder: Path, row: ManifestRow, pixels: np.ndarray) -> ManifestRow:
    storage.write_bytes(folder / row["file"], png_bytes(pixels))
    return row


def _write_movies(stimuli: StimulusSet, folder: Path, fps: float) -> list[ManifestRow]:
    rows = []

    def frames(scene: Iterable[tuple[ManifestRow, np.ndarray]]) -> Iterator[np.ndarray]:
        for row, pixels in scene:
            rows.append(row)
            yield pixels

    every_frame = stimuli.pictures(lambda row, pixels: (row, pixels))
    for name, scene in groupby(every_frame, lambda frame: frame[0]["file"]):
        write_movie(folder / name, frames(scene), stimuli.size, fps)
    return rows
