"""Screens that classify, and screens for a user's function."""

import shutil
import sqlite3
import sys
import threading
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from PIL import Image
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import StandardScaler
from support.processes import WORKER
from support.screening import TINY_SPACE, outcome, write_people

import steadface
from steadface import InputError
from steadface.experiments.screening.classes import ClassRung
from steadface.experiments.screening.space import paper_space
from steadface.experiments.screening.strategies import PILOT
from steadface.representations.cortex.ht.spec import output_shape

PICTURES = list(np.random.default_rng(0).integers(0, 256, (6, 40, 40), np.uint8))
FIT = """
import numpy as np
from target import WANTED

def fit(vectors):
    print("fitting")
    return -abs(np.std(vectors) - WANTED)
"""

search = partial(steadface.screen, layers=2, candidates=8, space=TINY_SPACE, jobs=1)


def first_picture(vectors):
    return -100 - vectors[0].std() + vectors[1].mean()


def test_the_class_read_out_is_scikit_learns_ridge_and_balanced_accuracy():
    rng = np.random.default_rng(0)
    labels = np.tile(np.repeat([0, 1, 2], [60, 12, 6]), 2)
    vectors = (rng.normal(size=(3, 40))[labels] + 4 * rng.normal(size=(156, 40))).astype("f4")
    columns = StandardScaler().fit(vectors[:78]).transform(vectors)
    targets = np.eye(3)[labels[:78]] / np.bincount(labels[:78])
    votes = Ridge(alpha=0.1 * 40).fit(columns[:78], targets).predict(columns[78:])
    expected = balanced_accuracy_score(labels[78:], votes.argmax(axis=1))
    assert 0.4 < expected < 0.9
    assert ClassRung(np.arange(156), labels, 78).score(vectors) == pytest.approx(expected)


def test_classes_of_any_objects_are_halved_refined_and_resumed(run, people, tiny_space, tmp_path):
    flags = "--objective", "classify", "--layers", 2, "--candidates", 14, "--space", tiny_space
    first = run("screen", people, *flags, "--out", tmp_path, "--json").json
    rungs = [(rung["pictures"], rung["candidates"]) for rung in first["rungs"]]
    assert rungs == [(40, 14), (100, 12), (150, 6)]
    assert first["chance"] == 1 / 30 < 0.5 < first["best"][0]["score"]
    refined = search(people, objective="classify", candidates=14, refine=1, out=tmp_path)
    assert refined.reused == 32
    assert refined.best[0].score >= first["best"][0]["score"]
    assert "which of 30 classes" in (tmp_path / "report.html").read_text()


def test_copies_do_not_let_noise_be_classified(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (2, 30, 32, 32), np.uint8)
    classes = {name: [*album, *album.copy(), *album.copy()] for name, album in enumerate(noise)}
    result = search(classes, objective="classify", candidates=1, out=tmp_path)
    assert result.rungs[2].pictures == 60
    assert result.best[0].score < 0.7


def test_one_class_is_refused(tmp_path):
    with pytest.raises(InputError, match="two or more classes"):
        search({"a": PICTURES[:5], "b": PICTURES[5:]}, objective="classify", out=tmp_path)


def test_pictures_with_no_classes_are_refused_without_a_word_of_people(tmp_path):
    (tmp_path / "flat").mkdir()
    Image.new("L", (32, 32)).save(tmp_path / "flat/cat.png")
    for source in tmp_path / "flat", PICTURES:
        with pytest.raises(InputError, match=r"each (one's )?class$"):
            search(source, objective="classify", out=tmp_path / "out")


def test_a_screen_of_the_last_release_was_one_to_verify(screen, tmp_path):
    screen(out=tmp_path, candidates=1)
    with closing(sqlite3.connect(tmp_path / "screen.sqlite")) as database, database:
        database.execute("UPDATE settings SET name='edition', value='2' WHERE name='objective'")
    with pytest.raises(InputError, match="objective differs"):
        screen(out=tmp_path, objective="classify")
    assert screen(out=tmp_path, candidates=2).reused == 3


@pytest.mark.parametrize(("strategy", "refine"), [(None, 0), ("tpe", 0), (None, 1)])
def test_a_function_gets_the_vectors_that_its_winners_give(tmp_path, strategy, refine):
    pictures = [PICTURES[3], PICTURES[3], *PICTURES]
    options = {"strategy": strategy, "refine": refine, "candidates": 18}
    result = search(pictures, objective=first_picture, out=tmp_path, **options)
    assert (result.chance, result.finished) == (None, 18 + 30 * refine)
    assert result.best[0].score == max(one.scores[2] for one in result.ranking) < 0
    for winner in result.best:
        vectors = steadface.load(winner.spec).transform(pictures)
        assert winner.score == pytest.approx(first_picture(vectors), abs=1e-5)
    page = (tmp_path / "report.html").read_text()
    assert f"The best candidate scores {result.best[0].score:.4g}." in page


def test_refining_follows_a_function_that_wants_few_values(tmp_path):
    few = partial(search, PICTURES, objective=lambda vectors: -vectors.shape[1], out=tmp_path)
    before, after = few(), few(refine=2)
    assert sum(one.dimensions for one in after.best) < sum(one.dimensions for one in before.best)


