import csv
import json

import numpy as np
import pytest
from PIL import Image
from support.audits import ALIGNED, HASHED, THUMBNAIL, shrink_suites

import steadface
from steadface.experiments.audit.audited import AuditedModel
from steadface.experiments.audit.axes import AXES


@pytest.fixture
def small(monkeypatch):
    shrink_suites(monkeypatch)


class Counting(steadface.Representation):
    """Coarse pixels. It counts the pictures that it is shown, and breaks down at a limit."""

    _kind = "counting"
    shown, limit = 0, np.inf

    def __init__(self, step=10):
        self.step = step

    def _transform(self, images):
        self.shown += len(images)
        if self.shown > self.limit:
            raise KeyboardInterrupt
        return np.float32([image[:: self.step, :: self.step].ravel() for image in images])


def test_ht_l3_leads_v1_like_by_15_points_at_level_2():
    deep, shallow = steadface.audit(["ht-l3", "v1-like"], levels=[2]).rows
    assert deep.accuracy - shallow.accuracy >= 0.15
    assert (deep.trials, deep.faces, deep.background, deep.align) == (400, 8, "natural", "none")


def test_a_model_that_hashes_the_pixels_scores_chance_on_natural_backgrounds():
    rows = steadface.audit([HASHED, THUMBNAIL], levels=[0], background=["none", "natural"]).rows
    on_black, on_scenes, _, seeing = (row.accuracy for row in rows)
    assert on_black == seeing == 1  # On black each head is one picture, which a hash can learn.
    assert on_scenes == pytest.approx(1 / 8, abs=0.05)  # Three standard errors.


def test_a_book_of_heads_is_named_as_flattered_by_heads(small, run, tmp_path):
    book = steadface.learn("heads", tmp_path / "mine.book", features="hog", heads=5).out
    outcome = run("audit", book, "hog", "--levels", 2, "--out", tmp_path / "report")
    for text in outcome.out + outcome.err, (tmp_path / "report" / "report.html").read_text():
        assert "Rendered heads flatter mine.book, which" in " ".join(text.split())


def test_the_paper_suite_crosses_levels_backgrounds_and_head_counts(small, run, tmp_path):
    part = "--levels", "6, 0", "--background", "Natural", "--background", "none"
    result = run("audit", THUMBNAIL, "--suite", "paper", *part, "--out", tmp_path, "--json").json
    rows = result["rows"]
    assert {(row["level"], row["background"], row["faces"]) for row in rows} == {
        (level, background, faces)
        for level in (0, 6)
        for background in ("none", "natural")
        for faces in (2, 4, 6, 8)
    }
    assert {(row["model"], row["axis"], row["albedo"]) for row in rows} == {
        (THUMBNAIL, "composite", "equal")
    }
    assert all(
        (row["chance"], row["trials"]) == (1 / row["faces"], 5 * row["faces"]) for row in rows
    )

    def mean(key, value):
        return np.mean([row["accuracy"] for row in rows if row[key] == value])

    assert mean("level", 0) == 1 > mean("level", 6)
    assert mean("faces", 2) > mean("faces", 8)
    assert json.loads((tmp_path / "results.json").read_bytes()) == result
    with (tmp_path / "results.csv").open(newline="") as file:
        assert list(csv.DictReader(file)) == [
            {key: "" if value is None else str(value) for key, value in row.items()} for row in rows
        ]
    assert "this pool is too small" in (tmp_path / "report.html").read_text("utf-8")


def test_a_stopped_run_resumes_and_gives_the_clean_result(small, monkeypatch, tmp_path):
    stopped, resumed, again = Counting(), Counting(), Counting()
    stopped.limit = 1 + 48
    with pytest.raises(KeyboardInterrupt):
        steadface.audit(stopped, suite="paper", levels=[0, 2], background="noise", faces=8)
    options = {"suite": "paper", "levels": [0, 2], "background": "noise"}
    result = steadface.audit(resumed, jobs=3, **options)
    assert steadface.audit(again, **options) == result
    assert (resumed.shown, again.shown) == (1 + 48, 1)  # One picture checks the model.
    monkeypatch.setenv("STEADFACE_HOME", str(tmp_path))
    assert steadface.audit(Counting(), jobs=1, **options) == result


