"""What lies behind a head: black, white noise, or photographs, whole or phase-scrambled."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from importlib.resources import files
from itertools import filterfalse
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import fft

from steadface.base.cluster import Portable
from steadface.base.digests import digest, file_digest
from steadface.base.errors import InputError, check_choice
from steadface.base.storage import PathLike
from steadface.datasets.folders import list_images
from steadface.samples.images import is_picture, read_image
from steadface.stimuli.camera.compositing import composite

KINDS = ("none", "noise", "scrambled", "natural")

# The samples that are installed with these packages and show no face, human or animal.
_BUNDLED = {
    "skimage": (
        "data/brick.png",
        "data/coffee.png",
        "data/grass.png",
        "data/gravel.png",
        "data/motorcycle_left.png",
        "data/rocket.jpg",
    ),
    "sklearn": ("datasets/images/china.jpg", "datasets/images/flower.jpg"),
}
_SMALLEST_CROP = 0.45  # Of a photograph's shorter side.
_LONGEST_SIDE = 1536  # Larger photographs are reduced as they are read.
_ORDER, _PICTURE = 7001, 7002  # Random streams, apart from those that callers count from 0.


class Backgrounds(Portable):
    """An endless sequence of backgrounds, each of which depends on the seed and its index alone.

    Every run of ``photographs`` indices uses each photograph once, in a new random order, so none
    is tied to a head. A crop's place and size are continuous draws, so none comes twice.
    """

    def __init__(self, kind: str, folder: PathLike | None = None, seed: int = 0) -> None:
        check_choice("background", kind, KINDS)
        self.kind, self.seed, self._folder = kind, seed, folder
        self.photographs = len(self._paths)  # 0 for the kinds that use none.

    @cached_property
    def _paths(self) -> list[Path]:
        """The bundled photographs lie elsewhere on each machine."""
        return _list_photographs(self._folder) if self.kind in ("scrambled", "natural") else []

    @cached_property
    def _read(self) -> Callable[[Path], Image.Image]:
        return lru_cache(maxsize=16)(_read_photograph)

    @cached_property
    def checksum(self) -> str:
        return digest(self.kind, [file_digest(path) for path in self._paths])

    def draw(self, index: int, size: int) -> np.ndarray:
        """uint8 pixels of shape (size, size, 3)."""
        if self.kind == "none":
            return np.zeros((size, size, 3), np.uint8)
        rng = np.random.default_rng([_PICTURE, index, self.seed])
        if self.kind == "noise":
            return rng.integers(256, size=(size, size, 1), dtype=np.uint8).repeat(3, axis=2)
        run, place = divmod(index, self.photographs)
        order = np.random.default_rng([_ORDER, run, self.seed]).permutation(self.photographs)
        crop = _random_crop(self._read(self._paths[order[place]]), size, rng)
        pixels = crop if self.kind == "natural" else scramble_phase(crop, rng)
        return np.dstack([pixels] * (3 // pixels.shape[2]))


def read_background(background: str | int | None, folder: PathLike | None = None) -> str:
    """One of ``KINDS``, "transparent" or a grey level."""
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


def uniform_level(kind: str) -> int | None:
    """The grey level of a background of :func:`read_background`, if it has only one."""
    return 0 if kind == "none" else int(kind) if kind.isdigit() else None


def pixels_on(
    rgba: np.ndarray, kind: str, grey: bool, draw: Callable[[int], np.ndarray]
) -> np.ndarray:
    """``rgba`` on a background of :func:`read_background`. ``draw`` gives a square of ``KINDS``."""
    if kind == "transparent":
        return np.asarray(Image.fromarray(rgba).convert("LA" if grey else "RGBA"))
    height, width, _ = rgba.shape
    side = max(height, width)
    behind = draw(side) if kind in KINDS else np.full((side, side), int(kind), np.uint8)
    return composite(rgba, behind[:height, :width], grey)


def scramble_phase(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Keep the amplitude spectrum of (height, width, channels) pixels, and lose all their form."""
    shape = pixels.shape[:2]
    # The phases of real noise have the symmetry that keeps the result real.
    shift = fft.rfft2(rng.standard_normal(shape, np.float32))
    shift /= np.abs(shift) + 1e-20
    shift[0, 0] = 1
    spectrum = fft.rfft2(pixels.astype(np.float32), axes=(0, 1)) * shift[..., None]
    return np.rint(fft.irfft2(spectrum, shape, axes=(0, 1))).clip(0, 255).astype(np.uint8)


def _list_photographs(folder: PathLike | None) -> list[Path]:
    if folder is None:
        return [Path(str(files(name) / file)) for name in _BUNDLED for file in _BUNDLED[name]]
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such folder of backgrounds")
    paths = list_images(folder)
    for path in filterfalse(is_picture, paths):
        read_image(path)  # Names the cause now, not at the file's turn.
    return paths


def _read_photograph(path: Path) -> Image.Image:
    picture = Image.fromarray(read_image(path))
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return picture


def _random_crop(photograph: Image.Image, size: int, rng: np.random.Generator) -> np.ndarray:
    side = min(photograph.size) * rng.uniform(_SMALLEST_CROP, 1)
    left, top = rng.random(2) * (np.array(photograph.size) - side)
    box = (left, top, left + side, top + side)
    resized = photograph.resize((size, size), Image.Resampling.BILINEAR, box)
    if rng.random() < 0.5:
        resized = resized.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return np.asarray(resized).reshape(size, size, -1)
