import csv
import errno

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
