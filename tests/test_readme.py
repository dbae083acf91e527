"""The README's commands run as written. CI runs its two installing ones itself."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.graphs import save_graph
from support.photos import save_head

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_commands_and_the_python(run, detector, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for person in range(12):
        for shot in range(3):
            save_head(tmp_path / "people" / f"person {person}" / f"{shot}.jpg", person, shot)
    shutil.copy("people/person 0/0.jpg", "a.jpg")
    shutil.copy("people/person 0/1.jpg", "b.jpg")
    save_graph("net.onnx", ["N", 3, 16, 16])

    commands = re.findall(r"^steadface (.*)", README, re.MULTILINE)
    assert len(commands) > 5
    for command in commands:
        fewer = ["--faces", 3] if "--suite axes" in command else []
        outcome = run(*shlex.split(command, comments=True), *fewer)
        assert outcome.status == 0, f"{command}: {outcome.err}"
        assert outcome.out

    (script,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    names = {}
    exec(script, names)
    assert names["vectors"].shape == (2, 25_600)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
