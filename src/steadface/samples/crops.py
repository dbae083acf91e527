"""Crops: boxes on the 250×250 canvas of an aligned face, scaled to the picture that arrives."""

import re
from collections.abc import Sequence
from math import ceil

import numpy as np
from PIL import Image

from steadface.base.errors import InputError
from steadface.samples.marks import framing_of

Box = tuple[float, float, float, float]
CropLike = str | Sequence[float]

CANVAS_SIZE = 250
WHOLE: Box = (0.0, 0.0, 250.0, 250.0)
NAMED_CROPS: dict[str, Box] = {
    "whole": WHOLE,
    "face": (80.0, 60.0, 170.0, 190.0),
    "arcface": (59.5, 51.5, 192.7, 184.7),
}
# The three cut-outs of Pinto & Cox's journal manuscript.
PAPER_CROPS: tuple[Box, ...] = (WHOLE, (50.0, 50.0, 200.0, 200.0), (88.0, 63.0, 163.0, 188.0))


class AmbiguousSizeError(InputError):
    """A picture that may be a canvas or a crop. Whoever knows its name puts that in front."""


def parse_crop(crop: CropLike) -> Box:
    """Parse a name, four numbers or their text into a box (left, top, right, bottom)."""
    if isinstance(crop, str) and crop.strip().lower() in NAMED_CROPS:
        return NAMED_CROPS[crop.strip().lower()]
    try:
        numbers = re.split(r"[,;\s]+", crop.strip("()[] ")) if isinstance(crop, str) else crop
        left, top, right, bottom = map(float, numbers)
    except (TypeError, ValueError):
        raise InputError(
            f"crop {crop!r}: expected {', '.join(NAMED_CROPS)} or left,top,right,bottom"
        ) from None
    if not (0 <= left <= right - 1 < CANVAS_SIZE and 0 <= top <= bottom - 1 < CANVAS_SIZE) or (
        max(right, bottom) > CANVAS_SIZE
    ):
        raise InputError(
            f"crop {crop!r}: left,top,right,bottom must enclose part of the 250×250 canvas"
        )
    return left, top, right, bottom


def is_canvas(pixels: np.ndarray) -> bool:
    """Whether a picture has the size of a canvas, or of an enlarged one, and is no stimulus."""
    height, width = pixels.shape[:2]
    framing = framing_of(pixels)
    return height == width and width % CANVAS_SIZE == 0 and (not framing or framing.is_canvas)


def is_aligned(pixels: np.ndarray, size: tuple[int, int] | None) -> bool:
    """Whether a picture counts as an aligned face: a canvas, or a crop of a model's ``size``."""
    return is_canvas(pixels) or pixels.shape[1::-1] == size


def is_enlarged(pixels: np.ndarray) -> bool:
    return is_canvas(pixels) and len(pixels) > CANVAS_SIZE


def is_surely_canvas(pixels: np.ndarray, if_canvas: CropLike = "", if_crop: CropLike = "") -> bool:
    """Tell a canvas from a ready-made crop, and refuse a picture that could be either.

    ``if_canvas`` and ``if_crop`` are the values of ``--crop`` that would settle it, if any would.
    """
    if not is_enlarged(pixels):
        return is_canvas(pixels)
    canvas_step, crop_step = (
        f"give --crop {_spelled(crop)} or " if crop else "" for crop in (if_canvas, if_crop)
    )
    raise AmbiguousSizeError(
        f"a picture of {len(pixels)}×{len(pixels)} may be an enlarged canvas or a ready-made crop; "
        f"for a canvas, {canvas_step}reduce it to 250×250, and for a crop, {crop_step}resize it to "
        "any size that is no multiple of 250"
    )


def _spelled(crop: CropLike) -> str:
    """Write a crop as ``--crop`` takes it."""
    box = parse_crop(crop)
    names = (name for name, named in NAMED_CROPS.items() if named == box)
    return next(names, ",".join(f"{edge:g}" for edge in box))


def onto_canvas(grey: np.ndarray) -> np.ndarray:
    """Put a ready-made crop where the ``arcface`` crop lies, and repeat its edges around it."""
    left, top, right, bottom = map(round, NAMED_CROPS["arcface"])
    width = min(max(round(grey.shape[1] * (bottom - top) / len(grey)), 1), CANVAS_SIZE - 4)
    left = (left + right - width) // 2
    margins = (top, CANVAS_SIZE - bottom), (left, CANVAS_SIZE - left - width)
    return np.pad(cut(grey, WHOLE, (width, bottom - top)), margins, "edge")


def cut(
    pixels: np.ndarray,
    box: Box,
    size: tuple[int, int] | None = None,
    resample: Image.Resampling = Image.Resampling.LANCZOS,
) -> np.ndarray:
    """Cut ``box`` out of 8-bit pixels, resized to ``size`` (width, height) if one is given."""
    left, top, right, bottom = _scaled(box, pixels)
    size = size or (max(round(right - left), 1), max(round(bottom - top), 1))
    # Crop first, so that the resize does not blend in what lies outside the box.
    x, y = int(left), int(top)
    part = np.asarray(pixels)[y : ceil(bottom - 1e-6), x : ceil(right - 1e-6)]
    height, width = part.shape[:2]
    inner = left - x, top - y, min(right - x, width), min(bottom - y, height)
    if inner == (0, 0, *size):
        return part.copy()
    if resample != Image.Resampling.LANCZOS:
        return np.asarray(Image.fromarray(part).resize(size, resample, inner))
    from steadface.samples.resampling import resize_lanczos  # Numba is slow to import.

    return resize_lanczos(part, size, inner)


def cut_to_longer_side(
    pixels: np.ndarray, box: Box, side: int, resample: Image.Resampling = Image.Resampling.LANCZOS
) -> np.ndarray:
    """Cut ``box`` out and resize it, keeping its proportions, until its longer side is ``side``."""
    left, top, right, bottom = _scaled(box, pixels)
    zoom = side / max(right - left, bottom - top)
    size = max(round((right - left) * zoom), 1), max(round((bottom - top) * zoom), 1)
    return cut(pixels, box, size, resample)


def cut_to_square(grey: np.ndarray, box: Box, side: int) -> np.ndarray:
    """Cut as :func:`cut_to_longer_side` does, and centre the result on a black square."""
    if box == WHOLE and grey.shape == (side, side):
        return grey
    resized = cut_to_longer_side(grey, box, side)
    height, width = resized.shape
    top, left = side // 2 - height // 2, side // 2 - width // 2
    square = np.zeros((side, side), np.uint8)
    square[top : top + height, left : left + width] = resized
    return square


def _scaled(box: Box, pixels: np.ndarray) -> Box:
    height, width = pixels.shape[:2]
    left, top, right, bottom = box
    return (
        left * width / CANVAS_SIZE,
        top * height / CANVAS_SIZE,
        right * width / CANVAS_SIZE,
        bottom * height / CANVAS_SIZE,
    )