def test_an_interrupted_function_resumes_and_another_is_refused(tmp_path):
    calls, wanted = [], np.array([0.2])

    def fit(vectors):
        calls.append(None)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return -abs(vectors.std() - wanted)

    with pytest.raises(KeyboardInterrupt):
        search(PICTURES, objective=fit, out=tmp_path / "a")
    resumed = search(PICTURES, objective=fit, out=tmp_path / "a", jobs=2)
    assert resumed.reused == 3
    assert outcome(resumed) == outcome(search(PICTURES, objective=fit, out=tmp_path / "b"))
    wanted[0] = 0.3
    with pytest.raises(InputError, match="another objective"):
        search(PICTURES, objective=fit, out=tmp_path / "a")


def test_a_function_that_draws_random_numbers_resumes(tmp_path):
    rng = np.random.default_rng(0)
    noisy = partial(search, PICTURES, objective=lambda v: v.std() + rng.normal(0, 0.05))
    noisy(out=tmp_path)
    assert noisy(out=tmp_path).reused == 8


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda vectors: 1 / 0, r"ZeroDivisionError.*test_objectives.py, line"),
        (lambda vectors: sys.exit(0), "sys.exit"),
        (lambda vectors: None, "one number, not a NoneType"),
        (lambda vectors: vectors.mean(axis=1), "one number, not a ndarray"),
        (lambda vectors: np.inf, "returned inf"),
    ],
)
def test_a_faulty_function_is_named_and_may_be_mended(tmp_path, function, named):
    with pytest.raises(InputError, match=named):
        search(PICTURES, objective=function, out=tmp_path, candidates=2)
    assert search(PICTURES, objective=np.std, out=tmp_path, candidates=2).failed == 0


@pytest.mark.parametrize("strategy", ["random", "tpe"])
def test_a_function_that_always_fails_ends_a_long_search_early(tmp_path, strategy):
    calls = []
    with pytest.raises(InputError, match="one number"):
        search(PICTURES, objective=calls.append, out=tmp_path, candidates=99, strategy=strategy)
    assert len(calls) == PILOT


def test_a_function_cannot_halve_or_lose_a_picture(tmp_path):
    with pytest.raises(InputError, match="cannot halve"):
        search(PICTURES, objective=np.std, out=tmp_path, strategy="halving")
    folder = write_people(tmp_path / "pictures", people=1) / "p00"
    (folder / "2.png").write_bytes(b"junk")
    with pytest.raises(InputError, match=r"2\.png"):
        search(folder, objective=np.std, out=tmp_path / "out")


@pytest.fixture
def by_command(run, tiny_space, tmp_path):
    """Screens for a function in a file, which imports another beside it."""
    (tmp_path / "pictures").mkdir()
    for number, pixels in enumerate(PICTURES):
        Image.fromarray(pixels).save(tmp_path / "pictures" / f"{number}.png")
    (tmp_path / "fit.py").write_text(FIT)
    (tmp_path / "target.py").write_text("WANTED = 0.2")
    flags = "--objective", f"python:{tmp_path / 'fit.py'}:fit", "--space", tiny_space, "--json"
    return partial(run, "screen", tmp_path / "pictures", *flags, "--layers", 1, "--candidates", 4)


def test_a_function_in_a_file_is_known_by_its_scores(by_command, tmp_path):
    best = by_command("--out", tmp_path / "out").json["best"][0]
    vectors = steadface.load(best["spec"]).transform(PICTURES)
    assert best["score"] == pytest.approx(-abs(vectors.std() - 0.2), abs=1e-6)
    assert str(tmp_path) not in (tmp_path / "out" / "results.json").read_text()
    (tmp_path / "fit.py").write_text(f"# A remark.\n{FIT}")
    assert by_command("--out", tmp_path / "out").json["reused"] == 4
    (tmp_path / "target.py").write_text("WANTED = 0.9")
    assert by_command("--out", tmp_path / "out").refused("another objective")


def test_workers_get_a_function_with_its_data(by_command, start, scheduler, people, tmp_path):
    address = scheduler.scheduler_address
    start("-m", "distributed.cli.dask_worker", address, *WORKER)
    here = by_command("--out", tmp_path / "a").json
    there = by_command("--out", tmp_path / "b", "--scheduler", address).json
    assert [one["score"] for one in there["best"]] == [one["score"] for one in here["best"]]

    weights, lock = np.arange(6), threading.Lock()
    for data, objective in (PICTURES, lambda v: weights @ v[:, 0]), (people, "classify"):
        few = partial(search, data, objective=objective, candidates=3)
        assert outcome(few(out=tmp_path / "c/1")) == outcome(
            few(out=tmp_path / "c/2", scheduler=address)
        )
        shutil.rmtree(tmp_path / "c")
    with pytest.raises(InputError, match="cannot be sent"):
        search(PICTURES, objective=lambda v: lock.locked(), out=tmp_path / "d", scheduler=address)


@pytest.mark.parametrize("layers", range(1, 9))
def test_every_depth_that_a_spec_allows_has_a_space(layers):
    specs = [paper_space(layers).draw(0, number) for number in range(20)]
    assert all(len(spec.layers) == layers and 1 <= output_shape(spec)[0] <= 23 for spec in specs)


def test_a_deep_screen_gives_deep_models(tmp_path):
    result = steadface.screen(PICTURES[:2], objective=np.std, layers=8, candidates=1, out=tmp_path)
    assert len(steadface.load(result.best[0].spec).filters) == 8
