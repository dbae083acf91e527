import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage import data
from support.stored import SAMPLES

import steadface
from steadface.representations.descriptors.half_face import _fold, soft_histograms

PICTURE = data.coffee()[50:300, 150:400]


@given(st.integers(1, 4), st.integers(1, 3), st.integers(1, 3))
def test_soft_histograms_are_counts_under_tents(cell, rows, columns):
    codes = np.random.default_rng(cell).integers(0, 3, (rows * cell, columns * cell), np.uint8)
    down, across = (
        np.maximum(1 - abs((np.arange(n * cell) + 0.5) / cell - 0.5 - np.arange(n)[:, None]), 0)
        for n in (rows, columns)
    )
    counts = np.einsum("ry,cx,yxb->rcb", down, across, np.eye(3)[codes])
    np.testing.assert_allclose(soft_histograms(codes, 3, cell), np.sqrt(counts) / cell, atol=1e-6)


def test_folding_a_spectrum_takes_every_second_pixel():
    rng = np.random.default_rng(0)
    spectrum = np.fft.fft2(rng.random((8, 6), np.float32))
    filters = rng.random((2, 8, 6), np.float32)
    expected = np.fft.ifft2(spectrum * filters)[:, ::2, ::2]
    np.testing.assert_allclose(np.fft.ifft2(_fold(spectrum, filters)), expected, atol=1e-6)


def test_a_face_and_its_mirror_image_have_one_vector():
    mirrored = np.roll(PICTURE[:, ::-1], 2, axis=1)  # The midline is a pixel right of the centre.
    one, other, upside_down = steadface.load("multiscale").transform(
        [PICTURE, mirrored, PICTURE[::-1]]
    )
    np.testing.assert_array_equal(one, other)
    assert np.abs(one - upside_down).mean() > 0.02


def test_blank_and_tiny_pictures_give_finite_vectors():
    vectors = steadface.load("multiscale").transform([np.zeros((250, 250)), PICTURE[:2, :9]])
    assert vectors.shape == (2, 21_330)
    assert np.isfinite(vectors).all()


def test_the_name_keeps_its_vectors():
    released = np.load(SAMPLES / "multiscale.npy")
    values = steadface.load("multiscale").transform([PICTURE])[0, ::43]
    assert np.abs(values - released).sum() <= 2e-3 * np.abs(released).sum()
