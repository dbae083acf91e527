import os
import shutil
import subprocess
import sys
from pathlib import Path

import steadface

MODULES = {
    "constants": "FACTOR = 2",
    "helper": """
from steadface.base.compiled import njit
from steadface.constants import (
    FACTOR,
)
@njit()
def scale(x): return x * FACTOR
""",
    "kernel": """
from steadface import helper
from steadface.base.compiled import njit
@njit(cache=True)
def run(x): return helper.scale(x)
""",
    "unrelated": "",
}
SCRIPT = "from steadface.kernel import run; print(run(10), len(run.stats.cache_hits))"


def test_kept_code_is_used_until_a_file_that_it_came_from_changes(tmp_path):
    package = tmp_path / "steadface"
    shutil.copytree(Path(steadface.__path__[0]) / "base", package / "base")
    for name, source in (MODULES | {"__init__": ""}).items():
        (package / f"{name}.py").write_text(source)

    def value_and_hits():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment).split()

    assert value_and_hits() == [b"20", b"0"]
    (package / "unrelated.py").write_text("OTHER = 1")
    assert value_and_hits() == [b"20", b"1"]
    (package / "constants.py").write_text("FACTOR = 30")
    assert value_and_hits() == [b"300", b"0"]
