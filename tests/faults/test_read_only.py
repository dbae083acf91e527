"""Folders that the command may read but not write."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.faults import CAN_OBEY_PERMISSIONS, Child, contents, obey_permissions, read_only

import steadface

pytestmark = pytest.mark.skipif(not CAN_OBEY_PERMISSIONS, reason="nothing here blocks writing")

FROM_A_COPY = """
import os, sys, steadface, support.faults
from steadface.cli._main import main
support.faults.obey_permissions()
assert not os.access(steadface.__path__[0], os.W_OK)
main()
"""


@pytest.mark.parametrize("command", ["align", "benchmark", "embed", "learn"])
def test_a_read_only_data_set_and_cache_give_the_clean_result(command, tiny, run, data, home):
    with read_only(data, home):
        assert Child(tiny(command), obey_permissions).wait() == (0, [])
    assert not contents(home)
    written = contents(Path("out"))
    assert run(*tiny(command)).status == 0
    assert contents(Path("out")) == written


def test_a_read_only_output_folder_is_refused_before_any_work(tiny, home):
    Path("out").mkdir()
    with read_only(Path("out")):
        ended = Child(tiny("benchmark"), obey_permissions).wait()
    assert ended == (2, ["steadface: out: the folder is not writable"]) and not contents(home)


def test_a_read_only_package_keeps_its_compiled_code_elsewhere(tiny, tmp_path):
    site, user = tmp_path / "site", tmp_path / "user"
    compiled = shutil.ignore_patterns("*.nbi", "*.nbc")
    shutil.copytree(steadface.__path__[0], site / "steadface", ignore=compiled)
    user.mkdir()
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, (site, Path(__file__).parents[1]))),
        "HOME": str(user),
        "XDG_CACHE_HOME": str(user),
        "NUMBA_CACHE_DIR": "",
    }

    def start(*arguments):
        command = sys.executable, "-c", FROM_A_COPY, *map(str, arguments)
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    with read_only(site):
        with read_only(user):
            refused = start(*tiny("embed", model="lbp"))
        ended = start(*tiny("embed", model="lbp"))
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "NUMBA_CACHE_DIR" in refused.stderr
    assert ended.returncode == 0, ended.stderr
    assert list(user.rglob("*.nbi"))
    with np.load("out/v.npz") as saved:
        assert np.array_equal(saved["vectors"], steadface.load("lbp").transform(saved["paths"]))
