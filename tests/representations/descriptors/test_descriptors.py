import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data, feature

import steadface
from steadface.representations.descriptors import hog, lbp, lpq, ltp
from steadface.representations.descriptors.base import cell_histograms

sides = st.integers(2, 40)
seeds = st.integers(0, 2**32 - 1)
PHOTO = data.camera()[80:210, 180:270]


def unit(pixels):
    return pixels / np.float32(255)


def noise(seed, height, width):
    return np.random.default_rng(seed).random((height, width), np.float32)


def neighbour_differences(grey, radius):
    """(8, height, width): each neighbour on the circle, less the centre."""
    grey = grey.astype(float)
    rows, columns = np.indices(grey.shape)
    places = [
        (rows - radius * np.sin(angle), columns + radius * np.cos(angle))
        for angle in np.arange(8) * np.pi / 4
    ]
    circle = [ndimage.map_coordinates(grey, place, order=1, mode="nearest") for place in places]
    return np.array(circle) - grey


def uniform_labels(bits):
    ones = bits.sum(axis=0)
    starts = bits & ~np.roll(bits, 1, axis=0)
    labels = 1 + 8 * (ones - 1) + -starts.argmax(axis=0) % 8
    return np.select([starts.sum(axis=0) > 1, ones == 0, ones == 8], [58, 0, 57], labels)


def scikit_image_lbp(pixels, radius):
    padded = np.pad(pixels, 4, mode="edge")
    return feature.local_binary_pattern(padded, 8, radius, "nri_uniform")[4:-4, 4:-4]


def naive_histograms(codes, bins, cell):
    return np.sqrt(
        [
            [
                np.bincount(codes[y : y + cell, x : x + cell].ravel(), minlength=bins) / cell**2
                for x in range(0, codes.shape[1] - cell + 1, cell)
            ]
            for y in range(0, codes.shape[0] - cell + 1, cell)
        ]
    )


def naive_lpq(grey, window):
    reach = window // 2
    padded = np.pad(grey.astype(float), reach, mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (window, window))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    parts = []
    for across, down in [(1, 0), (0, 1), (1, 1), (1, -1)]:
        wave = np.exp(-2j * np.pi * (across * x + down * y) / window)
        coefficient = (windows * wave).sum(axis=(2, 3))
        parts += [coefficient.real, coefficient.imag]
    return sum((part > 1e-9) << bit for bit, part in enumerate(parts))


def naive_ltp(pixels, radius, levels):
    differences = neighbour_differences(pixels, radius)
    return [uniform_labels(sign * differences >= levels - 1e-9) for sign in (1, -1)]


def vector(name, pixels):
    model = steadface.load(name)
    return model.transform([pixels])[0].reshape(model._map_shape())


def mismatches(first, second):
    return np.count_nonzero(np.asarray(first) != np.asarray(second))


def test_pixels_are_the_picture():
    picture = PHOTO[:100, :50].repeat(2, axis=1)
    np.testing.assert_array_equal(vector("pixels", picture)[..., 0], unit(picture))


def test_hog_model_agrees_with_scikit_image():
    expected = feature.hog(PHOTO / 255, 9, (hog.CELL,) * 2, (hog.BLOCK,) * 2)
    np.testing.assert_allclose(vector("hog", PHOTO).ravel(), expected, atol=1e-5)


@given(seeds, st.integers(18, 50), st.integers(18, 50), st.integers(2, 6), st.integers(1, 3))
def test_hog_agrees_with_scikit_image(seed, height, width, cell, block):
    grey = np.round(noise(seed, height, width) * 8) / 8  # Coarse, so that many gradients are level.
    expected = feature.hog(grey.astype(float), 9, (cell, cell), (block, block))
    np.testing.assert_allclose(hog.hog(grey, cell, block).ravel(), expected, atol=1e-5)


@pytest.mark.parametrize("radius", [1.0, 1.5, 2.0, 3.0])
def test_lbp_agrees_with_scikit_image_wherever_no_neighbour_ties(radius):
    gaps = np.abs(neighbour_differences(PHOTO, radius))
    clear = gaps[1::2].min(axis=0) > 2e-3  # It breaks interpolated ties by rounding error.
    assert clear.mean() > 0.8
    np.testing.assert_array_equal(
        lbp.lbp_codes(unit(PHOTO), radius)[clear], scikit_image_lbp(PHOTO, radius)[clear]
    )


@given(seeds, sides, sides, st.sampled_from([1.0, 2.0, 2.5]))
def test_lbp_counts_ties_as_brighter(seed, height, width, radius):
    pixels = (100 + 3 * noise(seed, height, width)).astype(np.uint8)
    expected = uniform_labels(neighbour_differences(pixels, radius) > -1e-9)
    np.testing.assert_array_equal(lbp.lbp_codes(unit(pixels), radius), expected)


@given(seeds, sides, sides, st.sampled_from([1.0, 2.0, 3.0]), st.integers(1, 6))
def test_ltp_follows_its_formula(seed, height, width, radius, levels):
    pixels = (100 + 12 * noise(seed, height, width)).astype(np.uint8)
    codes = ltp.ltp_codes(unit(pixels), radius, levels / 255)
    np.testing.assert_array_equal(codes, naive_ltp(pixels, radius, levels))


@given(seeds, sides, sides, st.sampled_from([3, 5, 7, 9]))
def test_lpq_follows_its_formula(seed, height, width, window):
    grey = noise(seed, height, width)
    assert mismatches(lpq.lpq_codes(grey, window), naive_lpq(grey, window)) <= 1


def test_lpq_gives_flat_patches_one_code():
    for level in range(256):
        assert not lpq.lpq_codes(np.full((4, 4), level / 255, np.float32)).any()


@given(seeds, st.integers(8, 40), st.integers(8, 40), st.integers(1, 8))
def test_cell_histograms_count_each_cell(seed, height, width, cell):
    codes = (noise(seed, height, width) * 11).astype(np.uint8)
    expected = naive_histograms(codes, 11, cell)
    np.testing.assert_allclose(cell_histograms(codes, 11, cell), expected, atol=1e-6)


def test_pattern_models_are_histograms_of_the_naive_codes():
    binary = uniform_labels(neighbour_differences(PHOTO, lbp.RADIUS) > -1e-9)
    ternary = naive_ltp(PHOTO, ltp.RADIUS, ltp.THRESHOLD * 255)
    expected = {
        "lbp": naive_histograms(binary, 59, lbp.CELL),
        "ltp": np.dstack([naive_histograms(codes, 59, ltp.CELL) for codes in ternary]),
        "lpq": naive_histograms(naive_lpq(PHOTO, lpq.WINDOW), 256, lpq.CELL),
    }
    for name, histograms in expected.items():
        assert np.mean(np.abs(vector(name, PHOTO) - histograms) > 1e-6) < 1e-3, name
