import pickle
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone

import steadface
from steadface import InputError

PICTURES = np.random.default_rng(0).integers(0, 256, (70, 20, 30, 3), np.uint8)


def toy(name, **options):
    return steadface.load(f"python:support.toy_models:{name}", **options)


@pytest.mark.parametrize("name", ["colour", "scribbling", "wrapping", "tensor"])
def test_rows_come_back_in_order_and_the_pictures_stay_whole(name):
    pictures = PICTURES.copy()
    vectors = toy(name).transform(pictures)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, PICTURES.mean(axis=(1, 2)), rtol=1e-6)
    np.testing.assert_array_equal(pictures, PICTURES)


def test_pictures_arrive_as_given_and_in_rgb():
    grey = PICTURES[0, :, :, 0]
    vectors = toy("flat").transform([PICTURES[1], Image.fromarray(grey)])
    np.testing.assert_array_equal(vectors, [PICTURES[1].ravel(), grey.repeat(3)])


def test_each_batch_has_one_size():
    pictures = [PICTURES[0], PICTURES[1, :9], PICTURES[2, :9], PICTURES[3]]
    expected = [picture.mean(axis=(0, 1)) for picture in pictures]
    np.testing.assert_allclose(toy("colour").transform(pictures), expected, rtol=1e-6)
    with pytest.raises(InputError, match="give it a `size`"):
        toy("flat").transform(pictures)


def test_attributes_declare_the_input():
    canvas = np.zeros((250, 250, 3), np.uint8)
    canvas[60:190, 80:170] = 200
    model = toy("declared")
    assert (model.size, model.grey, model.aligned) == ((6, 4), True, True)
    np.testing.assert_array_equal(model.transform([canvas]), np.full((1, 24), 200))
    assert toy("declared", crop="0,0,50,50").transform([canvas]).max() == 0


def test_it_is_never_cached_but_clones_and_pickles():
    model = toy("colour")
    vectors = model.transform(PICTURES)
    assert model._fingerprint() is None
    for copy in clone(model), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.transform(PICTURES), vectors)
    model.set_params(target="support.toy_models:blind")
    assert (model.transform(PICTURES) == 1).all()


def test_its_prints_stay_off_standard_output(capsys):
    toy("chatty").transform(PICTURES[:1])
    printed = capsys.readouterr()
    assert not printed.out
    assert "loading weights" in printed.err


@pytest.mark.parametrize("location", ["here_model", "nets/there_model.py"])
def test_modules_are_found_in_the_working_folder_or_by_path(location, tmp_path, monkeypatch):
    file = (tmp_path / location).with_suffix(".py")
    file.parent.mkdir(exist_ok=True)
    file.write_text("class net:\n    embed = lambda images: [[7, 8]] * len(images)\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert steadface.load(f"python:{location}:net.embed").transform(PICTURES[:1]).tolist() == [
        [7, 8]
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("noisy", "not repeatable"),
        ("batch_normalised", "depends on the others in its batch"),
        ("sorted_rows", "depends on the others in its batch"),
        ("not_finite", "NaN"),
        ("one_row", r"shape \(1, 3\) for 3 images"),
        ("one_number", "one row an image"),
        ("forgetful", "returned NoneType"),
        ("ragged", "returned list"),
        ("crashing", r"FileNotFoundError.*\(toy_models.py, line \d+\)"),
        ("badly_declared", "its size must be"),
        ("absent", "no attribute 'absent'"),
        ("np", "not callable"),
    ],
)
def test_a_faulty_model_is_refused_on_its_first_picture(name, cause):
    with pytest.raises(InputError, match=f"^python:support.toy_models:{name}: .*{cause}"):
        toy(name).transform(PICTURES[:1])


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("embed", "expected python:MODULE:CALLABLE"),
        ("no_such_module:embed", "No module named 'no_such_module'"),
        ("absent.py:embed", "no such file"),
    ],
)
def test_a_wrong_address_is_named(target, cause):
    with pytest.raises(InputError, match=cause):
        steadface.load(f"python:{target}").transform(PICTURES[:1])
