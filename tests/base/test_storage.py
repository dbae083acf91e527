import csv
import errno
import os
from unittest.mock import Mock

import numpy as np
import pytest

import steadface
from steadface.base import storage
from steadface.base.digests import digest
from steadface.base.formats import write_csv


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_broken_write_keeps_the_old_file_and_leaves_nothing_else(fault, tmp_path):
    target = tmp_path / "results.json"
    target.write_text("old")
    with (
        pytest.raises((KeyboardInterrupt, steadface.InputError)),
        storage.atomic_path(target) as partial,
    ):
        partial.write_text("half of the n")
        raise fault
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o400], ids=oct)
def test_a_rewritten_file_keeps_its_mode_and_is_never_wider_meanwhile(mode, tmp_path):
    target = tmp_path / "vectors.npz"
    target.touch()
    target.chmod(mode)
    with storage.atomic_path(target) as partial:
        partial.write_text("new")
        assert partial.stat().st_mode & 0o077 == partial.parent.stat().st_mode & 0o077 == 0
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", mode)


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can give files away")
def test_a_rewritten_file_keeps_its_group_or_else_the_new_group_gains_nothing(
    tmp_path, monkeypatch
):
    target = tmp_path / "vectors.npz"
    target.touch(0o640)
    os.chown(target, 123, 456)
    storage.write_bytes(target, b"")
    kept = target.stat()
    assert (kept.st_uid, kept.st_gid, kept.st_mode & 0o777) == (123, 456, 0o640)
    monkeypatch.setattr(os, "chown", Mock(side_effect=PermissionError))
    storage.write_bytes(target, b"")
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    storage.write_bytes(tmp_path / "new", b"")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_file_in_place_of_a_folder_is_named(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(steadface.InputError, match="out: is a file"):
        storage.write_bytes(tmp_path / "out" / "results.json", b"")


def test_text_in_a_csv_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", [{"name": "=1+1", "note": 'é, "x"\n', "yaw": -15.0}])
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.DictReader(file)) == [{"name": "'=1+1", "note": 'é, "x"\n', "yaw": "-15.0"}]


def test_digests_tell_apart_what_has_the_same_bytes():
    zeros = np.zeros(4, np.float32)
    alike = [(zeros,), (zeros.reshape(2, 2),), (zeros.view(np.int32),), ("ab", "c"), ("a", "bc")]
    assert len({digest(*parts) for parts in alike}) == len(alike)
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
