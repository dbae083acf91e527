"""V1-like beside a SciPy FFT version, and HOG and LBP beside scikit-image, on one thread.

python benchmarks/features.py
"""

from functools import partial

import numpy as np
from scipy import fft, ndimage
from skimage import data, feature
from timing import interleaved

import steadface
from steadface.base.runtime import single_threaded_blas
from steadface.representations.cortex.v1 import layout, plain
from steadface.representations.cortex.v1.gabor import CHANNELS, REACH, gabor_bank
from steadface.representations.descriptors import hog, lbp

GREY = np.ascontiguousarray(data.chelsea()[::2, 75:375:2, 1])
FACE = np.ascontiguousarray(GREY[:130, 30:120])


class ScipyV1Like:
    """In float32, with the filters' spectra kept and the smallest quick transform that serves."""

    def __init__(self):
        self.size = (fft.next_fast_len(layout.INPUT_SIDE + REACH, real=True),) * 2
        self.spectra = fft.rfft2(gabor_bank().astype(np.float32), self.size)
        distances = layout.pool_centres(layout.INPUT_SIDE)[:, None] - np.arange(layout.INPUT_SIDE)
        self.pooling = (abs(distances) <= layout.POOL_SIDE // 2).astype(np.float32)

    def __call__(self, pixels):
        colours = plain.stretched_colours(pixels)
        luma = colours @ layout.LUMA
        smooth = ndimage.uniform_filter(luma, 3, mode="constant")
        retina = self.normalise(((smooth - smooth.mean()) / smooth.std())[None])[0]
        activations = self.filter(retina.astype(np.float32))
        normalised = self.normalise(activations)
        pooled = self.pooling @ normalised @ self.pooling.T
        parts = [
            pooled.transpose(1, 2, 0),
            *map(self.histograms, (activations, normalised, pooled), (2, 1, 1)),
            plain.thumbnail(luma),
            [np.bincount(plane.astype(int).ravel(), minlength=255) for plane in colours.T],
        ]
        return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)

    def filter(self, retina):
        """A few channels at a time, to stay in the cache; unwanted rows skip the second pass."""
        spectrum, kept = fft.rfft2(retina, self.size), slice(REACH, REACH + len(retina))
        activations = np.empty((CHANNELS, *retina.shape), np.float32)
        for group in (slice(first, first + 4) for first in range(0, CHANNELS, 4)):
            rows = fft.ifft(self.spectra[group] * spectrum, axis=1, overwrite_x=True)[:, kept]
            np.clip(fft.irfft(rows, self.size[1])[..., kept], 0, 1, out=activations[group])
        return activations

    @staticmethod
    def normalise(maps):
        total, squares = (
            9 * ndimage.uniform_filter(sums, 3, mode="constant")
            for sums in (maps.sum(axis=0), np.einsum("cyx,cyx->yx", maps, maps))
        )
        mean = total / (9 * len(maps))
        length = np.sqrt(np.maximum(squares - total * mean, 0))
        centred = maps - mean
        centred *= 1 / np.where(length < 1, 1, length + layout.EPSILON)
        return centred

    @staticmethod
    def histograms(maps, divisions):
        bins, counts = layout.bins_per_block(divisions), []
        blocks = layout.blocks(maps.shape[1:], divisions)
        for values in (channel[block] for channel in maps for block in blocks):
            places = values - values.min()
            places *= (bins - 1e-4) / places.max()
            counts.append(np.bincount(places.astype(np.intp).ravel(), minlength=bins))
        return np.pad(np.ravel(counts), (0, layout.HISTOGRAM_LENGTH - np.size(counts)))


def scikit_image_hog(pixels):
    return feature.hog(pixels, hog.ORIENTATIONS, (hog.CELL,) * 2, (hog.BLOCK,) * 2)


def scikit_image_lbp(pixels):
    """Its codes, then all the cells' histograms in one count."""
    codes = feature.local_binary_pattern(np.pad(pixels, 2, "edge"), 8, lbp.RADIUS, "nri_uniform")
    rows, columns = (np.arange(side) // lbp.CELL for side in pixels.shape)
    cells = rows[:, None] * (columns[-1] + 1) + columns
    slots = cells * lbp.BINS + codes[2:-2, 2:-2].astype(int)
    return np.sqrt(np.bincount(slots.ravel(), minlength=(cells.max() + 1) * lbp.BINS)) / lbp.CELL


def main():
    # Noise of less than a grey level removes the ties that scikit-image's rounding decides.
    dithered = FACE * np.uint16(256) + np.random.default_rng(0).integers(256, size=FACE.shape)
    dithered = dithered.astype(np.uint16)
    unit = (dithered / 65535).astype(np.float32)
    races = [
        ("v1-like", GREY, "SciPy FFT", partial(ScipyV1Like(), GREY)),
        ("hog", unit, "scikit-image", partial(scikit_image_hog, unit)),
        ("lbp", unit, "scikit-image", partial(scikit_image_lbp, dithered)),
    ]
    print(f"{'ms an image':12}{'steadface':>10}{'peer':>10}{'lead':>8}{'difference':>12}")
    with single_threaded_blas():
        for name, picture, peer_name, peer in races:
            ours = partial(steadface.load(name)._encode, picture)
            difference = np.abs(ours().ravel() - peer()).sum() / np.abs(peer()).sum()
            assert difference < 2e-3, f"{name} differs from {peer_name} by {difference:.0e}"
            us, them = interleaved([ours, peer], 20)
            print(
                f"{name:12}{1e3 * us:10.3f}{1e3 * them:10.3f}{them / us:8.1f}{difference:12.0e}"
                f"  {peer_name}"
            )
        for name, picture in [("lpq", unit), ("ltp", unit), ("hmax", GREY)]:
            (us,) = interleaved([partial(steadface.load(name)._encode, picture)], 20)
            print(f"{name:12}{1e3 * us:10.3f}")


if __name__ == "__main__":
    main()