@pytest.mark.parametrize("change", ["model", "seed", "albedo", "align", "photograph"])
def test_nothing_that_changed_is_answered_from_the_cache(small, tmp_path, change):
    def save_photograph(grey):
        Image.new("L", (64, 64), grey).save(tmp_path / "scene.png")

    options = {"levels": [0], "backgrounds": tmp_path}
    save_photograph(10)
    steadface.audit(Counting(), **options)
    save_photograph(11 if change == "photograph" else 10)
    options |= {
        k: v for k, v in {"seed": 1, "albedo": "own", "align": "truth"}.items() if k == change
    }
    model = Counting(11 if change == "model" else 10)
    steadface.audit(model, **options)
    assert model.shown == 1 + 8


def test_the_torch_path_gives_the_same_answers(small, use_torch):
    on_cpu = steadface.audit(THUMBNAIL, levels=[2])
    use_torch()
    assert steadface.audit(THUMBNAIL, levels=[2]).rows == on_cpu.rows


def test_alignment_follows_the_model_and_undoes_a_shift():
    options = {"suite": "axes", "axes": "position", "faces": 9, "same_sitting": True}
    result = steadface.audit([THUMBNAIL, ALIGNED], **options)
    assert {row.model: row.align for row in result.rows} == {THUMBNAIL: "none", ALIGNED: "truth"}
    plain, aligned = result.tolerances
    assert 0 < plain.low <= plain.tolerance <= plain.high < 10
    assert (aligned.tolerance, aligned.unit, aligned.whole_range) == (20, "% of the frame", True)
    assert [(one.tone, one.accuracy) for one in result.skin_tones if one.model == ALIGNED] == [
        ("lighter", 1),
        ("middle", 1),
        ("darker", 1),
    ]
    assert not steadface.audit(ALIGNED, align="none", **options).tolerances[0].whole_range


def test_matching_pixels_names_heads_within_a_sitting_and_not_across_them():
    options = {"axes": "mask", "faces": 12}
    same, _ = steadface.audit(ALIGNED, same_sitting=True, **options).rows
    across, masked = steadface.audit(ALIGNED, **options).rows
    assert (same.accuracy, same.eer, same.trials, across.trials) == (1, 0, 12, 36)
    assert across.accuracy < 0.7
    assert masked.eer > 0.15
    assert masked.fnmr_low <= masked.fnmr <= masked.fnmr_high


@pytest.fixture
def albums(tmp_path):
    """Twelve people, whose canvases differ above the mask's edge and nowhere else."""
    rng = np.random.default_rng(0)
    for person in range(12):
        (folder := tmp_path / "people" / f"person {person}").mkdir(parents=True)
        brow = rng.integers(256, size=(2, 8))
        for number in range(1 if person == 11 else 2 + person % 3):
            blocks = rng.integers(98, 158, (25, 25))
            blocks[10:12, 9:17] = brow
            canvas = np.kron(blocks, np.ones((10, 10))).astype(np.uint8)
            Image.fromarray(canvas).save(folder / f"{number}.png")
    return tmp_path / "people"


class Eyes(steadface.Representation):
    aligned = True

    def encode(self, pixels):
        return pixels[100:120:5, 90:170:5] - 128.0


def test_photographs_take_the_axes_that_need_no_renderer(albums):
    result = steadface.audit(Eyes(), photos=albums, align="none")
    curves = {}
    for row in result.rows:
        curves.setdefault(row.axis, {})[row.level] = row
    assert (
        " ".join(curves) == "blur noise resolution occlusion mask sunglasses jpeg darkness motion"
    )
    assert all(tuple(curve) == AXES[axis].steps for axis, curve in curves.items())
    assert {(row.faces, row.background) for row in result.rows} == {(11, "own")}
    assert curves["mask"][0].eer == curves["mask"][1].eer == 0
    assert curves["sunglasses"][1].eer_low > 0.03
    shifted = steadface.audit(Eyes(), photos=albums, align="none", axes="position").rows
    assert shifted[0].accuracy == 1 > 0.5 > shifted[-1].accuracy


def test_a_baseline_of_photographs_outlives_their_names_but_not_their_loss(albums, run, tmp_path):
    flags = "audit", THUMBNAIL, "--photos", albums, "--align", "none", "--axes", "mask"
    assert "Equal error rate" in run(*flags, "--out", tmp_path / "old").out
    assert "Each of 11 people" in (tmp_path / "old" / "report.html").read_text("utf-8")
    gated = *flags, "--baseline", tmp_path / "old", "--out", tmp_path / "new"
    (albums / "person 0").rename(albums / "somebody")
    passed = run(*gated)
    assert passed.status == 0
    assert "cannot be ruled out" in passed.out and "threshold, its FMR is" in passed.out
    assert run(*gated, "--faces", 12).refused("needs 12 people", "there are 11")
    (albums / "person 2" / "0.png").unlink()
    assert run(*gated).refused("other photographs")


