"""Refining in a wide space, against made-up scores and on a small screen."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.screening import outcome
from support.stored import SAMPLES

import steadface
from steadface.experiments.screening.runner import TrialRunner
from steadface.experiments.screening.space import paper_space, parameters, read_space, wide_space
from steadface.experiments.screening.steps import Steps
from steadface.experiments.screening.task import FULL, ScreeningTask
from steadface.experiments.screening.trials import Candidate, Trial, litters
from steadface.experiments.screening.walk import MOST_VALUES, walk
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.ht.spec import output_shape
from steadface.representations.cortex.ht.tuned.halves import Halves

SMALL = SAMPLES / "space-v2.json"
WIDE = wide_space(2)


@pytest.mark.parametrize("layers", [1, 2, 3, 5])
def test_the_wide_space_holds_the_papers_and_survives_its_file(layers):
    wide, paper = wide_space(layers), paper_space(layers)
    for name in paper.choices.keys() - {paper.width}:
        assert set(paper.choices[name]) <= set(wide.choices[name])
    assert {wide.draw(0, number).layers[-1].filter.n_filters for number in range(9)} == {256}
    assert read_space(json.loads(json.dumps(wide.layout())), layers) == wide
    assert read_space("Wide", layers) == wide
    assert paper.layout()["version"] == 1


def test_a_file_named_wide_has_two_readings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("wide").write_text("{}")
    with pytest.raises(steadface.InputError, match="rename"):
        read_space("wide", 2)


@pytest.mark.parametrize("seed", range(2))
def test_a_walk_climbs_a_hill_through_luck_that_hides_each_step_and_only_then_widens(seed):
    top, rng, asked = parameters(WIDE.draw(seed, 0)), np.random.default_rng(seed), []

    def distance(candidate):
        values = parameters(candidate.spec)
        return sum(
            abs(choices.index(values[name]) - choices.index(top[name]))
            for name, choices in WIDE.open_choices.items()
        )

    def run_trials(candidates, rung):
        asked.extend((one, rung) for one in candidates)
        return [Trial(one, rung, 0, rng.normal(-distance(one), 2)) for one in candidates]

    start = Candidate(0, WIDE.draw(seed, 1))
    ends = walk(WIDE, seed, 8, run_trials([start], FULL), FULL + 1, run_trials, FULL - 1)
    widest = max((one.candidate for one in ends), key=lambda one: one.number)
    assert distance(widest) <= 2
    assert distance(start) > 20
    side, _, filters = output_shape(widest.spec)
    assert filters == 256 or side * side * filters <= MOST_VALUES
    assert filters == 1024 or side * side * 2 * filters > MOST_VALUES
    assert {one.spec.layers[1].filter.n_filters for one, rung in asked if rung <= FULL} == {256}
    children = [one for one, rung in asked if rung < FULL]
    assert {len(litter) for litter in litters(children)} == {2}


def test_steps_lead_to_the_best_value_and_away_from_failures():
    def trial(number):
        spec = WIDE.draw(0, number)
        score = {1: 0.0, 2: 3.0, 10: None}[spec.layers[0].pool.p]
        return Trial(Candidate(number, spec), FULL, 0, score)

    steps = Steps({"layer1.pool.p": (1, 2, 10)})
    steps.learn([trial(number) for number in range(200)], 2)
    for p, better in (1, [2]), (2, []), (10, [2]), (3, []):
        gains = steps.sure_gains({"layer1.pool.p": p})
        assert [change["layer1.pool.p"] for change in gains] == better


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 1000), st.sampled_from([1, 5, 16]))
def test_a_models_halves_give_its_vectors(number, filters):
    space = read_space(SMALL, 2)
    spec = space.spec(parameters(space.draw(0, number)) | {"layer1.filter.n_filters": filters})
    images = np.random.default_rng(number).integers(0, 256, (6, 32, 32), np.uint8)
    whole = HT(spec).transform(images)
    halved = Halves(spec).late(Halves(spec).early(images / 255)).reshape(6, -1)
    np.testing.assert_allclose(halved, whole, atol=1e-4 * np.abs(whole).max())


def test_a_litter_computes_its_early_layers_once(monkeypatch):
    class Total:
        pictures = np.arange(4)

        def score(self, maps):
            return float(np.abs(maps).sum())

    space, calls, early = read_space(SMALL, 2), [], Halves.early
    monkeypatch.setattr(Halves, "early", lambda *given: calls.append(1) or early(*given))
    images = np.random.default_rng(0).integers(0, 256, (4, 32, 32), np.uint8)
    runner = TrialRunner(ScreeningTask("", "", None, "", images, (Total(),)), "cpu")
    values = parameters(space.draw(0, 0))
    specs = [space.spec(values | {"layer2.pool.p": p}) for p in (1, 2)]
    trials = runner.run([Candidate(0, spec, shares=True) for spec in specs], 0)
    assert len(calls) == 1
    for trial, spec in zip(trials, specs, strict=True):
        assert trial.score == pytest.approx(np.abs(HT(spec).transform(images)).sum(), rel=1e-4)


def test_a_walked_screen_resumes_and_ends_alike_for_any_jobs(screen, tmp_path, monkeypatch):
    monkeypatch.setattr("steadface.experiments.screening.walk.LITTERS", 4)
    options = {"space": SMALL, "candidates": 8}
    shorter = screen(out=tmp_path / "a", refine=1, **options)
    result = screen(out=tmp_path / "a", refine=2, jobs=2, **options)
    assert result.reused > shorter.rungs[1].candidates
    assert outcome(result) == outcome(screen(out=tmp_path / "b", refine=2, **options))
    assert [rung.measure for rung in result.rungs[FULL:]] == ["ROC area", "SVM accuracy"]
    filters = [steadface.load(one.spec).spec["layers"][1]["filter"] for one in result.best]
    assert sorted(bank["n_filters"] for bank in filters) == [6, 6, 64, 64]
    assert read_space(tmp_path / "a" / "space.json", 2) == read_space(SMALL, 2)


def test_a_screen_starts_from_given_models_and_climbs_any_objective(tmp_path):
    images = np.random.default_rng(0).random((3, 32, 32))
    start = HT(read_space(SMALL, 2).draw(0, 3))
    options = {"layers": 2, "space": SMALL, "out": tmp_path, "objective": np.size}
    result = steadface.screen(images, start=start, refine=2, **options)
    assert result.best[-1].score == start.transform(images).size
    # No window is left wider than it must be: the sides are 30, 14 and 6.
    assert result.best[0].dimensions == 6 * 6 * 64
    with pytest.raises(steadface.InputError, match="other settings"):
        steadface.screen(images, candidates=2, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "either"),
        (["--start", "ht-l2", "--candidates", 3], "either"),
        (["--start", "ht-l2", "--strategy", "tpe"], "strategy"),
        (["--start", "hog"], "only from an HT model"),
        (["--start", "ht-l3"], "has 3 layers"),
        (["--start", "ht-l2@1"], "whole spec"),
    ],
)
def test_starts_that_do_not_fit_are_refused(run, people, tmp_path, options, cause):
    assert run("screen", people, "--layers", 2, "--out", tmp_path, *options).refused(cause)
