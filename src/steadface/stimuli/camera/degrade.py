"""What cameras and the world do to a picture. Each takes and returns uint8 pixels of one size."""

import io
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from steadface.samples.geometry import CANVAS_LANDMARKS, apply, fit_similarity

_GAMMA = 2.2
_WHITE, _READ_NOISE = 2000, 2  # In electrons, as in a small sensor.

# Outlines on the canvas, by their right halves: x from the face's middle line, and y.
_MIDDLE = 125.9
_MASK = (0, 122), (7, 123), (20, 128), (46, 130), (47, 150), (39, 174), (22, 192), (0, 198)
_STRAPS = ((44, 131), (52, 120)), ((42, 165), (51, 146))
_LENS = (5, 106), (20, 102), (39, 104), (41, 114), (36, 127), (22, 130), (10, 126), (5, 115)
_FRAME = ((0, 108), (6, 108)), ((39, 107), (50, 109))
_CLOTHS = (150, 195, 225), (235, 235, 238), (28, 28, 32), (150, 205, 190), (50, 65, 115)


def blur(pixels: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian blur whose standard deviation is ``sigma`` pixels."""
    if not sigma:
        return pixels.copy()
    values = pixels.astype(np.float32)
    return _to_bytes(cv2.GaussianBlur(values, (0, 0), sigma, borderType=cv2.BORDER_REFLECT))


def motion_blur(pixels: np.ndarray, length: float, rng: np.random.Generator) -> np.ndarray:
    """A streak of ``length`` pixels, in a random direction."""
    reach = int(length / 2) + 1
    path = length * np.linspace(-0.5, 0.5, 16 * reach) * np.exp(1j * rng.uniform(0, np.pi))
    taps = np.arange(-reach, reach + 1)[:, None]
    down, across = (np.maximum(1 - np.abs(taps - part), 0) for part in (path.imag, path.real))
    return cv2.filter2D(pixels, -1, down @ across.T / len(path), borderType=cv2.BORDER_REFLECT)


def darken(pixels: np.ndarray, stops: float, rng: np.random.Generator) -> np.ndarray:
    """The light halved ``stops`` times, with the shot and read noise that this brings out."""
    share = 0.5**stops
    electrons = (share * _WHITE * np.linspace(0, 1, 256) ** _GAMMA).astype(np.float32)
    # The picture holds the noise of full light already, so only the rest is added.
    deviation = np.sqrt((1 - share) * (electrons + _READ_NOISE**2))
    noise = cv2.LUT(pixels, deviation) * rng.standard_normal(pixels.shape, np.float32)
    counted = np.maximum(cv2.LUT(pixels, electrons) + noise, 0)
    return _to_bytes(255 * (counted / _WHITE) ** (1 / _GAMMA))


def add_noise(pixels: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise of ``sigma`` grey levels. Channels share it, so it survives going grey."""
    noise = sigma * rng.standard_normal(pixels.shape[:2], np.float32)
    return _to_bytes(pixels + (noise if pixels.ndim == 2 else noise[..., None]))


def lower_resolution(pixels: np.ndarray, width: int) -> np.ndarray:
    """The picture as a sensor ``width`` pixels wide would see it, enlarged again."""
    picture = Image.fromarray(pixels)
    height = max(1, round(width * picture.height / picture.width))
    small = picture.resize((width, height), Image.Resampling.BOX)
    return np.array(small.resize(picture.size, Image.Resampling.BICUBIC))


def occlude(
    pixels: np.ndarray,
    fraction: float,
    rng: np.random.Generator,
    box: tuple[float, float, float, float] | None = None,
) -> np.ndarray:
    """Hide ``fraction`` of the area of ``box`` behind a patch of random place and grey.

    ``box`` is left, top, right and bottom in pixels, and the whole picture by default.
    """
    left, top, right, bottom = box or (0, 0, pixels.shape[1], pixels.shape[0])
    extent = np.array([right - left, bottom - top])
    patch = np.sqrt(fraction) * extent
    corner = [left, top] + rng.random(2) * (extent - patch)
    (x0, y0), (x1, y1) = np.rint([corner, corner + patch]).clip(min=0).astype(int)
    hidden = pixels.copy()
    hidden[y0:y1, x0:x1] = rng.integers(256)
    return hidden


def jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    """The picture after being saved as a JPEG of ``quality`` 1 to 100."""
    return np.array(Image.open(io.BytesIO(jpeg_file(pixels, quality))))


def jpeg_file(pixels: np.ndarray, quality: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return file.getvalue()


def paint_mask(pixels: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A pleated mask of a usual colour, from the nose to the chin of a face with five landmarks."""
    face = _Face(pixels, landmarks)
    x, y = face.places()
    drop = rng.uniform(-2, 4) * np.array([1, 1, 1, 1, 0, 0, 0, 0])  # Some wear it lower.
    half = np.add(_MASK, np.column_stack([0 * drop, drop]))
    cover = face.cover([np.vstack([half, half[::-1] * (-1, 1)])], _both(_STRAPS), width=1.3)
    pleats = np.sin((y + x * x / 160) / rng.uniform(1.8, 2.8) + rng.uniform(0, 7))
    bulge = 1 - ((x - rng.normal(0, 10)) / 85) ** 2 - ((y - 142) / 105) ** 2
    cloth = rng.choice(_CLOTHS) * rng.uniform(0.8, 1)
    return face.painted(cover, (bulge + 0.05 * pleats)[..., None] * cloth)


def paint_sunglasses(
    pixels: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Dark glasses over the eyes of a face with five landmarks."""
    face = _Face(pixels, landmarks)
    lens = (np.array(_LENS) - (5, 110)) * rng.uniform(0.92, 1.1, 2) + (5, 110)
    cover = face.cover(_both([lens]), _both(_FRAME), width=2.6)
    sky = np.clip((116 - face.places()[1]) / 14, 0, 1) * rng.uniform(0, 35)
    return face.painted(cover, sky[..., None] + rng.uniform(8, 24) * rng.uniform(0.8, 1.2, 3))


class _Face:
    """Paints on a picture in the canvas's units, with x counted from the face's middle line."""

    def __init__(self, pixels: np.ndarray, landmarks: np.ndarray) -> None:
        self._pixels = pixels
        self._into_picture = fit_similarity(CANVAS_LANDMARKS - (_MIDDLE, 0), landmarks)

    def places(self) -> np.ndarray:
        """The x and the y of each pixel."""
        rows, columns = np.indices(self._pixels.shape[:2], np.float32)
        back = cv2.invertAffineTransform(self._into_picture)
        return np.moveaxis(cv2.transform(np.dstack([columns, rows]), back), 2, 0)

    def cover(self, shapes: list[np.ndarray], lines: list[np.ndarray], width: float) -> np.ndarray:
        """The share of each pixel under the rounded ``shapes`` and the ``lines``."""

        def fixed(points: np.ndarray) -> np.ndarray:
            return np.rint(16 * apply(self._into_picture, points)).astype(np.int32)

        cover = np.zeros(self._pixels.shape[:2], np.uint8)
        thickness = max(round(width * np.hypot(*self._into_picture[0, :2])), 1)
        cv2.fillPoly(cover, [fixed(_rounded(one)) for one in shapes], (255,), cv2.LINE_AA, 4)
        cv2.polylines(cover, list(map(fixed, lines)), False, (255,), thickness, cv2.LINE_AA, 4)
        return cv2.GaussianBlur(cover, (0, 0), 0.7) / np.float32(255)

    def painted(self, cover: np.ndarray, colours: np.ndarray) -> np.ndarray:
        if self._pixels.ndim == 2:
            return _to_bytes(self._pixels + cover * (colours.mean(axis=2) - self._pixels))
        return _to_bytes(self._pixels + cover[..., None] * (colours - self._pixels))


def _both(outlines: Iterable[ArrayLike]) -> list[np.ndarray]:
    return [np.multiply(outline, (side, 1)) for outline in outlines for side in (1, -1)]


def _rounded(outline: np.ndarray) -> np.ndarray:
    """Chaikin's cutting of corners."""
    for _ in range(2):
        step = np.roll(outline, -1, axis=0) - outline
        outline = np.stack([outline + step / 4, outline + 3 * step / 4], axis=1).reshape(-1, 2)
    return outline


def _to_bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)