def test_axes_match_by_the_models_own_similarity():
    class Contrary(Counting):
        def similarity(self, first, second):
            return -super().similarity(first, second)

    result = steadface.audit(
        Contrary(), suite="axes", axes="blur", faces=3, albedo="equal", same_sitting=True
    )
    assert result.rows[0].accuracy == 0
    assert (result.tolerances[0].tolerance, result.skin_tones) == (None, [])


def test_missed_faces_are_wrong_and_counted_apart(detector, run, tmp_path):
    flags = "--same-sitting", "--axes", "noise", "--faces", 4, "--align", "detect"
    assert "The detector missed" in run("audit", "hog", *flags, "--out", tmp_path).out
    clean, *_, noisiest = json.loads((tmp_path / "results.json").read_bytes())["rows"]
    assert (clean["accuracy"], clean["missed"]) == (1, 0)
    assert noisiest["missed"] > 0
    assert noisiest["accuracy"] <= 1 - noisiest["missed"] / 4


def test_the_baseline_gate(small, run, tmp_path):
    def audit(model, *flags):
        return run("audit", model, "--levels", "0", "--out", tmp_path / "new", *flags)

    summary = audit(THUMBNAIL).out
    assert all(words in summary for words in ("Level 0", "100.0%", "brightness alone", "12.5%"))
    gate = "--baseline", (tmp_path / "new").rename(tmp_path / "old") / "results.json"
    assert audit(THUMBNAIL, *gate, "--seed", 1).status == 0
    worse = audit(HASHED, *gate)
    assert worse.status == 1
    assert f"{HASHED} is worse at level 0 with 8 heads on natural backgrounds" in worse.out
    assert "is worse at level 0" in (tmp_path / "new" / "report.html").read_text("utf-8")
    as_json = audit(HASHED, *gate, "--json")
    assert (as_json.status, as_json.json["baseline"]["regressions"][0]["level"]) == (1, 0)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["pixles"], "did you mean pixels"),
        (["python:support.toy_models:noisy"], "not repeatable"),
        (["--suite", "full"], "quick, paper, axes"),
        (["--levels", "7"], "level must be one of"),
        (["--levels", "two"], "whole numbers"),
        (["--faces", "9"], "faces must be one of"),
        (["--background", "beach"], "none, noise, scrambled, natural"),
        (["--backgrounds", "no-such-folder"], "no-such-folder"),
        (["--albedo", "pale"], "own, equal, shared"),
        (["--align", "yes"], "none, truth, detect"),
        (["--suite", "quick", "--axes", "yaw"], "use the suite axes"),
        (["--objects", "chairs", "--faces", "2", "--fmr", "0.01"], "pairs of different objects"),
        (["--suite", "axes", "--axes", "tilt"], "axis must be one of"),
        (["--suite", "axes", "--levels", "2"], "no levels"),
        (["--suite", "axes", "--faces", "501"], "from 2 to 500"),
        (["--suite", "quick", "--same-sitting"], "use the suite axes"),
        (["--suite", "axes", "--fmr", "1"], "fmr is a fraction"),
        (["--suite", "axes", "--faces", "2", "--fmr", "0.01"], "too few"),
        (["--photos", "no-such-folder"], "no such folder"),
        (["--photos", ".", "--axes", "yaw"], "yaw needs rendered heads"),
        (["--photos", ".", "--same-sitting"], "does not apply to --photos"),
        (["--baseline", "no-such-file.json"], "no-such-file.json"),
    ],
)
def test_bad_input_is_refused_before_any_long_work(run, tmp_path, monkeypatch, flags, cause):
    monkeypatch.setattr("steadface.base.progress.bar", None)
    assert run("audit", "--out", tmp_path, *flags).refused(cause)


def test_vectors_that_would_not_fit_are_refused(run, tmp_path, monkeypatch):
    monkeypatch.setattr(AuditedModel, "vectors", lambda *_: np.empty((0, 2_000_000)))
    assert run("audit", "pixels", "--suite", "paper", "--out", tmp_path).refused("19 GB", "limit")
