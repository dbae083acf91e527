"""A book finds its own orbits, and starts from what rendered heads taught."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from support.photos import noise, save

import steadface
from steadface.base.runtime import single_threaded_blas
from steadface.experiments.learning.drawing import draw_share
from steadface.experiments.learning.sources import TrainingOrbits
from steadface.representations.signatures.clustering import find_people
from steadface.representations.signatures.fitting import Learner, group_rows
from steadface.representations.signatures.recipe import make_recipe
from steadface.scores.rates import roc
from steadface.scores.table import Scores

RECIPE = make_recipe(from_heads=True)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One cache for all these tests, which align the same photographs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEADFACE_HOME", str(folder := tmp_path_factory.mktemp("home")))
        yield folder


@pytest.fixture
def orl(shared, detector, tmp_path, monkeypatch):
    """`people` has 16 of ORL's, and `pile` the same under names that tell nothing."""
    monkeypatch.chdir(tmp_path)
    albums = sorted(path for path in (shared / "data/orl").iterdir() if path.is_dir())
    pictures = [path for album in albums[:16] for path in sorted(album.iterdir())[:6]]
    whose = {}
    for number, path in zip(np.random.default_rng(0).permutation(96), pictures, strict=True):
        for copy in Path("pile", f"{number}.pgm"), Path("people", path.parent.name, path.name):
            copy.parent.mkdir(parents=True, exist_ok=True)
            whose[str(shutil.copy(path, copy))] = path.parent.name
    others = [path for album in albums[20:] for path in sorted(album.iterdir())[:4]]
    return whose, others


def scores_of(model, pictures):
    model = steadface.load(model)
    vectors = steadface.embed(pictures, model, face="central").vectors
    return Scores.among(model.similarity(vectors, vectors), [path.parent.name for path in pictures])


def eer_of(model, pictures):
    scores = scores_of(model, pictures)
    return roc(scores.genuine, scores.impostor).equal_error_rate()


def agreement(found, whose):
    rows = [(number, whose[name]) for number, group in enumerate(found) for name in group]
    return adjusted_rand_score(*zip(*rows, strict=True))


def test_a_plain_folder_is_grouped_and_gets_a_threshold_that_holds(run, orl):
    whose, others = orl
    result = run("learn", "pile", "--out", "a.book", "--sheet", "groups.png", "--json").json
    assert (result["images"], result["groups"]) == (96, len(result["found"]))
    assert agreement(result["found"], whose) > 0.9
    assert Path("groups.png").is_file()
    threshold = steadface.load("a.book").calibration.threshold(0.01)
    assert np.mean(scores_of("a.book", others).impostor >= threshold) < 0.04
    assert eer_of("a.book", others) < eer_of("signatures", others)


def test_unlabelled_ignores_the_folders(orl):
    whose, others = orl
    Path("people/s1").rename("people/s2/inside")
    steadface.learn("pile", "a.book")
    steadface.learn("people", "b.book", unlabelled=True, jobs=1)
    first, second = (scores_of(book, others[:8]).score for book in ("a.book", "b.book"))
    np.testing.assert_allclose(first, second, atol=1e-3)
    assert steadface.learn("people", "c.book", features="hog").found is None
    assert agreement(steadface.learn("pile", "d.book", features="hog").found, whose) > 0.9


def test_only_a_stated_share_of_a_vast_pile_is_used(run, orl, monkeypatch):
    monkeypatch.setattr("steadface.experiments.learning.sources.MOST_PICTURES", 30)
    outcome = run("learn", "pile", "--out", "a.book")
    assert "30 of the 96 unlabelled" in outcome.err and "left out 66 unlabelled" in outcome.out


def drawn_from(*sources, seed=0):
    training = TrainingOrbits("none", None, strict=False, seed=seed, unlabelled=True)
    for source in sources:
        training.add_source(source, None, [])
    training.add_unnamed()
    return training, [photo.content for (photo,) in training.photos.values()]


def test_the_share_follows_the_seed_and_not_the_names_or_the_sources(tmp_path, monkeypatch):
    monkeypatch.setattr("steadface.experiments.learning.sources.MOST_PICTURES", 10)
    files = [save(tmp_path / f"{number}.png", noise(number, (24, 24))) for number in range(40)]
    renamed = [shutil.copy(file, tmp_path / f"copy {99 - n}.png") for n, file in enumerate(files)]
    training, drawn = drawn_from(steadface.Dataset(files))
    assert (len(drawn), training.not_drawn) == (10, 30)
    assert drawn_from(*map(steadface.Dataset, (renamed[20:], renamed[:20])))[1] == drawn
    assert drawn_from(tmp_path)[1] == drawn  # Copies take no place of their own.
    assert drawn_from(steadface.Dataset(files), seed=1)[1] != drawn


def test_stored_vectors_are_drawn_by_their_values():
    vectors = np.random.default_rng(0).random((30, 4), np.float32)

    def drawn(*parts):
        share = draw_share([steadface.Dataset(vectors=part) for part in parts], 7, seed=0)
        return sorted(row for data in share for row in data.vectors.tolist())

    assert len(drawn(vectors)) == 7 and drawn(vectors) == drawn(vectors[20:], vectors[19::-1])


