from itertools import product

import numpy as np
from PIL import Image
from scipy import signal
from skimage import data
from skimage.measure import block_reduce

import steadface
from steadface.representations.signatures import hmax

PICTURE = (data.camera()[60:188, 170:298] / 255).astype(np.float32)


def simple_cells(side):
    scaled = np.asarray(Image.fromarray(PICTURE).resize((side, side), Image.BICUBIC), float)
    lengths = np.sqrt(signal.correlate2d(scaled**2, np.ones((9, 9)), "valid"))
    filters = [gabor[..., 0] / np.linalg.norm(gabor) for gabor in hmax.gabors()]
    return np.dstack([abs(signal.correlate2d(scaled, one, "valid")) / lengths for one in filters])


def test_complex_cells_are_maxima_over_nearby_places_and_two_scales():
    fine, coarse = simple_cells(64), simple_cells(54)
    expected = np.empty((13, 13, 4))
    for row, column in product(range(13), repeat=2):
        places = [4 * at + np.arange(8) for at in (row, column)]
        matching = [((at + 0.5) * 46 / 56).astype(int) for at in places]
        expected[row, column] = np.max(
            [fine[np.ix_(*places)], coarse[np.ix_(*matching)]], (0, 1, 2)
        )
    np.testing.assert_allclose(hmax.complex_cells(PICTURE)[2], expected, atol=2e-5)


def test_each_value_is_the_gaussian_of_a_patchs_least_distance():
    vector = steadface.load("hmax").transform([PICTURE]).reshape(2, 500)
    bands = hmax.complex_cells(PICTURE)
    for values, patches, side in zip(vector, hmax.natural_patches(), (4, 6), strict=True):
        windows = [
            band[top : top + side, left : left + side]
            for band in (np.pad(one, [(side // 2,) * 2] * 2 + [(0, 0)]) for one in bands)
            for top, left in product(range(len(band) - side + 1), repeat=2)
        ]
        patch = patches[7] / np.linalg.norm(patches[7])
        least = min(np.linalg.norm(window / np.linalg.norm(window) - patch) for window in windows)
        np.testing.assert_allclose(values[7], np.exp(-(least**2) / (2 * 0.5**2)), rtol=1e-4)


def test_each_gabor_prefers_its_own_orientation():
    y, x = np.indices((128, 128))
    for index, angle in enumerate(np.radians([0, 45, 90, 135])):
        grating = 0.5 + 0.5 * np.cos(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / 5)
        band = hmax.complex_cells(grating.astype(np.float32))[0]
        assert band.mean(axis=(0, 1)).argmax() == index


def test_a_shift_changes_less_than_another_object_does():
    def placed(pixels, top, left):
        canvas = np.zeros((128, 128), np.uint8)
        canvas[top : top + 32, left : left + 32] = block_reduce(pixels[:256, 150:406], 8, np.mean)
        return canvas

    pictures = [placed(data.camera(), 38, 40), placed(data.camera(), 57, 55)]
    here, there, other = steadface.load("hmax").transform([*pictures, placed(data.grass(), 38, 40)])
    assert np.linalg.norm(here - there) < np.linalg.norm(here - other) / 2


def test_flat_pictures_give_one_vector():
    flat = [np.full((128, 128), level, np.uint8) for level in (0, 77, 255)]
    np.testing.assert_allclose(steadface.load("hmax").transform(flat), np.exp(-2), rtol=1e-5)
