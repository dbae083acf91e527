"""Whatever stops a command, it says so in a line, and the next run gives the clean result."""

import os
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest
from support.faults import KILL, Child, contents, fill_the_disk, signal_at_a_write

from steadface.base import storage


@pytest.mark.parametrize("command", ["align", "audit", "benchmark", "embed", "learn", "render"])
def test_ctrl_c_a_kill_and_a_full_disk_lose_nothing(command, tiny, run, home):
    arguments, out = tiny(command), Path("out")
    assert run(*arguments).status == 0
    clean = contents(out)
    shutil.rmtree(out)
    shutil.rmtree(home)

    early = out if command == "render" else home  # Amid the work, as its second piece is kept.
    interrupted = Child(arguments, partial(signal_at_a_write, signal.SIGINT, early, 1)).wait()
    assert interrupted == (130, ["steadface: interrupted"])
    assert not list(out.rglob(".partial-*"))

    assert Child(arguments, partial(signal_at_a_write, KILL, out)).wait()[0] != 0
    assert list(out.rglob(".partial-*/*"))

    if os.name == "posix":
        status, (message,) = Child(arguments, fill_the_disk).wait()
        assert status == 2 and "out/" in message and "cannot write" in message
    for name, content in contents(out).items():
        assert name.match(".partial-*") or name.match(".partial-*/*") or content == clean[name]

    assert run(*arguments).status == 0
    assert contents(out) == clean


def test_two_commands_share_one_cache(tiny, run, tmp_path, monkeypatch):
    children = [Child(tiny("embed", out=out)) for out in ("first", "second")]
    assert [child.wait() for child in children] == [(0, [])] * 2
    assert run(*tiny("embed", out="after")).status == 0
    monkeypatch.setenv("STEADFACE_HOME", str(tmp_path / "another-home"))
    assert run(*tiny("embed", out="alone")).status == 0
    for out in ("first", "second", "after"):
        assert contents(Path(out)) == contents(Path("alone"))


@pytest.mark.parametrize("command", ["align", "embed", "learn"])
def test_a_damaged_cache_changes_nothing(command, tiny, run, home):
    assert run(*tiny(command)).status == 0
    clean, entries = contents(Path("out")), sorted(home.glob("cache/*/*"))
    assert entries
    for number, path in enumerate(entries):
        path.write_bytes(path.read_bytes()[:-1] + b"?" * (number % 2))
    assert run(*tiny(command)).status == 0
    assert contents(Path("out")) == clean


def test_writes_to_two_files_of_one_folder_leave_each_other_alone(tmp_path):
    with storage.atomic_path(tmp_path / "slow.npz") as slow:
        slow.write_bytes(b"slow")
        storage.write_bytes(tmp_path / "quick.npz", b"quick")
    assert contents(tmp_path) == {Path("slow.npz"): b"slow", Path("quick.npz"): b"quick"}
