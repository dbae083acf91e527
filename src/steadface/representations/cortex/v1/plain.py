"""V1-like in plain NumPy: the reference that the other versions are held to.

Pinto, Cox & DiCarlo, "Why is Real-World Visual Object Recognition Hard?" (2008). Maps are
(row, column, channel), and every window is centred and padded with zeros.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from steadface.representations.cortex.v1 import layout
from steadface.representations.cortex.v1.gabor import REACH, SIDE, gabor_bank


def features(pixels: np.ndarray) -> np.ndarray:
    """All six sections, for grey or RGB pixels in 0..255 that have been resized already."""
    colours = stretched_colours(pixels)
    _, activations, normalised, pooled = layers(pixels)
    parts = [
        pooled,
        histograms(activations, 2),
        histograms(normalised, 1),
        histograms(pooled, 1),
        thumbnail(colours @ layout.LUMA),
        # The authors count 0..1 in bins that span 0..255, so all but two bins stay empty.
        *(np.histogram(plane, layout.COLOUR_BINS, (0, 255))[0] for plane in colours.T),
    ]
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)


def layers(pixels: np.ndarray) -> list[np.ndarray]:
    """The normalised picture, the clipped Gabor responses, those normalised, and those pooled."""
    luma = stretched_colours(pixels) @ layout.LUMA
    smooth = box_sum(luma[..., None], 3) / 9
    retina = normalise((smooth - smooth.mean()) / (smooth.std() or 1))
    activations = convolve(retina[..., 0], gabor_bank()).clip(0, 1)
    normalised = normalise(activations)
    return [retina, activations, normalised, pool(normalised)]


def stretched_colours(pixels: np.ndarray) -> np.ndarray:
    """Three channels in 0..1. A picture with little colour is replaced by its first channel."""
    channels = np.atleast_3d(pixels).astype(np.float64)
    # The test is channel − mean < maximum / 10, in a form that rounding cannot tip.
    excess = channels.shape[2] * channels - channels.sum(axis=2, keepdims=True)
    if channels.shape[2] == 1 or np.all(10 * excess < 3 * channels.max()):
        return stretch(channels[..., :1]) * layout.LUMA
    return stretch(channels)


def stretch(values: np.ndarray) -> np.ndarray:
    """From 0 to 1. The authors' code refuses a constant picture; here it counts as black."""
    return (values - values.min()) / (np.ptp(values) or 1)


def box_sum(maps: np.ndarray, side: int) -> np.ndarray:
    padded = np.pad(maps, [(side // 2, side // 2)] * 2 + [(0, 0)])
    columns = sliding_window_view(padded, side, axis=0).sum(axis=-1)
    return sliding_window_view(columns, side, axis=1).sum(axis=-1)


def normalise(maps: np.ndarray) -> np.ndarray:
    """Centre on the 3×3 window over all channels, and divide by its length where that is over 1."""
    count = 9 * maps.shape[2]
    total = box_sum(maps.sum(axis=2, keepdims=True), 3)
    squares = box_sum((maps**2).sum(axis=2, keepdims=True), 3)
    length = np.sqrt(np.maximum(squares - total**2 / count, 0))
    return (maps - total / count) / np.where(length < 1, 1, length + layout.EPSILON)


def convolve(picture: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """True convolution, with the filters flipped, which matters since they are not symmetric."""
    height, width = picture.shape
    size = height + SIDE - 1, width + SIDE - 1
    full = np.fft.irfft2(np.fft.rfft2(picture, size) * np.fft.rfft2(filters, size), size)
    return full[:, REACH:-REACH, REACH:-REACH].transpose(1, 2, 0)


def pool(maps: np.ndarray) -> np.ndarray:
    rows, columns = map(layout.pool_centres, maps.shape[:2])
    return box_sum(maps, layout.POOL_SIDE)[rows][:, columns]


def histograms(maps: np.ndarray, divisions: int) -> np.ndarray:
    """Counts for each channel and block, in bins between that block's own extremes."""
    counts = [
        np.histogram(maps[rows, columns, channel], layout.bins_per_block(divisions))[0]
        for channel in range(maps.shape[2])
        for rows, columns in layout.blocks(maps.shape[:2], divisions)
    ]
    return np.pad(np.ravel(counts), (0, layout.HISTOGRAM_LENGTH - np.size(counts)))


def thumbnail(luma: np.ndarray) -> np.ndarray:
    """The picture at full contrast, in 8 bits, squeezed to 100×100."""
    picture = Image.fromarray((255 * stretch(luma) + 0.4999).astype(np.uint8))
    return np.asarray(picture.resize((layout.THUMBNAIL_SIDE,) * 2, Image.Resampling.BILINEAR))
