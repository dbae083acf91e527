"""A data set as people really keep it gives what the tidy one gives."""

import os
import unicodedata

import numpy as np
import pytest
from PIL import Image
from support.photos import touch

import steadface


def save_turned(pixels, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(pixels)).save(path.with_suffix(".TIFF"), exif=exif)


def save_deep(pixels, path):
    Image.fromarray(pixels * np.uint16(257)).save(path)


def save_misnamed_with_a_palette(pixels, path):
    Image.fromarray(pixels).convert("P").save(path.with_suffix(".JPG"), "PNG")


@pytest.fixture
def untidy(data, tmp_path):
    for person in (data / "people").iterdir():
        name = unicodedata.normalize("NFD", f"{person.name} Zoë 写真 [1]")
        folder = touch(tmp_path / "untidy" / "wrapper" / name, ".DS_Store", "._0.png", "Thumbs.db")
        savers = save_turned, save_deep, save_misnamed_with_a_palette
        for path, save in zip(sorted(person.iterdir()), savers, strict=True):
            save(np.asarray(Image.open(path)), folder / path.name)
    touch(folder, "notes.txt")
    if os.name == "posix":
        (folder / "loop").symlink_to(folder.parent)
    return tmp_path / "untidy"


def vectors(people, out):
    steadface.embed(people, model="pixels", align="none", out=out / "v.npz")
    with np.load(out / "v.npz") as saved:
        return saved["vectors"].tolist()


def folds(people, out):
    result = steadface.benchmark(people, "pixels", align="none")
    return result.per_fold, result.auc


def signatures(people, out):
    steadface.learn(people, out / "a.book", features="pixels", align="none")
    return steadface.load(out / "a.book").transform([np.eye(32)]).tolist()


def matches(people, out):
    found = steadface.identify(people, people, model="pixels", align="none", threshold=0)
    return [[(one.person[:3], one.score) for one in photo.matches] for photo in found.results]


@pytest.mark.parametrize("result", [vectors, folds, signatures, matches])
def test_it_gives_the_clean_result(result, data, untidy, tmp_path):
    assert result(untidy, tmp_path) == result(data / "people", tmp_path)
