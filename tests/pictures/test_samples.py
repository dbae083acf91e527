import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.photos import Corner, canvas_of, noise, save, save_head

from steadface.base import runtime
from steadface.base.errors import InputError, NoFaceError
from steadface.samples import align, samples
from steadface.samples.images import read_image
from steadface.samples.samples import Skipped, open_samples


def noise_files(folder, count):
    return [save(folder / f"{seed}.png", noise(seed)) for seed in range(count)]


def corners(count):
    return [noise(seed)[:4, :4].ravel() for seed in range(count)]


@pytest.mark.parametrize("jobs", [1, 3])
def test_only_new_pictures_are_computed_and_rows_keep_their_order(tmp_path, jobs):
    paths, model = noise_files(tmp_path, 150), Corner()
    with runtime.settings(jobs=jobs):
        open_samples(paths[::3], align="none").vectors(model)
        assert np.array_equal(open_samples(paths, align="none").vectors(model), corners(150))
    assert len(model.calls) == 150


def test_a_changed_picture_or_model_is_never_answered_from_the_cache(tmp_path):
    path = save(tmp_path / "a.pgm", noise(0))
    before, status = open_samples([path], align="none"), path.stat()
    before.vectors(Corner())
    os.utime(save(path, noise(1)), ns=(status.st_atime_ns, status.st_mtime_ns))
    after = open_samples([path], align="none")
    assert np.array_equal(after.vectors(Corner())[0], corners(2)[1])
    assert after.vectors(Corner(2)).shape == (1, 4)
    assert after.checksum != before.checksum
    with pytest.raises(InputError, match="changed while"):
        before.vectors(Corner(3))


def test_a_model_without_a_fingerprint_is_never_cached(tmp_path):
    photos, model = open_samples(noise_files(tmp_path, 2), align="none"), Corner()
    model._fingerprint = lambda: None
    assert np.array_equal(photos.vectors(model), photos.vectors(model))
    assert len(model.calls) == 4


def test_an_interrupted_run_keeps_its_finished_work(tmp_path):
    photos, model = open_samples(noise_files(tmp_path, 100), align="none"), Corner()
    encode = model._encode

    def interrupted(image):
        if len(model.calls) >= 70:
            raise KeyboardInterrupt
        return encode(image)

    model._encode = interrupted
    with pytest.raises(KeyboardInterrupt):
        photos.vectors(model)
    resumed = Corner()
    assert np.array_equal(photos.vectors(resumed), corners(100))
    assert len(resumed.calls) == 100 - samples._BATCH_IMAGES


def test_a_face_is_detected_once_whatever_befalls_its_canvas(tmp_path, detector, home, monkeypatch):
    path = save_head(tmp_path / "a.png")
    expected = canvas_of(read_image(path))
    open_samples([path])
    monkeypatch.setattr(align, "find_face", None)
    photos = open_samples([Path(shutil.copy(path, tmp_path / "renamed.png"))])
    assert np.array_equal(next(photos.canvases()), expected)
    for entry in (home / "cache").glob("*/*"):
        entry.write_bytes(b"damaged")
    assert np.array_equal(next(photos.canvases()), expected)


def test_the_way_of_aligning_is_part_of_the_key(tmp_path, detector, monkeypatch):
    paths = [save_head(tmp_path / "a.png")]
    found = [open_samples(paths, **how) for how in ({}, {"pick": 1}, {"align": "none"})]
    doc_string = b"\x32\x01x"  # One more field of the same network.
    (tmp_path / "other.onnx").write_bytes(detector.read_bytes() + doc_string)
    monkeypatch.setenv("STEADFACE_DETECTOR", str(tmp_path / "other.onnx"))
    assert len({photos.items[0].key for photos in [*found, open_samples(paths)]}) == 4


def test_unusable_files(tmp_path, detector):
    blank, head = save(tmp_path / "blank.png", noise(0)), save_head(tmp_path / "head.png")
    (empty := tmp_path / "empty.jpg").touch()
    kept = open_samples([blank, head, head], keep_missed=True)
    assert kept.missed.tolist() == [True, False, False]
    model = Corner(150)
    assert [row.any() for row in kept.vectors(model)] == [False, True, True]
    assert len(model.calls) == 1
    lenient = open_samples([blank, empty, head], strict=False)
    assert [photo.source for photo in lenient] == [head]
    assert lenient.skipped == [
        Skipped(str(blank), "no face found"),
        Skipped(str(empty), "the file is empty"),
    ]
    with pytest.raises(NoFaceError, match=r"blank\.png: no face"):
        open_samples([head, blank])
    with pytest.raises(InputError, match=r"empty\.jpg: the file is empty"):
        open_samples([head, empty])
    with pytest.raises(InputError, match=r"empty\.jpg.*no other file"):
        open_samples([empty, tmp_path / "gone.jpg"], strict=False)


def test_vectors_of_two_lengths_are_refused(tmp_path):
    paths = [*noise_files(tmp_path, 1), save(tmp_path / "small.png", noise(0, (3, 3)))]
    open_samples(paths[:1], align="none").vectors(Corner())
    with pytest.raises(InputError, match=r"small\.png: gives 9 values"):
        open_samples(paths, align="none").vectors(Corner())
