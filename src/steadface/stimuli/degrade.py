"""What cameras and the world do to a picture. Each takes and returns uint8 pixels of one size."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage


def blur(pixels: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian blur whose standard deviation is ``sigma`` pixels."""
    return _to_bytes(ndimage.gaussian_filter(pixels, sigma, output=np.float32, axes=(0, 1)))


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
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))


def _to_bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)
