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
    if name == "tensor":
        pytest.importorskip("torch")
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


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def row_of(model):
    return model.transform(PICTURES[:1])[0].tolist()


VERSIONED = """
import os, sys
sys.path.append(os.path.join(os.path.dirname(__file__), "lib"))
import at_once, parts.deep, vendored
def embed(images):
    import on_use
    return [[{0}, at_once.N, parts.deep.N, vendored.N, on_use.N]] * len(images)
"""


def write_version(folder, number):
    for helper in "at_once", "parts/deep", "lib/vendored", "on_use":
        write(folder / f"{helper}.py", f"N = {number}")
    return f"python:{write(folder / 'model.py', VERSIONED.format(number))}:embed"


def test_files_of_one_name_are_two_models_and_so_are_the_modules_that_they_import(tmp_path):
    path_before = sys.path.copy()
    old, new = (steadface.load(write_version(tmp_path / f"v{n}", n)) for n in (1, 2))
    assert [row_of(one) for one in (old, new, old)] == [[1] * 5, [2] * 5, [1] * 5]
    assert sys.path == path_before and not {"model", "parts.deep", "on_use"} & set(sys.modules)


def test_a_module_of_that_name_which_the_caller_imported_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "theirs/at_once.py", "N = 9").parent)
    theirs = __import__("at_once")
    try:
        assert row_of(steadface.load(write_version(tmp_path / "ours", 1))) == [1] * 5
    finally:
        assert sys.modules.pop("at_once") is theirs


@pytest.mark.parametrize("by_name", [False, True])
def test_edited_code_is_run_by_a_new_model_and_on_a_worker(tmp_path, monkeypatch, by_name):
    monkeypatch.chdir(tmp_path)
    by_path = write_version(tmp_path, 1)
    name = "python:model:embed" if by_name else by_path
    first = steadface.load(name)
    assert row_of(first) == [1] * 5
    write_version(tmp_path, 2)  # As long as before, and as a rule within the same second.
    assert row_of(steadface.load(name)) == row_of(pickle.loads(pickle.dumps(first))) == [2] * 5
    assert row_of(clone(first)) == [1] * 5  # A copy does not load the weights again.


def test_a_file_may_have_the_name_of_a_library(tmp_path):
    text = "import json\nembed = lambda images: [json.loads('[3, 4]')] * len(images)"
    assert row_of(steadface.load(f"python:{write(tmp_path / 'json.py', text)}:embed")) == [3, 4]


@pytest.mark.parametrize("code", ["sys.exit()", "def embed(images): sys.exit(0)"])
def test_a_model_that_exits_does_not_end_the_command_well(run, tmp_path, code):
    file = write(tmp_path / "leaving.py", f"import sys\n{code}")
    Image.fromarray(PICTURES[0]).save(picture := tmp_path / "a.png")
    options = "--model", f"python:{file}:embed", "--align", "none", "--out", tmp_path / "a.npz"
    assert run("embed", picture, *options).refused("sys.exit(", "leaving.py, line 2")
