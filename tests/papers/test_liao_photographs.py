"""The experiments on photographs, with ORL for a data set."""

import shutil

import numpy as np
import pytest
from support.listed import albums as albums_of

import steadface
from steadface.datasets.sources import open_people
from steadface.papers.liao import photographs
from steadface.papers.liao.photographs import CENTRED, PLAIN, PairTask, Variant, area
from steadface.papers.run import Run
from steadface.scores.rates import accuracy


@pytest.fixture(scope="module")
def copy_people(shared, tmp_path_factory):
    people = list(albums_of(open_people(shared / "data" / "orl")).items())

    def copy(name, numbers):
        folder = tmp_path_factory.mktemp("sets") / name
        for number in numbers:
            person, album = people[number]
            (folder / person).mkdir(parents=True)
            for path in album[:5]:
                shutil.copyfile(path, folder / person / path.name)
        return folder

    return copy


@pytest.fixture(scope="module")
def faces(copy_people):
    return copy_people("faces", range(20))


def task_for(out, *sources, **options):
    run = Run(out, sources=sources, align="none", **options)
    return PairTask(run, run.dataset())


def test_variants_that_share_a_pca_score_as_the_benchmark_does(faces, tmp_path):
    variants = {"mean": Variant(), "max": Variant("max")}
    scores = task_for(tmp_path, faces).scores("hog", variants)
    options = {name: {"learn": True, "method": "paper", "pooling": name} for name in variants}
    del scores[CENTRED]
    for name, score in scores.items():
        plain = {"readout": "cosine"}
        alone = steadface.benchmark(faces, "hog", align="none", **options.get(name, plain))
        assert (accuracy(score)[0], area(score)) == pytest.approx(
            (alone.accuracy, alone.auc), abs=0.003
        )
    assert len({area(score) for score in scores.values()}) == 3


def test_a_finished_piece_is_not_run_again_unless_a_picture_changes(
    copy_people, tmp_path, monkeypatch
):
    folder, variants = copy_people("few", range(8)), {"mean": Variant()}
    first = task_for(tmp_path, folder).scores("hog", variants)["mean"].score.tolist()
    monkeypatch.setattr(photographs, "Decomposer", None)
    assert task_for(tmp_path, folder).scores("hog", variants)["mean"].score.tolist() == first
    shutil.copyfile(folder / "s2" / "1.pgm", folder / "s1" / "1.pgm")
    with pytest.raises(TypeError, match="not callable"):
        task_for(tmp_path, folder).scores("hog", variants)


def test_an_outside_book_leaves_out_the_test_people_of_every_set(copy_people, faces, tmp_path):
    other, templates = copy_people("other", range(20, 24)), copy_people("book", range(17, 40))
    (templates / "s20").rename(templates / "an alias")  # Known by his pictures alone,
    shutil.rmtree(templates / "s19")
    (templates / "s40").rename(templates / "S19")  # and he by his name alone.
    task = task_for(tmp_path, faces, other, templates=templates)
    (orbits,) = task.orbits
    learned = [task.photos.items[row].source for row in orbits.rows]
    assert {path.parent.name for path in learned} == {f"s{number}" for number in range(25, 40)}

    model = steadface.TemplateModel(steadface.load("hog"), method="paper")
    model.fit(learned, [path.parent.name for path in learned])
    alone = steadface.benchmark(faces, model, align="none")
    scores = task.scores("hog", {"mean": Variant()})
    assert area(scores["mean"]) == pytest.approx(alone.auc, abs=0.003)
    assert area(scores["mean"]) != area(scores[PLAIN])


def test_centring_and_stand_ins_use_the_templates_mean_and_pca(copy_people, faces, tmp_path):
    task = task_for(tmp_path, faces, templates=copy_people("book", range(20, 30)))
    vectors = task.photos.vectors(steadface.load("hog"))
    templates = vectors[task.orbits[0].rows]
    variants = {"mean": Variant(), "copies": Variant(control_templates=templates)}
    scores = task.scores("hog", variants)
    np.testing.assert_allclose(scores["copies"].score, scores["mean"].score, atol=1e-3)
    assert area(scores[CENTRED]) == pytest.approx(
        area(task.plain(vectors - templates.mean(axis=0))), abs=0.003
    )


def test_mixed_up_orbits_keep_their_pictures_and_sizes(faces, tmp_path):
    task = task_for(tmp_path, faces)
    orbits = task.orbits[0]
    mixed = photographs.mixed_up(orbits, np.random.default_rng(0))
    assert sorted(mixed.rows) == sorted(orbits.rows)
    assert list(mixed.sizes) == list(orbits.sizes)
    for grouping, pure in (orbits, True), (mixed, False):
        for album in photographs.split_orbits(grouping):
            assert (len({task.photos.items[row].source.parent for row in album}) == 1) == pure


def test_figures_4_and_5_cover_each_data_set_and_name_their_templates(copy_people, tmp_path):
    sets = [copy_people("PubFig83", range(8)), copy_people("mine", range(8, 16))]
    names = ["liao-fig-4", "liao-fig-5"]
    four, five = steadface.reproduce(names, out=tmp_path, dataset=sets, align="none").experiments
    (areas,) = four.ours.values()
    assert {"signatures", "plain HOG", "mixed identities", "noise"} < areas.keys()
    assert all(list(table) == ["pubfig83", "mine"] for table in five.ours.values())
    plain = steadface.benchmark(sets[1], "lbp", readout="cosine", align="none")
    assert five.ours["Accuracy by model"]["mine"]["LBP"] == plain.accuracy
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "training people, where the paper had one outside set" in page
    assert "too few images to test whether 15 suffice" in page
    assert "(63.4%)" in page
