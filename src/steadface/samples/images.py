"""The one image reader. Every form of a picture leaves it as the same upright 8-bit pixels."""

import io
import os
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Protocol, cast, runtime_checkable

import cv2
import numpy as np
from PIL import AvifImagePlugin, ExifTags, Image, ImageCms, JpegImagePlugin, UnidentifiedImageError
from pillow_heif import register_heif_opener

from steadface.base.errors import InputError
from steadface.samples.marks import Framing, framing_of, mark_of, marked, read_mark


@dataclass(frozen=True, eq=False)
class InMemory:
    """A picture that has no file of its own: an array, a rendering, or a file's bytes in a pack."""

    name: str
    content: "bytes | Image.Image | HasPixels" = field(repr=False)

    def __str__(self) -> str:
        return self.name


@runtime_checkable
class HasPixels(Protocol):
    """An object that NumPy reads as pixels, such as a rendering."""

    def __array__(self) -> np.ndarray: ...


ImageLike = str | os.PathLike[str] | InMemory | Image.Image | np.ndarray | HasPixels

MAX_PIXELS = 120_000_000
IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".jfi", ".jif", ".pjpeg", ".pjp", ".mpo"}
    | {".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx"}
    | {".png", ".apng", ".webp", ".tif", ".tiff", ".bmp", ".dib", ".gif"}
    | {".heic", ".heif", ".hif", ".avif", ".pbm", ".pgm", ".pnm", ".ppm"}
)
# Named, because Pillow would otherwise hand a misnamed PostScript file to Ghostscript.
_FORMATS = ("BARE JPEG", "PNG", "PPM", "WEBP", "TIFF", "BMP", "GIF", "HEIF", "AVIF", "JPEG2000")
_TIFF_PHOTOMETRIC = 262
# EXIF orientations from 5 on are transposed first. These are then flipped, by OpenCV's codes.
_TRANSPOSED = (5, 6, 7, 8)
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
_PROFILE_MODES = {"GRAY": "L", "RGB": "RGB", "CMYK": "CMYK"}
_DARKEST_WHITE = 16  # A picture in which no 8-bit value reaches this looks black.


class _BareJpeg(JpegImagePlugin.JpegImageFile):
    def _read_dpi_from_exif(self) -> None:
        """Skip the resolution: we need none, and Pillow refuses a sound file over an odd one."""

    def decode_rgb(self) -> np.ndarray:
        """Decode straight into an array. Copying out of Pillow takes as long as decoding."""
        rgbx = np.empty((self.height, self.width, 4), np.uint8)
        self.im = Image.frombuffer("RGBX", self.size, rgbx, "raw", "RGBX", 0, 1).im
        self.load()
        return cv2.cvtColor(rgbx, cv2.COLOR_RGBA2RGB)


Image.register_open("BARE JPEG", _BareJpeg, lambda start: start.startswith(b"\xff\xd8\xff"))
# We read pictures side by side, and these decoders would each take several cores.
register_heif_opener(decode_threads=1)
AvifImagePlugin.DEFAULT_MAX_THREADS = 1


