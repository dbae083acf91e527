"""What every hand-built model promises."""

import pickle

import numpy as np
import pytest
from PIL import Image
from skimage import data
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support.stored import SAMPLES

import steadface
from steadface.representations import zoo

LENGTHS = {
    "pixels": 10_000,
    "hog": 3_456,
    "lbp": 6_903,
    "lpq": 29_952,
    "ltp": 13_806,
    "v1-like": 127_165,
    "hmax": 1_000,
}
COLOUR = data.coffee()[50:300, 150:400]
RELEASED = SAMPLES / "built_in_models.npz"

pytestmark = pytest.mark.parametrize("name", LENGTHS)


def forms(pixels, folder):
    Image.fromarray(pixels).save(folder / "picture.png")
    rgb = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
    return [
        pixels,
        folder / "picture.png",
        str(folder / "picture.png"),
        Image.fromarray(pixels),
        rgb,
        np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)]),
        np.asfortranarray(pixels),
        pixels.astype(np.uint16) * 257,
        pixels / 255,
        pixels / np.float32(255),
    ]


@pytest.mark.parametrize("kind", ["colour", "grey of the input's size"])
def test_all_forms_of_a_picture_give_one_vector(name, kind, tmp_path):
    model = steadface.load(name)
    pixels = COLOUR if kind == "colour" else COLOUR[: model.size[1], : model.size[0], 1]
    vectors = model.transform(forms(pixels, tmp_path))
    assert (vectors.shape[1], vectors.dtype) == (LENGTHS[name], np.float32)
    np.testing.assert_array_equal(vectors, np.broadcast_to(vectors[0], vectors.shape))


def test_copies_keep_the_crop_and_the_vectors(name):
    model = steadface.load(name, crop=(20, 30, 200, 170))
    expected = model.transform([COLOUR])
    assert not np.array_equal(expected, steadface.load(name).transform([COLOUR]))
    for copy in (clone(model), pickle.loads(pickle.dumps(model)), zoo.restore(model._describe())):
        np.testing.assert_array_equal(copy.transform([COLOUR]), expected)
        assert copy._fingerprint() == model._fingerprint()


def test_it_works_in_a_pipeline(name):
    scenes = [data.coffee(), data.rocket(), data.brick()]
    pipeline = make_pipeline(steadface.load(name), KNeighborsClassifier(1))
    pipeline.fit([scene[:390, :390] for scene in scenes], ["coffee", "rocket", "brick"])
    guesses = pipeline.predict([scene[1:391, 1:391] for scene in scenes])
    assert list(guesses) == ["coffee", "rocket", "brick"]


def test_odd_pictures_give_finite_vectors_of_the_usual_length(name):
    odd = [np.zeros((50, 50), np.uint8), np.ones((7, 9, 3)), COLOUR[:2], COLOUR[:, :2]]
    vectors = steadface.load(name).transform(odd)
    assert vectors.shape == (4, LENGTHS[name])
    assert np.isfinite(vectors).all()


def test_a_released_name_keeps_its_vectors(name):
    """The sample holds about 500 evenly spaced values of each model's vector."""
    with np.load(RELEASED) as sample:
        released = sample[name]
    values = steadface.load(name).transform([COLOUR])[0, :: LENGTHS[name] // 500]
    assert np.abs(values - released).sum() <= 1e-3 * np.abs(released).sum()
