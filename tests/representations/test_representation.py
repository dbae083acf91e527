"""What every named model promises."""

import pickle

import numpy as np
import pytest
from PIL import Image
from skimage import data
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import steadface
from steadface.representations import zoo

NAMES = ["pixels", "hog", "lbp", "lpq", "ltp", "v1-like", "ht-l2", "ht-l3", "hmax", "multiscale"]
NAMES += ["multiscale-v2", "multiscale-v3"]
every_model = pytest.mark.parametrize("name", [*NAMES, "lbp+ht-l2"])


@pytest.fixture(scope="module")
def cat():
    return data.chelsea()[20:270, 100:350]


def textures(top):
    sheets = data.brick(), data.grass(), data.gravel()
    return [sheet[top : top + 120, :120] for sheet in sheets]


@every_model
def test_all_forms_of_a_picture_give_one_vector(name, cat, tmp_path):
    Image.fromarray(cat).save(tmp_path / "cat.png")
    forms = [
        cat,
        tmp_path / "cat.png",
        str(tmp_path / "cat.png"),
        Image.fromarray(cat),
        cat.astype(np.uint16) * 257,
        cat / 255,
        np.asfortranarray(cat / np.float32(255)),
        np.dstack([cat, np.full((250, 250), 255, np.uint8)]),
    ]
    vectors = steadface.load(name).transform(forms)
    assert vectors.dtype == np.float32
    assert vectors[0].any()
    assert (vectors == vectors[0]).all()


@every_model
def test_clones_pickles_and_descriptions_give_the_same_vectors(name, cat):
    model = steadface.load(name)
    expected = model.transform([cat])
    pickled = pickle.dumps(model)
    assert len(pickled) < 10_000
    for copy in (clone(model), pickle.loads(pickled), zoo.restore(model._describe())):
        assert copy._fingerprint() == model._fingerprint()
        np.testing.assert_array_equal(copy.transform([cat]), expected)


@every_model
def test_vectors_depend_on_neither_jobs_nor_neighbours(name):
    model, pictures = steadface.load(name), textures(0) + textures(200)
    with steadface.settings(jobs=3):
        together = model.transform(pictures)
    with steadface.settings(jobs=1):
        alone = np.vstack([model.transform([picture]) for picture in pictures])
    np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize("name", ["ht-l2", "lbp+hog"])
def test_a_pipeline_tells_textures_apart(name):
    pipeline = make_pipeline(steadface.load(name), KNeighborsClassifier(1, metric="cosine"))
    pipeline.fit(textures(0), ["brick", "grass", "gravel"])
    assert list(pipeline.predict(textures(1))) == ["brick", "grass", "gravel"]


def test_a_parameter_search_sees_each_setting():
    pipeline = make_pipeline(steadface.load("ht-l2"), KNeighborsClassifier(1))
    search = GridSearchCV(pipeline, {"ht__layer": [1, 2]}, cv=2, error_score="raise")
    assert search.fit(textures(0) + textures(1), [0, 1, 2] * 2).best_score_ == 1


def test_changing_a_parameter_after_use_takes_effect(cat):
    model = steadface.load("ht-l3")
    assert model.transform([cat]).shape == (1, 10 * 10 * 256)
    assert model.set_params(layer=2).transform([cat]).shape == (1, 34 * 34 * 128)


def test_a_crop_is_cut_resized_and_centred_on_black(cat):
    strip = Image.fromarray(cat).convert("L").crop((88, 63, 163, 188))
    square = np.zeros((200, 200), np.float32)
    square[:, 40:160] = np.asarray(strip.resize((120, 200), Image.LANCZOS)) / np.float32(255)
    cropped = steadface.load("ht-l3", crop="88,63,163,188").transform([cat])
    np.testing.assert_array_equal(cropped, steadface.load("ht-l3").transform([square]))


@pytest.mark.parametrize(
    ("images", "cause"),
    [
        ("cat.png", r"pass \[image\]"),
        (np.zeros((100, 100, 3), np.uint8), r"pass \[image\]"),
        ([np.full((100, 100), np.nan)], "NaN"),
        ([np.full((100, 100), 255.0)], "0..1"),
        ([np.zeros((3, 100, 100), np.uint8)], "shape"),
        ([None], "not NoneType"),
    ],
)
def test_what_is_no_sequence_of_pictures_is_refused(images, cause):
    with pytest.raises(steadface.InputError, match=cause):
        steadface.load("ht-l2").transform(images)
