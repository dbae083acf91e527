import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from skimage import data
from support.stored import SAMPLES

import steadface
from steadface.representations.cortex.ht.model import HT
from steadface.representations.descriptors.anchored import left_share
from steadface.representations.descriptors.cortical import SPEC, frontal_square
from steadface.representations.descriptors.half_face import _fold, ridges, soft_histograms
from steadface.representations.landmarks import warp
from steadface.representations.landmarks.cascade import shipped_cascade
from steadface.representations.landmarks.layout import PLACES
from steadface.samples.images import to_grey
from steadface.stimuli.rendering.view import rotation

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


@pytest.mark.parametrize("stride", [2, 4])
def test_folding_a_spectrum_skips_pixels(stride):
    rng = np.random.default_rng(0)
    spectrum = np.fft.fft2(rng.random((8, 12), np.float32))
    filters = rng.random((2, 8, 12), np.float32)
    expected = np.fft.ifft2(spectrum * filters)[:, ::stride, ::stride]
    np.testing.assert_allclose(np.fft.ifft2(_fold(spectrum, filters, stride)), expected, atol=1e-6)


def test_a_face_and_its_mirror_image_have_one_vector():
    mirrored = np.roll(PICTURE[:, ::-1], 2, axis=1)  # The midline is a pixel right of the centre.
    one, other, upside_down = steadface.load("multiscale").transform(
        [PICTURE, mirrored, PICTURE[::-1]]
    )
    np.testing.assert_array_equal(one, other)
    assert np.abs(one - upside_down).mean() > 0.02


@pytest.mark.parametrize(
    ("name", "length"),
    [("multiscale", 21_330), ("multiscale-v2", 28_530), ("multiscale-v3", 50_162)],
)
def test_blank_and_tiny_pictures_give_finite_vectors(name, length):
    vectors = steadface.load(name).transform([np.zeros((250, 250)), PICTURE[:2, :9]])
    assert vectors.shape == (2, length)
    assert np.isfinite(vectors).all()


@pytest.mark.parametrize("name", ["multiscale", "multiscale-v2", "multiscale-v3"])
def test_the_name_keeps_its_vectors(name):
    released = np.load(SAMPLES / f"{name}.npy")
    values = steadface.load(name).transform([PICTURE])[0, ::43]
    assert np.abs(values - released).sum() <= 2e-3 * np.abs(released).sum()


def test_v3_is_v2_and_then_a_mixture_of_an_ht_models_maps_of_a_face_and_its_mirror_image():
    canvas = to_grey(steadface.Head(0).render(yaw=30, size=256).canvas)
    (v2,), (v3,) = (steadface.load(f"multiscale-v{n}").transform([canvas]) for n in (2, 3))
    np.testing.assert_array_equal(v3[: len(v2)], v2)
    face = frontal_square(canvas, shipped_cascade().find(canvas))
    plain, mirrored = 5 * HT(SPEC).transform([face, face[:, ::-1]]).reshape(2, 13, 13, -1)
    mixed, gap = v3[len(v2) :].reshape(plain.shape) - mirrored, plain - mirrored
    share = (mixed * gap).sum(axis=2) / (gap * gap).sum(axis=2)
    np.testing.assert_allclose(mixed, share[..., None] * gap, atol=1e-4)
    assert share[:, 6] == pytest.approx(0.5, abs=0.05)  # On the midline.
    assert 0 < share[7, 11] < 0.4 < 0.6 < share[7, 1] < 1  # The left cheek faces the camera.


def test_landmarks_steady_a_turned_head():
    heads = [steadface.Head(number) for number in range(4)]
    canvases = [head.render(yaw=yaw, size=256).canvas for yaw in (0, 30) for head in heads]

    def turn_over_identity(name):
        frontal, turned = np.split(steadface.load(name).transform(canvases), 2)
        return np.linalg.norm(frontal - turned, axis=1).mean() / pdist(frontal).mean()

    assert turn_over_identity("multiscale-v2") < 0.9 * turn_over_identity("multiscale")


def test_the_half_that_is_turned_away_counts_less():
    def share_of_the_left(yaw):
        seen = (PLACES @ rotation(yaw, 0).T)[:, :2] * (70, -70)
        return left_share(warp.sources(seen, 200.0))[20, 7]  # On the cheek.

    assert share_of_the_left(0) == pytest.approx(0.5, abs=0.01)
    assert share_of_the_left(-35) < 0.2 < 0.8 < share_of_the_left(35)


def test_ridges_tell_a_dark_line_from_a_bright_one_and_upright_from_level():
    line = np.zeros((16, 16), np.float32)
    line[:, 5:7] = 1
    strongest = [ridges(one.copy())[1, 1].argmax() for one in (1 - line, 1 - line.T, line, line.T)]
    assert strongest == [0, 2, 4, 6]
