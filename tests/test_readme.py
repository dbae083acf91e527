"""The README's commands run as written. CI runs its two installing ones itself."""

import shutil
from pathlib import Path

from support.graphs import save_graph
from support.manual import blocks, commands_in
from support.photos import save_head

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_commands_and_the_python(run, detector, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for person in range(12):
        for shot in range(3):
            save_head(tmp_path / "people" / f"person {person}" / f"{shot}.jpg", person, shot)
    shutil.copy("people/person 0/0.jpg", "a.jpg")
    shutil.copy("people/person 0/1.jpg", "b.jpg")
    save_graph("net.onnx", ["N", 3, 16, 16])

    commands = list(commands_in(README.partition("## What it does")[2]))
    assert len(commands) > 5
    for command in commands:
        fewer = ["--faces", 3] if "axes" in command else []
        outcome = run(*command, *fewer)
        assert outcome.status == 0, f"{command}: {outcome.err}"
        assert outcome.out

    (script,) = blocks(README, "python")
    names = {}
    exec(script, names)
    assert names["vectors"].shape == (2, 25_600)