def test_the_share_leaves_room_for_other_orbits(monkeypatch):
    monkeypatch.setattr("steadface.experiments.learning.sources.MAX_SIDE", 12)
    pictures = [noise(number, (24, 24)) for number in range(20)]
    training = TrainingOrbits("none", None, strict=True, unlabelled=True)
    training.add_source(steadface.Dataset(pictures[1:]), None, [])
    training.add_source(steadface.Dataset(pictures[:1]), None, ["shift"])
    training.add_unnamed()
    assert [orbit.size for orbit in training.orbits] == [9, 1, 1, 1]


def test_tracks_may_be_joined_whichever_source_comes_first(shared, orl):
    video = shared / "data/videos/head-pose-female.gif"
    training = TrainingOrbits("detect", None, strict=True)
    for source in video, "people/s1":
        training.add_source(source, None, [])
    training.add_unnamed()
    assert len(training.orbits) > 6 and training.unnamed == list(range(len(training.orbits)))


def test_stills_of_objects_are_told_how_to_pass(run, detector, tmp_path):
    for number in range(4):
        save(tmp_path / "toys" / "ab"[number % 2] / f"{number}.png", noise(number, (24, 24)))
    for source in "toys", "toys/a":
        outcome = run("learn", tmp_path / source, "--out", tmp_path / "a.book")
        assert outcome.refused("no face found; for objects") and "--align none" in outcome.err


def test_a_pile_of_a_few_people_sets_no_threshold(orl):
    few = [name for name, person in orl[0].items() if "pile" in name and person in ("s1", "s10")]
    result = steadface.learn(steadface.Dataset(few), "a.book")
    assert all(len({orl[0][name] for name in group}) == 1 for group in result.found)
    assert not result.calibrated


def test_a_benchmark_finds_the_groups_in_each_fold(run, orl):
    options = "benchmark", "people", "--model", "multiscale-v2", "--unlabelled"
    assert run(*options).refused("--unlabelled needs --learn")
    result = run(*options, "--learn", "--json").json
    assert result["unlabelled"] and result["auc"] > 0.97


def test_few_orbits_make_no_worse_a_book_than_the_default(
    shared, detector, lfw_people, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    albums = list(lfw_people.items())
    tested = [path for _, album in albums[10:] for path in album]
    default = eer_of("signatures", tested)
    singles = {name: album[:1] for name, album in albums[:10]}
    for source in (
        dict(albums[:10]),
        singles,
        shared / "data/videos/head-pose-female.gif",
    ):
        steadface.learn(source, "a.book", face="central")
        assert eer_of("a.book", tested) < default + 0.015  # One genuine pair is 0.7%.


def test_a_book_that_harms_says_so(run, tmp_path, monkeypatch):
    """Three people span two directions, in which the next people do not differ."""
    monkeypatch.chdir(tmp_path)
    rng, people = np.random.default_rng(0), np.arange(15) // 3
    pictures = (rng.random((5, 100, 100))[people] + rng.random((15, 100, 100))) / 2
    monkeypatch.setattr(
        "steadface.experiments.learning.run.several_sources",
        lambda _: [steadface.Dataset(pictures, people)],
    )
    options = "learn", "noise", "--features", "pixels", "--align", "none", "--out", "a.book"
    result = run(*options, "--components", 1, "--json").json
    assert result["eer_without_book"] == 0 < result["eer"]
    assert "The book harms" in run(*options, "--components", 1).out


def found_among(vectors, sizes):
    with single_threaded_blas():
        return find_people(vectors, vectors[:, :0], sizes, RECIPE)


def drawn_people(seed, sizes):
    """Two pictures of one person have a cosine of about 0.4, and strangers 0 ± 0.06."""
    rng, people = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    vectors = 0.8 * rng.normal(size=(len(sizes), 300))[people] + rng.normal(size=(len(people), 300))
    return vectors.astype(np.float32), people


@settings(max_examples=8)
@given(st.integers(0, 99), st.lists(st.sampled_from([1, 1, 2, 5, 30]), min_size=20, max_size=30))
def test_people_are_found_however_often_each_appears(seed, sizes):
    vectors, people = drawn_people(seed, sizes)
    found = found_among(vectors, np.ones(len(people), int))
    assert adjusted_rand_score(people, found) > 0.9 or max(sizes) == 1


def test_strangers_who_appear_once_stay_apart_and_tracks_stay_whole():
    vectors, _ = drawn_people(0, [1] * 300)
    assert len(set(found_among(vectors, np.ones(300, int)))) > 295
    vectors, people = drawn_people(0, [6] * 20)
    found = found_among(vectors, np.full(40, 3))
    assert adjusted_rand_score(people[::3], found) == 1


def test_a_stored_book_equals_the_one_that_a_benchmark_scores():
    vectors = np.random.default_rng(0).random((60, 28_530), np.float32)
    learner, grouping = Learner(vectors, RECIPE), group_rows(np.arange(60) // 4, range(48), 1)
    (expected,) = learner.signatures([grouping], np.arange(48, 60))
    found = learner.templates(grouping).signatures(vectors[48:])
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=0.01)
