import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage.color import rgb2lab

import steadface
from steadface import Head
from steadface.stimuli.matching.statistics import LowLevelMatching

LUMA = [0.299, 0.587, 0.114]


def textures(seed):
    """They differ in mean, spread, skew, grain and orientation."""
    rng = np.random.default_rng(seed)
    for number in range(4):
        field = ndimage.gaussian_filter(rng.normal(size=(40, 50)), (1 + number / 2, 1), mode="wrap")
        field = np.exp(0.1 * (number + 1) * field / field.std())
        grey = 90 + 20 * number + (10 + 3 * number) * (field - field.mean()) / field.std()
        rgba = np.dstack([grey, grey, grey, np.full_like(grey, 255)]).clip(0, 255).astype(np.uint8)
        yield rgba, np.ones(grey.shape, bool)


def matched(seed, *properties):
    return np.array(LowLevelMatching(properties)(list(textures(seed))), float)[..., 0]


@given(st.integers(0, 1000))
def test_luminance_is_shines_formula(seed):
    plain = matched(seed)
    means, spreads = plain.mean((1, 2), keepdims=True), plain.std((1, 2), keepdims=True)
    expected = (plain - means) / spreads * spreads.mean() + means.mean()
    assert np.abs(matched(seed, "luminance") - expected.clip(0, 255)).max() < 1


@given(st.integers(0, 1000))
def test_histograms_are_equal_and_no_two_pixels_change_order(seed):
    plain, equal = (matched(seed, *how).reshape(4, -1) for how in ((), ("histogram",)))
    assert not np.ptp(np.sort(equal), axis=0).any()
    for before, after in zip(plain, equal, strict=True):
        assert np.diff(after[np.lexsort((after, before))]).min() >= 0


def test_spectra_are_equal_and_phases_are_kept():
    plain, equal = (np.fft.fft2(matched(0, how)) for how in ("luminance", "spectrum"))
    gaps = [abs(spectra).std(axis=0).mean() for spectra in (plain, equal)]
    assert gaps[1] < 0.06 * gaps[0]
    strong = abs(plain) > 500
    assert abs(np.angle(equal[strong] / plain[strong])).max() < 0.1


def test_frequencies_are_equal_and_orientations_are_not():
    rings = np.rint(40 * np.hypot(np.fft.fftfreq(40)[:, None], np.fft.fftfreq(50)))
    amplitudes = abs(np.fft.fft2(matched(0, "frequencies")))
    means = np.array([amplitudes[:, rings == ring].sum(axis=1) for ring in range(1, 13)])
    gaps = np.ptp(means, axis=1) / means.mean(axis=1)
    assert np.median(gaps) < 0.02
    assert gaps.max() < 0.05  # Matching stops by the median, so rounding moves the worst ring.
    assert amplitudes[0, 7:10, :3].mean() > 2 * amplitudes[3, 7:10, :3].mean()


def test_nothing_but_rounding_is_left_beyond_the_nyquist_frequency():
    noise = np.random.default_rng(0).normal(128, 20, (3, 64, 64, 1)).astype(np.uint8)
    stimuli = [(np.dstack([one] * 3 + [one | 255]), np.ones((64, 64), bool)) for one in noise]
    amplitudes = abs(np.fft.fft2(np.array(LowLevelMatching(["frequencies"])(stimuli))[..., 0]))
    assert amplitudes[:, 28:37, 28:37].mean() < 0.02 * amplitudes[:, 1:9, 1:9].mean()


@pytest.mark.parametrize(
    "options",
    [
        {"match": "histogram,frequencies", "oval": True, "background": 128, "scale": 2.5},
        {"match": "frequencies", "albedo": "own", "scale": 1.5},
    ],
)
def test_written_faces_agree_within_2_percent_in_each_rings_summed_amplitude(tmp_path, options):
    steadface.render(tmp_path, identities=4, size=128, grey=True, **options)
    amplitudes = abs(np.fft.fft2([np.asarray(Image.open(one)) for one in tmp_path.rglob("*.png")]))
    rings = np.rint(128 * np.hypot(*np.meshgrid(np.fft.fftfreq(128), np.fft.fftfreq(128))))
    sums = np.array([amplitudes[:, rings == ring].sum(axis=1) for ring in range(1, 65)])
    assert np.median(np.ptp(sums, axis=1) / sums.mean(axis=1)) < 0.02


@pytest.mark.parametrize("contrast", [None, 40])
def test_inner_faces_get_one_mean_and_no_skin_gains_colour(contrast):
    for head in (Head(number, "own") for number in range(8)):
        plain, equal = head.render(), head.render(luminance=128, contrast=contrast)
        before, after = plain.pixels[plain.inner_face], equal.pixels[plain.inner_face]
        assert np.mean(after @ LUMA) == pytest.approx(128, abs=0.2)
        chroma = [np.hypot(*rgb2lab(skin.mean(axis=0) / 255)[1:]) for skin in (before, after)]
        assert chroma[1] < 1.1 * chroma[0]
