"""Pictures of synthetic heads, with a manifest of how each was made."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from steadface.base import provenance, runtime, storage
from steadface.base.errors import InputError, check_choice
from steadface.base.formats import write_csv, write_json
from steadface.base.outputs import Output
from steadface.base.progress import track
from steadface.base.sharing import shareable
from steadface.samples.geometry import LANDMARKS
from steadface.stimuli import matching
from steadface.stimuli.backgrounds import KINDS, Backgrounds
from steadface.stimuli.heads import ALBEDOS, make_head
from steadface.stimuli.plan import Numbers, Plan, read_identities, read_parameter
from steadface.stimuli.renderer import Rendering, render_head
from steadface.stimuli.view import View

VERSION = 1
_SIZES = 16, 2048


class RenderResult(msgspec.Struct, frozen=True):
    version: int
    images: int
    identities: int
    manifest: str
    photographs: int  # In the pool of backgrounds. Fewer than images means that some recur.
    provenance: provenance.Provenance


def render(
    out: storage.PathLike,
    *,
    identities: int | str | Iterable[int] = 8,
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
    albedo: str = "equal",
    size: int = 200,
    grey: bool = False,
    background: str | int | None = None,
    backgrounds: storage.PathLike | None = None,
    luminance: float | None = None,
    contrast: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool | None = None,
) -> RenderResult:
    """Write PNG pictures of synthetic heads, ``manifest.csv`` and ``render.json`` into ``out``.

    Each parameter from ``yaw`` to ``expression_strength`` takes a value, a list (``[-30, 0, 30]``),
    steps (``"-90:90:15"``) or a range to draw from (``"-30:30"``). Every head is drawn in every
    combination of the listed values.

    Parameters
    ----------
    identities : how many heads, or a list of their numbers.
    count : pictures of each head in each combination.
    level : variation from 0 to 6. It draws whichever of yaw, pitch, x, y and scale are not given.
    yaw, pitch, roll : degrees to the right, upwards and anticlockwise.
    x, y : shift to the right and downwards, as a fraction of the frame.
    scale : at 1, crown to chin is about half of the frame.
    light_azimuth, light_elevation : degrees to the right of and above the camera; -25 and 30.
    expression : names such as ``"smile"``, or ``"all"``.
    expression_strength : from 0 (neutral) to 1, the default.
    albedo : ``"own"`` skin colours and hairstyles, an ``"equal"`` skin colour and short hair, or
        bald heads with ``"shared"`` paint.
    size : width and height in pixels.
    grey : write grey pictures.
    background : ``"none"`` (black), ``"noise"``, ``"scrambled"``, ``"natural"``,
        ``"transparent"`` or a grey level. By default ``"natural"`` if ``backgrounds`` is given,
        and else ``"none"``.
    backgrounds : a folder of photographs to use in place of the bundled ones.
    luminance, contrast : give each head this mean and this standard deviation of grey levels.
    seed : governs who the heads are, what is drawn from ranges, and the backgrounds.
    jobs, progress : see :func:`steadface.settings`.
    """
    given: dict[str, Any] = {
        "yaw": yaw,
        "pitch": pitch,
        "roll": roll,
        "x": x,
        "y": y,
        "scale": scale,
        "light_azimuth": light_azimuth,
        "light_elevation": light_elevation,
        "expression": expression,
        "expression_strength": expression_strength,
    }
    parameters = {
        name: read_parameter(name, value) for name, value in given.items() if value is not None
    }
    plan = Plan(read_identities(identities), parameters, level, count, seed)
    check_choice("albedo", albedo, ALBEDOS)
    _check_range("size", size, *_SIZES)
    _check_range("luminance", luminance, 0, 255)
    _check_range("contrast", contrast, 0, 127)
    _check_range("seed", seed, 0, 2**63 - 1)
    kind = _read_background(background, backgrounds)
    if backgrounds is not None and Path(out).resolve().is_relative_to(Path(backgrounds).resolve()):
        raise InputError(f"{out}: lies in {backgrounds}, so its heads would become backgrounds")
    pool = Backgrounds(kind if kind in KINDS else "none", backgrounds, seed)
    look = {"albedo": albedo, "size": size, "grey": grey, "background": kind}
    settings = asdict(plan) | look | {"luminance": luminance, "contrast": contrast}
    record = provenance.record(settings | {"backgrounds": backgrounds}, seed, pool.checksum)

    names = (_file_name(identity, number) for identity, number, _ in plan)
    output = Output(out, "render", ["manifest.csv", "render.json", *names])
    manifest = str(output.folder / "manifest.csv")
    heads = len(plan.identities)
    result = RenderResult(VERSION, plan.pictures, heads, manifest, pool.photographs, record)

    def write_picture(job: tuple[int, tuple[int, int, View]]) -> dict[str, Any]:
        index, (identity, number, view) = job
        head = head_of(identity)
        rendering = matching.match(render_head(head, view, size), luminance, contrast)
        name = _file_name(identity, number)
        _write_png(folder / name, _compose(rendering, kind, partial(pool.draw, index), grey))
        who = {"file": name, "identity": identity, "seed": seed, "skin_tone": head.skin_tone}
        return who | look | asdict(view) | _measurements(rendering)

    with runtime.settings(jobs=jobs, progress=progress), output.writing() as folder:
        head_of = lru_cache(2 * runtime.current().jobs)(
            partial(make_head, albedo=albedo, seed=seed)
        )
        rows = runtime.parallel_map(write_picture, enumerate(plan))
        write_csv(folder / "manifest.csv", track(rows, "Rendering", plan.pictures))
        write_json(folder / "render.json", shareable(result))
    return result


def _file_name(identity: int, number: int) -> str:
    return f"head-{identity:04}/{number:05}.png"


def _check_range(name: str, value: float | None, lowest: int, highest: int) -> None:
    if value is not None and not lowest <= value <= highest:
        raise InputError(f"{name} must lie in {lowest}..{highest}, not {value}")


def _read_background(background: str | int | None, folder: storage.PathLike | None) -> str:
    default = "none" if folder is None else "natural"
    kind = default if background is None else str(background).lower()
    if kind not in (*KINDS, "transparent", *map(str, range(256))):
        raise InputError(
            f"background must be {', '.join(KINDS)}, transparent or a grey level 0..255, "
            f"not {background!r}"
        )
    if folder is not None and kind not in ("natural", "scrambled"):
        raise InputError(f"{folder}: the background {kind} uses no photographs")
    return kind


def _compose(
    rendering: Rendering, kind: str, draw: Callable[[int], np.ndarray], grey: bool
) -> Image.Image:
    size = len(rendering.rgba)
    if kind == "transparent":
        return Image.fromarray(rendering.rgba).convert("LA" if grey else "RGBA")
    behind = draw(size) if kind in KINDS else np.full((size, size), int(kind), np.uint8)
    return Image.fromarray(rendering.over(behind, grey))


def _write_png(path: Path, picture: Image.Image) -> None:
    with storage.atomic_path(path) as partial_path:
        picture.save(partial_path, compress_level=1)


def _measurements(rendering: Rendering) -> dict[str, float | None]:
    """Luminance and contrast are empty where the head fills no pixel."""
    levels = matching.measure(rendering)
    columns = ["luminance", "contrast", *(f"{name}_{axis}" for name in LANDMARKS for axis in "xy")]
    values = [*(levels or (None, None)), *rendering.landmarks.ravel().tolist()]
    return {name: value and round(value, 2) for name, value in zip(columns, values, strict=True)}
