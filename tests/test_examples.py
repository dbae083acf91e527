"""Each example runs as a user would run it, and shows what it sets out to show."""

import json
import os
import re
import runpy
from pathlib import Path

import pytest

import steadface

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def numbers(tmp_path, monkeypatch, capsys):
    """Runs an example, and returns the last number of each line that it prints."""

    def run_example(name):
        monkeypatch.chdir(tmp_path)
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        lines = capsys.readouterr().out.splitlines()
        return [float(re.findall(r"-?\d[\d.]*", line)[-1]) for line in lines]

    return run_example


def test_audit_a_function(numbers, tmp_path):
    tolerances = numbers("audit_a_function")
    assert len(tolerances) == 4
    assert all(0 < tolerance < 90 for tolerance in tolerances)
    assert (tmp_path / "report" / "report.html").is_file()


def test_template_stack(numbers):
    first, second, both = numbers("template_stack")
    assert both > max(first, second)


def test_service(numbers, monkeypatch, tmp_path, shared, detector, lfw_people):
    pytest.importorskip("onnx")
    # This network takes blue first and a stretched face, so it needs all that `export` folds in.
    card = {"model": str(shared / "models/intel-reid-0095.onnx"), "threshold": 0.4, "bgr": True}
    card |= {"value_range": [0, 255], "crop": [69, 51.5, 183.2, 184.7]}
    (path := tmp_path / "a.card.json").write_text(json.dumps(card))
    monkeypatch.setattr("steadface.operations.export.check_discriminates", lambda model: None)
    files = steadface.export(path, tmp_path / "a.onnx").path, os.environ["STEADFACE_DETECTOR"]
    model, (ann, bob, *_) = steadface.load(path), lfw_people.values()
    for pair in (ann[0], ann[1]), (ann[0], bob[0]):
        monkeypatch.setattr("sys.argv", ["service.py", *files, *map(str, pair)])
        first, second = steadface.embed(list(pair), model).vectors[:, None]
        ours = model.paired_similarity(first, second)
        assert numbers("service") == pytest.approx(ours, abs=0.07)


def test_own_objective(numbers):
    median, winner, on_new_pictures = numbers("own_objective")
    assert min(winner, on_new_pictures) > median + 0.2


def test_own_filters(numbers):
    random_filters, gabors = numbers("own_filters")
    assert min(random_filters, gabors) > 50  # Chance is 25%.
    assert steadface.load("gabors.json").filters[1].shape == (64, 9, 9, 1)


def test_metamer(numbers, monkeypatch, tmp_path):
    pytest.importorskip("plenoptic")
    monkeypatch.setattr("sys.argv", ["metamer.py", "5"])
    errors = numbers("metamer")
    assert len(errors) == 3 and max(errors) < 60  # Noise starts at over 70%.
    assert (tmp_path / "metamers.png").is_file()


def test_every_example_has_a_test():
    assert all(f"test_{path.stem}" in globals() for path in EXAMPLES.glob("*.py"))
