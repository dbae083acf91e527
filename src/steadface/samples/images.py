"""The one image reader. Every form of a picture leaves it as the same upright 8-bit pixels."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import AvifImagePlugin, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from steadface.base.errors import InputError


@dataclass(frozen=True)
class Encoded:
    """A picture file's content, where a data set holds many in one file."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


ImageLike = str | os.PathLike[str] | Encoded | Image.Image | np.ndarray

MAX_PIXELS = 120_000_000
IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm"}
    | {".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
# Named, because Pillow would otherwise hand a misnamed PostScript file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "PPM", "WEBP", "TIFF", "BMP", "GIF", "HEIF", "AVIF")
_TIFF_PHOTOMETRIC = 262

# We read pictures side by side, and these decoders would each take several cores.
register_heif_opener(decode_threads=1)
AvifImagePlugin.DEFAULT_MAX_THREADS = 1


def read_image(image: ImageLike) -> np.ndarray:
    """Return uint8 pixels, of shape (height, width) if grey and (height, width, 3) if not.

    The EXIF orientation is applied, and transparent parts are laid on black.
    """
    if isinstance(image, np.ndarray):
        return _from_array(image, "array")
    if isinstance(image, Image.Image):
        try:
            return _from_pillow(image, "image")
        except OSError as error:  # Pillow decodes an opened file only now.
            raise InputError(f"image: damaged picture ({error})") from error
    if isinstance(image, str | os.PathLike | Encoded):
        return _from_file(image if isinstance(image, Encoded) else Path(image))
    raise InputError(f"an image is a path, a Pillow image or an array, not {type(image).__name__}")


def is_picture(path: Path) -> bool:
    """Whether a file starts as a picture does. Quick, since nothing is decoded."""
    try:
        with Image.open(path, formats=_FORMATS):
            return True
    except Exception:  # Decoders raise many classes at a damaged file.
        return False


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """The 8-bit luma (ITU-R 601) of pixels from :func:`read_image`."""
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))


def to_rgb(pixels: np.ndarray) -> np.ndarray:
    """Three channels, from pixels from :func:`read_image`."""
    return pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)


def _from_file(path: Path | Encoded) -> np.ndarray:
    try:
        file = io.BytesIO(path.content) if isinstance(path, Encoded) else path
        with Image.open(file, formats=_FORMATS) as picture:
            return _from_pillow(picture, str(path))
    except (InputError, MemoryError):
        raise
    except UnidentifiedImageError:
        cause = "not a picture, or damaged"
        if isinstance(path, Path) and path.stat().st_size == 0:
            cause = "the file is empty"
        elif str(path).lower().endswith((".tif", ".tiff")):
            cause += ", or a rare kind of TIFF, such as 16-bit grey with alpha; save it as PNG"
    except Image.DecompressionBombError:
        cause = f"more than the limit of {MAX_PIXELS:,} pixels"
    except Exception as error:  # Decoders raise many classes at a damaged file.
        cause = getattr(error, "strerror", None) or f"damaged picture ({str(error).strip()})"
    raise InputError(f"{path}: {cause}")


def _from_pillow(picture: Image.Image, name: str) -> np.ndarray:
    _check_size(*picture.size, name)
    zero_is_white = getattr(picture, "tag_v2", {}).get(_TIFF_PHOTOMETRIC) == 0
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):  # Pillow's own conversion would clip 16 bits, not scale them.
        deep = np.asarray(picture).clip(0, 65535).astype(np.uint16)
        deep = ~deep if zero_is_white else deep  # Pillow sees to this only at 8 bits.
        deep[deep == picture.info.get("transparency", 0)] = 0
        return _from_array(deep, name)
    if picture.mode != "F":
        base = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        mode = base + "A" if picture.has_transparency_data else base
        picture = picture if picture.mode == mode else picture.convert(mode)  # Spares a copy.
    return _from_array(np.asarray(picture), name)


def _from_array(array: np.ndarray, name: str) -> np.ndarray:
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise InputError(
            f"{name}: shape {array.shape} is no picture; "
            "expected (height, width), (height, width, 3) or (height, width, 4)"
        )
    _check_size(array.shape[1], array.shape[0], name)
    pixels = _to_bytes(array, name)
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        colour, alpha = pixels[..., :-1].astype(np.uint16), pixels[..., -1:]
        pixels = ((colour * alpha + 127) // 255).astype(np.uint8)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    return np.ascontiguousarray(pixels)


def _to_bytes(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind == "u" and array.dtype.itemsize == 2:
        return (array >> 8).astype(np.uint8)
    if array.dtype.kind == "f":
        check_unit_range(array, name)
        return np.rint(array.astype(np.float32) * 255).astype(np.uint8)
    raise InputError(f"{name}: pixels must be uint8, uint16 or float in 0..1, not {array.dtype}")


def check_unit_range(array: np.ndarray, name: str) -> None:
    """Refuse float pixels outside 0..1, allowing for rounding in the user's own arithmetic."""
    low, high = array.min(), array.max()
    if np.isnan(low):
        raise InputError(f"{name}: the pixels hold NaN")
    if low < -1e-3 or high > 1 + 1e-3:
        raise InputError(f"{name}: float pixels must lie in 0..1, but span {low:g}..{high:g}")


def _check_size(width: int, height: int, name: str) -> None:
    if min(width, height) < 2:
        raise InputError(f"{name}: {width}×{height} pixels is too small for a picture")
    if width * height > MAX_PIXELS:
        raise InputError(f"{name}: {width}×{height} is over the limit of {MAX_PIXELS:,} pixels")