def read_image(image: ImageLike) -> np.ndarray:
    """Return uint8 pixels, of shape (height, width) if grey and (height, width, 3) if not.

    The EXIF orientation is applied, and transparent parts are laid on black. What steadface
    wrote keeps its mark.
    """
    pixels = _read(image, in_srgb=False)
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return pixels
    colour, alpha = pixels[..., :-1].astype(np.uint16), pixels[..., -1:]
    on_black = ((colour * alpha + 127) // 255).astype(np.uint8)
    return marked(on_black[..., 0] if pixels.shape[2] == 2 else on_black, mark_of(pixels))


def read_rgba(image: ImageLike) -> np.ndarray:
    """Return a picture as a viewer shows it: uint8 sRGB, by its colour profile, with its alpha."""
    return np.array(Image.fromarray(_read(image, in_srgb=True)).convert("RGBA"))


def read_framing(image: Path | InMemory | np.ndarray) -> Framing | None:
    """Return the framing of a stimulus, without decoding a file."""
    content = image.content if isinstance(image, InMemory) else image
    if isinstance(content, np.ndarray):
        return framing_of(content)
    if not isinstance(content, Path | bytes):
        return framing_of(read_image(image))
    with (
        suppress(Exception),  # Reading the picture will name the fault.
        _bytes_of(cast(Path | InMemory, image)) as file,
        Image.open(file, formats=["PNG"]) as picture,
    ):
        mark = read_mark(picture, str(image), image if isinstance(image, Path) else None)
        return mark.framing if mark else None
    return None


def _read(image: ImageLike, in_srgb: bool) -> np.ndarray:
    """Return marked uint8 pixels, with any alpha channel."""
    if isinstance(image, str | os.PathLike):  # First, since NumPy's strings also have pixels.
        return _from_file(Path(image), in_srgb)
    name, content = (image.name, image.content) if isinstance(image, InMemory) else ("", image)
    if isinstance(content, Image.Image):
        name, file = name or "image", getattr(content, "filename", None)
        try:
            mark = read_mark(content, name, Path(os.fsdecode(file)) if file else None)
            return marked(_from_pillow(content, name, in_srgb), mark)
        except OSError as error:  # Pillow decodes an opened file only now.
            raise InputError(f"{name}: damaged picture ({error})") from error
    if isinstance(content, HasPixels):
        array = np.asanyarray(content)
        return marked(_from_array(np.asarray(array), name or "array"), mark_of(array))
    if isinstance(image, InMemory):
        return _from_file(image, in_srgb)
    raise InputError(f"an image is a path, a Pillow image or an array, not {type(image).__name__}")


def is_image(value: object) -> bool:
    """Whether it is one picture in memory, as against a path or many pictures."""
    if isinstance(value, np.ndarray):
        return value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4)
    return isinstance(value, Image.Image | InMemory) or hasattr(value, "rgba")


def as_picture(image: ImageLike, name: str) -> Path | InMemory:
    """Return a file's path, or else the picture under ``name``."""
    if isinstance(image, Path | InMemory):
        return image
    if isinstance(image, str | os.PathLike):
        return Path(image)
    if isinstance(image, Image.Image):  # It reads its file lazily, and is not safe for threads.
        pixels = _read(image, in_srgb=False)
        return InMemory(name, image.copy() if image.info.get("icc_profile") else pixels)
    if isinstance(image, HasPixels):
        return InMemory(name, image)
    raise InputError(f"{name}: expected a path, a Pillow image or an array, not {image!r:.40}")


def is_picture(path: Path) -> bool:
    """Whether a file starts as a picture does. Quick, since nothing is decoded."""
    try:
        with Image.open(path, formats=_FORMATS):
            return True
    except Exception:  # Decoders raise many classes at a damaged file.
        return False


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """Convert pixels from :func:`read_image` to 8-bit luma (ITU-R 601)."""
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))


def to_rgb(pixels: np.ndarray) -> np.ndarray:
    """Give pixels from :func:`read_image` three channels."""
    if pixels.ndim == 3:
        return pixels
    return marked(np.repeat(pixels[..., None], 3, axis=2), mark_of(pixels))


def _from_file(path: Path | InMemory, in_srgb: bool) -> np.ndarray:
    try:
        with _bytes_of(path) as file, Image.open(file, formats=_FORMATS) as picture:
            deep_colour = picture.mode == "RGB" and ";16" in str(picture.tile)
            mark = read_mark(picture, str(path), path if isinstance(path, Path) else None)
            pixels = marked(_from_pillow(picture, str(path), in_srgb), mark)
        return _with_low_bytes(path) if deep_colour and pixels.max() < _DARKEST_WHITE else pixels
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


def _bytes_of(path: Path | InMemory) -> BinaryIO:
    """Open a file. Given a path, Pillow would map it, and scramble a rotated grey TIFF."""
    return path.open("rb") if isinstance(path, Path) else io.BytesIO(cast(bytes, path.content))


