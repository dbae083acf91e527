"""Each tutorial runs from its Markdown, prints what it shows, and bears out what it says."""

import code
import re
import runpy
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest

import steadface

ROOT = Path(__file__).parents[1]
tool = runpy.run_path(str(ROOT / "tools" / "tutorials.py"))
run_page, is_excerpt, PAGES = tool["run_page"], tool["is_excerpt"], tool["PAGES"]


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Runs a page with no detector and no download, and returns its variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEADFACE_DETECTOR", raising=False)
    monkeypatch.setattr("requests.Session.request", lambda *_, **__: pytest.fail("a download"))

    def follow_page(name):
        page = ROOT / "docs" / "tutorials" / f"{name}.md"
        with mpl.rc_context():
            variables, differences = run_page(page)
        assert not differences, "\n".join(differences)
        assert {one.name for one in tool["pictures_of"](page)} == {
            one.name for one in tmp_path.glob("*.png")
        }
        return variables

    return follow_page


def test_two_papers(follow):
    found = follow("two-papers")
    assert found["by_pixels"] + 0.1 < found["by_winner"] < found["by_ht"]
    assert found["by_ht"] > found["by_pixels"] + 0.2
    ann, rotated, bob = found["means"]
    assert abs(ann - rotated) < 1e-4 and abs(ann - bob) > 1e-3
    fewer_errors = found["curves"]["hog"] - found["curves"]["signatures"]
    turned = fewer_errors["yaw"][[30, 45, 60]]
    assert turned.min() > 0 and turned.mean() > 0.04
    assert fewer_errors["blur"].mean() < -0.01


def test_stimuli_to_layers(follow):
    found = follow("stimuli-to-layers")
    assert found["conditions"].luminance.std() < 0.1  # The matched faces are equally bright.
    # The stripes: how alike one head is in two views, on average over the heads.
    vectors = steadface.embed(found["controlled"], "ht-l3", crop="face").vectors
    similarity = np.corrcoef(vectors - vectors.mean(axis=0)).reshape(5, 6, 5, 6)
    stripes = similarity.diagonal(axis1=1, axis2=3).mean(axis=2)
    outer_left, left, right, outer_right = stripes.diagonal(1)
    assert min(left, right) > 0.25 and max(outer_left, outer_right) < 0.2


def test_choose_and_ship(follow):
    pytest.importorskip("onnx")
    found = follow("choose-and-ship")
    assert found["about"]["fmr"] == 0.001
    assert Path("choice/report.html").is_file() and Path("check/summary.md").is_file()
    assert Path("small.onnx").stat().st_size < Path("door.onnx").stat().st_size


def test_every_tutorial_has_a_test():
    assert all(f"test_{page.stem.replace('-', '_')}" in globals() for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_blocks_can_be_pasted_at_the_plain_prompt(page):
    """Before Python 3.13, a loop ends only at a blank line, and a blank line always ends it."""
    console = code.InteractiveConsole()
    console.runcode = lambda statement: None
    console.showsyntaxerror = lambda *_, **__: pytest.fail(line)
    for block in re.findall(r"```python\n(?!# \w+\.py)(.*?)```", page.read_text("utf-8"), re.S):
        for line in block.split("\n"):
            console.push(line)


def test_output_may_differ_only_by_rounding():
    printed = "A heading\nlayer 1:   view 0.43, FNMR 52%\n1\n"
    assert is_excerpt("layer 1: view 0.44, FNMR 51%\n1\n", printed)
    assert is_excerpt("layer 1: …", printed) and not is_excerpt("layer 2: …", printed)
    for wrong in (
        "layer 2: view 0.43, FNMR 52%",
        "layer 1: view 0.53, FNMR 52%",
        "0",
        "1\nA heading",
    ):
        assert not is_excerpt(wrong, printed)
