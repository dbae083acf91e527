import json
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace
from support.audits import row
from support.stored import SAMPLES

from steadface import InputError
from steadface.base.formats import write_json
from steadface.protocols.audit.baseline import Baseline, read_results
from steadface.protocols.counterparts import counterparts

SAMPLE = SAMPLES / "audit-results-1.json"


@pytest.fixture
def baseline(tmp_path):
    def of(*rows):
        write_json(tmp_path / "results.json", replace(read_results(SAMPLE), rows=list(rows)))
        return Baseline(tmp_path / "results.json")

    return of


def subjects(*names):
    return [SimpleNamespace(name=name, fingerprint=None) for name in names]


def compare(old, rows):
    models = subjects(*dict.fromkeys(one.model for one in rows))
    old.check_comparable("quick", "equal", 8, models, [one.condition for one in rows])
    return old.compare(rows)


def falls(comparison):
    return [(fall.model, fall.level) for fall in comparison.regressions]


def test_a_fall_beyond_the_noise_is_named_and_a_rise_is_not(baseline):
    old = baseline(row(0.9, 2), row(0.5, 4), row(0.3, 6))
    assert falls(compare(old, [row(0.7, 2), row(0.47, 4), row(0.6, 6)])) == [("mine", 2)]


def test_small_falls_add_up_along_a_curve(baseline):
    old = baseline(*(row(0.55, level) for level in range(7)))
    assert falls(compare(old, [row(0.49, level) for level in range(7)])) == [("mine", None)]


def test_an_equally_good_model_seldom_fails(baseline):
    rng, truth = np.random.default_rng(0), np.linspace(0.99, 0.2, 7)

    def measured():
        return [row(rng.binomial(400, rate) / 400, level) for level, rate in enumerate(truth)]

    assert sum(bool(falls(compare(baseline(*measured()), measured()))) for _ in range(200)) <= 14


def test_models_match_by_name_however_typed_unless_each_side_has_one(baseline):
    assert falls(compare(baseline(row(0.9, model="v1")), [row(0.5, model="v2")])) == [("v2", 2)]
    old = baseline(row(0.9, model="net.onnx"), row(0.5, model="lbp"))
    for typed in "./net.onnx", "/models/net.onnx", "models\\NET.onnx":
        assert falls(compare(old, [row(0.5, model="LBP"), row(0.5, model=typed)])) == [(typed, 2)]


def test_renamed_weights_and_namesakes_find_their_own_counterparts():
    old = {"a/net.onnx": "1", "b/net.onnx": "2"}
    new = {"/x/b/net.onnx": "3", "renamed.onnx": "1", "c/net.onnx": "4"}
    assert counterparts(new, old) == {"/x/b/net.onnx": "b/net.onnx", "renamed.onnx": "a/net.onnx"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"suite": "paper"}, "suite quick, not paper"),
        ({"albedo": "own"}, "albedo equal, not own"),
        ({"photographs": 1888}, "pool of 8 backgrounds"),
        ({"subjects": subjects("mine", "other")}, "holds mine, but not other"),
        ({"conditions": [row(1, level=3).condition]}, "shares no condition"),
    ],
)
def test_a_gate_that_could_not_compare_is_refused(baseline, change, cause):
    planned = {"suite": "quick", "albedo": "equal", "photographs": 8, "subjects": subjects("mine")}
    planned["conditions"] = [row(1).condition]
    baseline(row(1)).check_comparable(**planned)
    with pytest.raises(InputError, match=cause):
        baseline(row(1)).check_comparable(**planned | change)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_stored_sample_opens_as_any_shell_saves_it(tmp_path, encoding):
    (tmp_path / "old.json").write_text(SAMPLE.read_text(), encoding, newline="\r\n")
    result = read_results(tmp_path / "old.json")
    assert (result.models, result.rows[0].accuracy, result.rows[1].level) == (["pixels"], 1, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not the results.json of an audit"),
        ("model,axis\npixels,yaw", "not the results.json of an audit"),
        ("[" * 100_000, "not the results.json of an audit"),
        ('{"version": 1, "accuracy": 0.8}', "missing required field `suite`"),
        (json.dumps(json.loads(SAMPLE.read_text()) | {"version": 2}), "version 2.*upgrade"),
        (SAMPLE.read_text().replace('"accuracy": 1.0', '"accuracy": 100'), r"rows\[0\].accuracy"),
    ],
    ids=["empty", "csv", "deep", "benchmark", "newer", "percent"],
)
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "old.json").write_text(content)
    with pytest.raises(InputError, match=rf"old\.json: .*{cause}"):
        read_results(tmp_path / "old.json")