def _with_low_bytes(path: Path | InMemory) -> np.ndarray:
    """Read 16-bit colour whole. Pillow keeps only the high bytes, which 12 bits hardly reach."""
    with _bytes_of(path) as file:
        content = np.frombuffer(file.read(), np.uint8)
    bgr = cv2.imdecode(content, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    return _from_array(np.asarray(bgr)[..., ::-1], str(path))


def _from_pillow(picture: Image.Image, name: str, in_srgb: bool) -> np.ndarray:
    _check_size(*picture.size, name)
    profile = picture.info.get("icc_profile") if in_srgb else None
    if profile and picture.mode == "CMYK":
        return _upright(_to_srgb(picture, profile, name), picture)
    pixels = _upright(_as_stored(picture, name), picture)
    return _to_srgb(Image.fromarray(pixels), profile, name) if profile else pixels


def _as_stored(picture: Image.Image, name: str) -> np.ndarray:
    """Decode a picture to uint8, whichever way up it lies."""
    if isinstance(picture, _BareJpeg) and picture.mode == "RGB":
        return picture.decode_rgb()
    zero_is_white = getattr(picture, "tag_v2", {}).get(_TIFF_PHOTOMETRIC) == 0
    picture.load()  # A TIFF is turned here, and loses its tag.
    if picture.mode.startswith(("I", "F")):  # Pillow's own conversion would clip, not scale.
        deep = np.asarray(picture)
        pixels = _deep_to_bytes(deep, name)
        pixels = ~pixels if zero_is_white else pixels  # Pillow sees to this only at 8 bits.
        if "transparency" in picture.info:
            pixels[deep == picture.info["transparency"]] = 0
        return pixels
    base = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    mode = base + "A" if picture.has_transparency_data else base
    picture = picture if picture.mode == mode else picture.convert(mode)  # Spares a copy.
    return _from_array(np.asarray(picture), name)


def _to_srgb(picture: Image.Image, profile: bytes, name: str) -> np.ndarray:
    """Convert an 8-bit picture to RGBA. Viewers pass over a profile for other channels than its."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = _PROFILE_MODES.get(source.profile.xcolor_space.strip())
        own_mode = picture.mode.removesuffix("A")
        if mode != own_mode and (mode, own_mode) != ("RGB", "L"):
            return np.asarray(picture.convert("RGBA"))
        target = ImageCms.createProfile("sRGB")
        colour = ImageCms.profileToProfile(picture.convert(mode), source, target, outputMode="RGB")
    except (OSError, ImageCms.PyCMSError) as error:
        raise InputError(f"{name}: its colour profile is damaged ({error})") from error
    return np.dstack([np.asarray(colour), np.asarray(picture.convert("RGBA"))[..., 3]])


def _upright(pixels: np.ndarray, picture: Image.Image) -> np.ndarray:
    """Apply the picture's EXIF orientation. Pillow's ``exif_transpose`` fails at any odd field."""
    orientation = 1
    with suppress(SyntaxError, ValueError, struct.error):  # The block is no EXIF at all.
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
    pixels = cv2.transpose(pixels) if orientation in _TRANSPOSED else pixels
    return cv2.flip(pixels, _FLIPS[orientation]) if orientation in _FLIPS else pixels


def _deep_to_bytes(values: np.ndarray, name: str) -> np.ndarray:
    """Scale a file's integers or floats to 8 bits. Their type does not say what is white."""
    low, high = values.min(), values.max()
    if values.dtype.kind == "f":
        if not high >= _DARKEST_WHITE:
            return _to_bytes(values, name)
        if low > -0.5 and high < 255.5:
            return np.rint(values).astype(np.uint8)
    if low < 0 or high > 65535 or np.any(values != values.astype(np.uint16)):
        raise InputError(
            f"{name}: the pixels span {low:g}..{high:g}, so white is unknown; "
            "save them in 0..1, in 0..255 or as whole numbers up to 65,535"
        )
    return _to_bytes(values.astype(np.uint16), name)


def _from_array(array: np.ndarray, name: str) -> np.ndarray:
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise InputError(
            f"{name}: shape {array.shape} is no picture; "
            "expected (height, width), (height, width, 3) or (height, width, 4)"
        )
    _check_size(array.shape[1], array.shape[0], name)
    pixels = _to_bytes(array, name)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    return np.ascontiguousarray(pixels)


def _to_bytes(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind == "u" and array.dtype.itemsize == 2:
        return (array >> _bits_used(array) - 8).astype(np.uint8)
    if array.dtype.kind == "f":
        check_unit_range(array, name)
        return np.rint(array.astype(np.float32) * 255).astype(np.uint8)
    raise InputError(f"{name}: pixels must be uint8, uint16 or float in 0..1, not {array.dtype}")


def _bits_used(array: np.ndarray) -> int:
    """Find the bit depth. Cameras put 8, 10 or 12 bits into 16, which would look black."""
    bits = next(bits for bits in (8, 10, 12, 16) if array.max() <= 2**bits - 1)
    widened_bytes = bits < 16 and not (np.any(array % 257) and np.any(array % 256))
    return 16 if widened_bytes else bits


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
