import shutil

import numpy as np
import pytest
from skimage import data
from support.stored import SAMPLES

import steadface

CONTRACT = ["pixels", "hog", "lbp", "lpq", "ltp", "v1-like", "ht-l2", "ht-l3", "hmax"]
CONTRACT += ["multiscale", "multiscale-v2", "multiscale-v3", "signatures"]


def test_models_lists_every_name_without_building_anything(run, home):
    listed = {model["name"]: model for model in run("models", "--json").json["models"]}
    assert set(CONTRACT) <= set(listed)
    assert (listed["hog"]["size"], listed["hog"]["aligned"]) == ([90, 130], True)
    assert (listed["ht-l3"]["size"], listed["ht-l3"]["aligned"]) == ([200, 200], False)
    assert all(name in run("models").out for name in CONTRACT)
    assert not list(home.iterdir())


def test_a_family_of_presets_has_one_row_and_the_json_has_each(run):
    (row,) = [line for line in run("models").out.splitlines() if "ht-l3-top" in line]
    assert row.startswith("ht-l3-top1 to -top5 ") and "The best 5 of our 300 random" in row
    names = {model["name"] for model in run("models", "--json").json["models"]}
    assert {f"ht-l3-top{rank}" for rank in range(1, 6)} <= names


def test_joined_models_are_unit_vectors_side_by_side():
    pictures = [data.brick(), data.grass()]
    parts = [steadface.load(name).transform(pictures) for name in ("lbp", "pixels")]
    expected = np.hstack([part / np.linalg.norm(part, axis=1, keepdims=True) for part in parts])
    joined = steadface.load("LBP + pixels")
    assert joined.aligned
    np.testing.assert_allclose(joined.transform(pictures), expected, rtol=1e-6)


def test_a_crop_reaches_every_part_and_the_cache_key():
    cropped = steadface.load("lbp+pixels", crop="arcface")
    assert [part.crop for part in cropped.parts] == [(59.5, 51.5, 192.7, 184.7)] * 2
    assert cropped._fingerprint() != steadface.load("lbp+pixels")._fingerprint()


def test_a_plus_in_a_file_name_joins_nothing(tmp_path):
    path = shutil.copy(SAMPLES / "spec-v1.json", tmp_path / "a+b.json")
    assert steadface.load(path).size == (48, 48)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("ht_l3", "did you mean ht-l3"),
        ("resnet", "steadface models"),
        ("missing.json", "missing.json: no such file"),
        ("lbp+", "empty"),
    ],
)
def test_an_unknown_model_is_refused(model, cause):
    with pytest.raises(steadface.InputError, match=cause):
        steadface.load(model)
