import csv
import json
from collections import Counter
from contextlib import suppress
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from support.screening import write_space
from support.stored import SAMPLES

from steadface.base.errors import InputError
from steadface.experiments.screening.space import paper_space, parameters, read_space
from steadface.representations.cortex.ht.spec import output_shape, read_spec

SAMPLE = SAMPLES / "space-v1.json"


def test_the_default_space_is_the_papers():
    choices = paper_space(3).choices
    assert [choices[f"layer{n}.filter.n_filters"][-1] for n in (1, 2, 3)] == [64, 128, 256]
    assert choices["layer2.pool.p"] == (1, 2, 10)
    assert choices["input_norm.tau"] == choices["layer3.norm.rho"] == (0.1, 1, 10)
    assert (paper_space(2).input_size, paper_space(3).input_size) == (100, 200)
    published = parameters(read_spec(files("steadface.representations") / "presets" / "ht-l3.json"))
    assert all(value in choices[name] for name, value in published.items() if choices[name])


@pytest.mark.parametrize("layers", [2, 3])
def test_the_shipped_winners_lie_in_the_papers_space_with_their_screens_scores(layers):
    presets, choices = files("steadface.representations") / "presets", paper_space(layers).choices
    rows = (presets / f"ht-l{layers}-screen.csv").read_text("utf-8-sig").splitlines()
    by_svm = {int(row["candidate"]): float(row["svm"] or 0) for row in csv.DictReader(rows)}
    specs = [read_spec(presets / f"ht-l{layers}-best{place}.json") for place in range(1, 6)]
    scores = [by_svm[spec.provenance["candidate"]] for spec in specs]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] == max(by_svm.values())
    for spec in specs:
        values = parameters(spec)
        assert all(values[name] in choices[name] for name in values if choices[name])


def test_draws_are_uniform_independent_and_never_vanish():
    specs = [paper_space(3).draw(0, number) for number in range(600)]
    assert all(min(output_shape(spec)) >= 1 for spec in specs)
    joint = Counter((spec.layers[0].pool.p, spec.layers[1].pool.p) for spec in specs)
    assert len(joint) == 9
    assert chisquare(list(joint.values())).pvalue > 0.01
    assert len({layer.filter.seed for spec in specs for layer in spec.layers}) == 1800


def test_a_candidate_depends_on_the_seed_and_its_number_alone():
    space = paper_space(2)
    alone = space.draw(5, 7)
    assert [space.draw(5, number) for number in range(9)][7] == alone
    assert alone not in (space.draw(6, 7), space.draw(7, 5), space.draw(5, 8))


def test_the_sample_narrows_widens_and_keeps_the_rest():
    space = read_space(SAMPLE, 2)
    assert space.choices["layer1.activate.min"] == space.choices["layer2.activate.min"] == (0,)
    assert space.choices["layer1.pool.p"] == (1, 2)
    assert space.choices["layer2.pool.p"] == (10,)  # A layer's own entry wins.
    assert space.choices["layer2.filter.n_filters"] == (128, 256)
    assert space.choices["layer1.norm.size"] == (3, 5, 7, 9)


def test_a_written_space_reads_back(tmp_path):
    space = read_space(SAMPLE, 2)
    assert read_space(write_space(tmp_path / "again.json", space.layout()), 2) == space


def test_a_spec_is_a_space_of_one_model():
    path = files("steadface.representations") / "presets" / "ht-l3.json"
    assert read_space(path, 3).draw(0, 4).layers == read_spec(path).layers


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_space_as_windows_saves_it(tmp_path, encoding):
    text = SAMPLE.read_text().replace("pool", "Pool").replace("[1, 2]", '[1.0, "2"]')
    text = text.replace('"version": 1', '"Version": "1"')
    (tmp_path / "space.json").write_text(text, encoding, newline="\r\n")
    assert read_space(tmp_path / "space.json", 2) == read_space(SAMPLE, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([1], "JSON object"),
        ({"version": 3}, "newer steadface"),
        ({"layers": [{}]}, "list of 2"),
        ({"every_layer": {"pool": {"side": 3}}}, "layer1.pool.side is not a parameter"),
        ({"every_layer": {"pool": {"p": [1, 0]}}}, "layer1.pool.p cannot be 0"),
        ({"input_norm": {"size": [3, 4]}}, "needs a centre"),
        ({"input_norm": {"size": []}}, "1 to 100 values"),
        ({"input_size": [50, 100]}, "one value"),
        ({"input_size": 8}, "shrinks to nothing"),
        ({"walk": "yes"}, "true or false"),
    ],
)
def test_a_bad_space_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"bad\.json: .*{cause}"):
        read_space(write_space(tmp_path / "bad.json", content), 2)


KEYS = st.sampled_from(["layers", "every_layer", "input_norm", "pool", "size", "p", "version", ""])
LEAVES = st.none() | st.booleans() | st.integers(-1, 9) | st.floats() | st.text(max_size=2)
TREES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


@given(st.dictionaries(KEYS, TREES))
def test_any_json_is_a_space_or_a_refusal(tmp_path, content):
    (tmp_path / "any.json").write_text(json.dumps(content))
    with suppress(InputError):
        assert len(read_space(tmp_path / "any.json", 2).draw(0, 0).layers) == 2
