"""What `evaluate` tells somebody who deploys a model, beside plain NumPy on all the pairs."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.audits import THUMBNAIL
from support.crowds import cosine, crowd
from support.stored import SAMPLES
from support.uneven import save_uneven_albums, uneven_vectors

import steadface
from steadface import Dataset, InputError, evaluate
from steadface.base.formats import write_json
from steadface.experiments.audit.report import findings as audit_findings
from steadface.experiments.evaluation.report.findings import about_baseline, findings
from steadface.scores import all_pairs

drawn = settings(max_examples=15, derandomize=True, deadline=None, phases=[Phase.generate])
SEEDS = st.integers(0, 2**32)


@pytest.fixture(autouse=True, scope="module")
def _in_a_scratch_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("deployment"))
        yield


def signs(seed, sizes, missed=0.0):
    """Vectors whose cosines are exact and often tie, with that share of failures to acquire."""
    rng = np.random.default_rng(seed)
    vectors, people = crowd(rng, sizes, noise=1, dimensions=64)
    return np.sign(vectors) * (rng.random(len(people)) >= missed)[:, None], people, rng


def all_scores(vectors):
    """Each pair's two rows and its score, which is NaN if either is a failure to acquire."""
    first, second = np.triu_indices(len(vectors), 1)
    with np.errstate(invalid="ignore"):
        return first, second, cosine(vectors, vectors)[first, second].astype(float)


def highest_refused(scores, rate):
    return np.sort(scores)[::-1][int(rate * len(scores) + 1e-6)]


def table(vectors, people, **columns):
    return Dataset(vectors=vectors, people=people, columns=columns)


def stored(result):
    write_json("baseline.json", result)
    return "baseline.json"


def said(result):
    return " ".join(map(" ".join, [*about_baseline(result), *findings(result)]))


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@drawn
@given(SEEDS, st.sampled_from([0.125, 0.25, 0.3]), st.booleans())
def test_the_rates_at_a_threshold_and_across_a_column(seed, threshold, across):
    vectors, people, rng = signs(seed, [2, 3, 4, 9] * 5, missed=0.1)
    kind = rng.choice(["selfie", "card", "video", ""], len(people))
    data = table(vectors, people, kind=kind)
    options = {"fmr": 0.02, "across": "Kind" if across else None}
    model = evaluate(data, threshold=threshold, **options).best
    first, second, score = all_scores(vectors)
    kept = (kind[first] != kind[second]) & (kind[first] != "") & (kind[second] != "")
    same, kept = people[first] == people[second], kept | (not across)
    genuine, impostor = (score[kept & (same == one) & ~np.isnan(score)] for one in (True, False))
    assert (model.threshold, model.genuine, model.impostor) == (
        threshold,
        len(genuine),
        len(impostor),
    )
    assert model.fmr == pytest.approx(np.mean(impostor >= threshold))
    assert model.fnmr == pytest.approx(np.mean(genuine < threshold))
    assert model.frr == pytest.approx(1 - np.mean(score[kept & same] >= threshold))
    own = evaluate(data, **options).best
    assert own.threshold == model.target_threshold
    assert own.threshold == pytest.approx(highest_refused(impostor, 0.02), abs=1e-6)


def test_pairs_across_a_column_are_the_same_from_a_sample_and_from_scores(monkeypatch):
    vectors, people, rng = signs(0, [4] * 60)
    kind, sex = rng.choice(["a", "b"], len(people)), people % 2
    options = {"across": "kind", "fmr": 0.01}
    whole = evaluate(table(vectors, people, kind=kind, sex=sex), by="sex", **options).best
    first, second, score = all_scores(vectors)
    with Path("s.csv").open("w", newline="") as file:
        columns = people[first], people[second], kind[first], kind[second], 1 - score
        header = "person_a", "person_b", "kind_a", "kind_b", "distance"
        csv.writer(file).writerows([header, *zip(*columns, strict=True)])
    listed = evaluate("s.csv", **options).best
    given = evaluate("s.csv", threshold=0.75, **options).best
    impostor = score[(kind[first] != kind[second]) & (people[first] != people[second])]
    assert given.fmr == pytest.approx(np.mean(impostor >= 0.25))
    monkeypatch.setattr(all_pairs, "SAMPLED", 2000)
    monkeypatch.setattr(all_pairs, "block_side", lambda vectors: 100)
    sampled = evaluate(table(vectors, people, kind=kind, sex=sex), by="sex", **options).best
    for name in "genuine", "impostor", "fmr", "fnmr":
        assert (
            getattr(listed, name) == getattr(sampled, name) == pytest.approx(getattr(whole, name))
        )
    assert [one.impostor for one in sampled.groups] == [one.impostor for one in whole.groups]


def test_a_baseline_keeps_its_pairs():
    vectors, people, rng = signs(0, [4] * 20)
    kind = rng.choice(["a", "b"], len(people))
    data = table(vectors, people, kind=kind)
    old = evaluate(data, across="kind")
    assert evaluate(data, baseline=stored(old)).best.genuine == old.best.genuine
    with pytest.raises(InputError, match="other pictures, people or pairs"):
        evaluate(table(vectors, people, kind=np.roll(kind, 1)), baseline=stored(old))
    with pytest.raises(InputError, match="without --across"):
        evaluate(data, across="kind", baseline=stored(evaluate(data)))


@pytest.mark.parametrize("made", ["at it", "without it", "by 0.2.0"])
def test_a_gate_at_a_threshold_tests_both_rates_there(made):
    vectors, people = uneven_vectors()
    own = evaluate(table(vectors, people))
    at = own.best.threshold
    baseline = stored(evaluate(table(vectors, people), threshold=at) if made == "at it" else own)
    if made == "by 0.2.0":
        baseline = SAMPLES / "evaluate-results-1-uneven.json"
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def failed(vectors, threshold=None if made == "at it" else at):
        result = evaluate(table(vectors, people), baseline=baseline, threshold=threshold)
        return [check.measure for check in result.baseline if check.worse]

    # Each keeps the order of the pairs, and so the ROC curve.
    raised = np.c_[units, np.full(len(units), 0.9)]
    lowered = np.c_[units, 0.6 * np.eye(len(units))]
    assert (failed(vectors), failed(raised), failed(lowered)) == ([], ["fmr"], ["fnmr"])
    assert made == "at it" or failed(raised, None) == []


def test_an_equal_model_seldom_fails_at_a_threshold():
    failed = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        vectors, people = crowd(rng, [3] * 20 + [12])
        spread = (0.01, 0.1, 0.4)[seed % 3]
        old, new = (table(vectors + rng.normal(0, spread, vectors.shape), people) for _ in "ab")
        failed.append(not evaluate(new, baseline=stored(evaluate(old, threshold=0.45))).passed)
    assert np.mean(failed) <= 0.05


def door(seed, enrolled=25, strangers=40, missed=0.0):
    vectors, people, _ = signs(seed, [5] * (enrolled + strangers), missed)
    in_gallery = (people < enrolled) & (np.arange(len(people)) % 5 <= people % 3)
    return (
        table(vectors, people, role=np.where(in_gallery, "Enrolled", "probe")),
        people,
        in_gallery,
    )


@drawn
@given(SEEDS, st.sampled_from([0, 40]))
def test_a_gallery_agrees_with_a_loop(seed, strangers):
    data, people, in_gallery = door(seed, 40, strangers, missed=0.1)
    model = evaluate(data, gallery="role=enrolled", fpir=0.2).best
    found, vectors = model.identification, data.vectors
    acquired = vectors.any(axis=1)
    gallery, own, others = in_gallery & acquired, [], []
    for probe in np.flatnonzero(~in_gallery):
        scores = vectors[gallery] @ vectors[probe] / 64
        mates = people[gallery] == people[probe]
        if people[probe] < 40:
            best = scores[mates].max(initial=-np.inf)
            own.append(best if acquired[probe] and best > scores[~mates].max() else -np.inf)
        if acquired[probe] and (people[probe] >= 40 or not strangers):
            others.append(scores[~mates].max())
    own, others = np.array(own), np.array(others)
    bar = highest_refused(others, 0.2)
    assert (found.enrolled, found.searches) == (len(set(people[gallery])), len(own))
    assert (found.threshold, found.left_out) == (pytest.approx(bar, abs=1e-6), not strangers)
    assert (found.fpir, found.fnir) == pytest.approx((np.mean(others > bar), np.mean(own <= bar)))
    assert found.rank1 == pytest.approx(np.isfinite(own).mean())
    assert found.fpir_at_pair_threshold == pytest.approx(np.mean(others >= model.threshold))
    for point in found.curve:
        assert point.fnir == pytest.approx(np.mean(own <= highest_refused(others, point.fpir)))
        assert point.fnir_low <= point.fnir <= point.fnir_high


def test_a_gallery_agrees_with_pyeer():
    cmc, stats = (pytest.importorskip(f"pyeer.{name}_stats") for name in ("cmc", "eer"))
    _, people, in_gallery = door(0)
    vectors = crowd(np.random.default_rng(0), [5] * 65, noise=0.9)[0]
    found = evaluate(
        table(vectors, people, role=in_gallery), gallery="role=true"
    ).best.identification
    scores = cosine(vectors[~in_gallery], vectors[in_gallery])
    best = np.array([scores[:, people[in_gallery] == one].max(axis=1) for one in range(25)]).T
    whose = people[~in_gallery]
    mated = np.flatnonzero(whose < 25)
    lists = {
        row: ([whose[row]], [(one, best[row, one]) for one in np.argsort(-best[row])])
        for row in mated
    }
    ranks = cmc.get_cmc_curve(lists, 5)
    assert (found.rank1, found.rank5) == pytest.approx((ranks[0], ranks[4]))
    own = np.where(best[mated].argmax(axis=1) == whose[mated], best[mated].max(axis=1), -1)
    at, fpir, fnir = stats.calculate_roc(list(own), list(best[whose >= 25].max(axis=1)))
    step = np.searchsorted(at, found.threshold - 1e-8)
    assert (found.fpir, found.fnir) == pytest.approx((fpir[step], fnir[step]))


def test_few_strangers_do_not_loosen_the_threshold_of_a_gallery():
    vectors, people = crowd(np.random.default_rng(0), [2] * 30 + [1] * 1030, common=0)
    role = np.arange(90) < np.tile([60, 0], 45)
    result = evaluate(table(vectors[:90], people[:90], role=role), gallery="role=True")
    found, best = result.best.identification, cosine(vectors[60:], vectors[:60:2]).max(axis=1)
    assert (found.strangers, found.target_fpir, found.fpir) == (30, 0.01, 0)
    assert found.threshold == pytest.approx(best[:30].max(), abs=1e-6)
    assert np.mean(best[30:] >= found.threshold) < found.fpir_high < 0.2
    assert all(one.threshold >= found.threshold for one in found.estimates)
    assert "too few searches to measure an FPIR of 1%" in said(result)


def badges(seed, badge_noise, camera_noise, people=60):
    """One badge and eight camera pictures of each person, so most genuine pairs hold no badge."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(people), 9)
    is_badge = np.arange(len(who)) % 9 == 0
    noise = np.where(is_badge, badge_noise, camera_noise)[:, None] * rng.normal(size=(len(who), 32))
    centres = np.random.default_rng(0).normal(size=(people, 32))
    return table(centres[who] + noise, who, kind=np.where(is_badge, "badge", "camera"))


def test_a_gate_with_a_gallery_fails_on_a_loss_in_the_searches_alone():
    old, new = badges(1, 0.1, 1.3), badges(2, 2.5, 0.3)
    assert evaluate(new, baseline=stored(evaluate(old))).passed
    before = evaluate(old, gallery="kind=badge")
    assert evaluate(old, baseline=stored(before)).passed
    result = evaluate(new, baseline=stored(before))
    check = result.baseline[0]
    assert (check.measure, check.worse, result.passed) == ("fnir", True, False)
    assert check.before == before.best.fnir < check.after == result.best.fnir
    assert "Its FNIR went from" in said(result)


def test_searches_too_few_for_a_threshold_are_gated_at_rank_1():
    old = badges(1, 0.5, 0.5, people=2)
    baseline = stored(evaluate(old, gallery="kind=badge"))
    swapped = old.vectors[[9, *range(1, 9), 0, *range(10, 18)]]
    result = evaluate(table(swapped, old.people, **old.columns), baseline=baseline)
    check = result.baseline[0]
    assert result.best.identification.threshold is None
    assert (check.measure, check.before, check.after, check.worse) == ("fnir", 0, 1, True)


def test_a_gallery_ranks_models_by_their_searches():
    class Half(steadface.Representation):
        size = 32, 2

        def __init__(self, row):
            super().__init__()
            self.row = row

        def encode(self, pixels):
            return pixels[self.row] - pixels[self.row].mean()

    searcher, matcher = badges(1, 0.1, 1.3, 20), badges(2, 2.5, 0.3, 20)
    pictures = np.clip(128 + 16 * np.stack([searcher.vectors, matcher.vectors], 1), 0, 255)
    data = Dataset(list(pictures.astype(np.uint8)), searcher.people, searcher.columns)
    models = {"matcher": Half(1), "searcher": Half(0)}
    assert evaluate(data, models, align="none").best.model == "matcher"
    result = evaluate(data, models, align="none", gallery="kind=badge")
    assert [(one.better, one.measure) for one in result.comparisons] == [("searcher", "fnir")]
    assert said(result).startswith("searcher does best.") and "The FNIR is" in said(result)


def test_a_baseline_with_other_searches_is_refused():
    data = badges(1, 0.5, 0.5)
    baseline = stored(evaluate(data, gallery="kind=badge", fpir=0.1))
    assert evaluate(data, baseline=baseline).best.identification.target_fpir == 0.1
    with pytest.raises(InputError, match="cannot be compared at that rate"):
        evaluate(data, baseline=baseline, fpir=0.2)
    with pytest.raises(InputError, match="gallery held other pictures"):
        moved = table(data.vectors, data.people, kind=np.roll(data.columns["kind"], 1))
        evaluate(moved, baseline=baseline)
    for options in {"gallery": "kind=badge"}, {"fpir": 0.1}:
        with pytest.raises(InputError, match="--gallery"):
            evaluate(data, baseline=stored(evaluate(data)), **options)


def test_a_baseline_does_not_pass_its_threshold_for_distances_on_to_similarities():
    vectors, people, _ = signs(0, [3] * 20)
    first, second, score = all_scores(vectors)
    pairs = pd.DataFrame({"person_a": people[first], "person_b": people[second]})
    baseline = stored(evaluate(pairs.assign(distance=1 - score), threshold=0.7))
    with pytest.raises(InputError, match="does not apply; give --threshold"):
        evaluate(pairs.assign(score=score), baseline=baseline)
    assert evaluate(pairs.assign(score=score), baseline=baseline, threshold=0.3).passed


def test_rounding_the_scores_does_not_raise_the_eer():
    vectors, people = crowd(np.random.default_rng(0), [4] * 60, noise=1.5, dimensions=64)
    first, second, score = all_scores(vectors)
    pairs = pd.DataFrame({"person_a": people[first], "person_b": people[second]})
    baseline = stored(evaluate(pairs.assign(score=score)))
    _, check = evaluate(pairs.assign(score=np.round(score * 40)), baseline=baseline).baseline
    assert check.measure == "eer" and not check.worse and abs(check.change.difference) < 0.002


def test_a_threshold_just_above_0_can_be_typed():
    pairs = pd.DataFrame({"score": [0.0] * 200 + [0.01, 0.9], "same": [0] * 200 + [1, 1]})
    assert "accept a score of 0.0001 or more" in said(evaluate(pairs))


def test_the_threshold_that_is_estimated_for_a_larger_gallery_holds_there():
    vectors, people = crowd(np.random.default_rng(0), [2] * 50 + [1] * 3450, common=0)
    rows = np.r_[:2100]
    role = (np.arange(len(people)) % 2 == 0) & (people < 50)
    result = evaluate(
        table(vectors[rows], people[rows], role=role[rows]), gallery="role=True", fpir=0.1
    )
    (estimate,) = (one for one in result.best.identification.estimates if one.enrolled == 500)
    best = cosine(vectors[2600:], vectors[2100:2600]).max(axis=1)
    assert 0.05 < np.mean(best >= estimate.threshold) < 0.2 and not estimate.extrapolated
    assert "A one-to-one threshold is not for searching" in said(result)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gallery": "role"}, "COLUMN=VALUE"),
        ({"gallery": "job=x"}, "no column 'job'; on offer: role"),
        ({"gallery": "role=staff"}, "the values are 'Enrolled', 'probe'"),
        ({"gallery": "all=1"}, "no person with all=1 has any other picture"),
        ({"gallery": "role=enrolled", "fpir": 0.01}, "200 searches .* is --fpir 0.05"),
        ({"fpir": 5}, "fpir is a fraction"),
        ({"across": "all"}, "needs two values"),
        ({"across": "odd"}, "same person across that column"),
        ({"threshold": float("nan")}, "must be a number"),
    ],
)
def test_a_question_that_the_data_cannot_answer_is_refused(options, cause):
    data, people, _ = door(0)
    columns = {"all": [1.0] * len(people), "odd": people % 2}
    with pytest.raises(InputError, match=cause):
        evaluate(table(data.vectors, people, **data.columns, **columns), **options)


def test_groups_have_their_people_a_ratio_and_a_threshold_for_all():
    vectors, people = crowd(np.random.default_rng(0), [3] * 90, spread=0, common=0)
    sex = (people % 3 == 0).astype(int)
    vectors[:, 1] += np.where(sex, 6, -4)
    result = evaluate(table(vectors, people, sex=np.array(["m", "f"])[sex]), by="sex", fmr=0.01)
    model, (found,) = result.best, result.best.disparities
    first, second, score = all_scores(vectors)
    same, within = people[first] == people[second], sex[first] == sex[second]
    women, men = (score[~same & within & (sex[first] == one)] for one in (1, 0))
    ratio = found.fmr_ratio
    assert [group.people for group in model.groups] == [30, 60, None]
    assert (ratio.worst, ratio.best) == ("f", "m") and 1 < ratio.low < ratio.ratio < ratio.high
    assert ratio.ratio == pytest.approx(
        np.mean(women >= model.threshold) / np.mean(men >= model.threshold), rel=0.02
    )
    assert found.fmr_within == pytest.approx(
        np.mean(score[~same & within] >= model.threshold), rel=0.02
    )
    assert found.threshold == pytest.approx(
        max(highest_refused(one, 0.01) for one in (women, men)), abs=1e-6
    )
    assert found.fnmr == pytest.approx(np.mean(score[same] < found.threshold))
    assert "within one “sex” group have an FMR of 1.8%, which is 1.8 times" in said(result)


def test_edited_copies_and_one_person_under_two_names_are_suspects():
    rng = np.random.default_rng(0)
    vectors, people = crowd(rng, [6] * 40, noise=0.6, spread=0.1, dimensions=128)
    assert evaluate(table(vectors, people)).suspects == []
    people[3:6] = 40
    edited = vectors[[60, 120]] + 0.2 * rng.normal(size=(2, 128))
    suspects = evaluate(table(np.r_[vectors, edited], [*people, 10, 20])).suspects
    assert sorted((one.kind, *sorted([one.person, one.other_person])) for one in suspects) == [
        ("edited_copy", "10", "10"),
        ("edited_copy", "20", "20"),
        ("same_person", "0", "40"),
    ]
    (copy,) = (one for one in suspects if one.person == "10")
    assert {copy.path, copy.other} == {"10 #1", "10 #7"}
    assert copy.score == pytest.approx(cosine(edited[:1], vectors[[60]]).item())


def test_the_files_of_a_run_on_pictures(run, tmp_path, monkeypatch):
    monkeypatch.setenv("STEADFACE_TRUST", THUMBNAIL)
    paths = sorted(save_uneven_albums(tmp_path / "people").glob("*/*"))
    with (tmp_path / "door.csv").open("w", newline="") as file:
        rows = [(path, path.parent.name, path.stem) for path in paths]
        csv.writer(file).writerows([("path", "person", "shot"), *rows])
    flags = "--align", "none", "--gallery", "shot=0", "--threshold", 0.5, "--out", tmp_path / "out"
    assert run("evaluate", tmp_path / "door.csv", "--model", THUMBNAIL, *flags).status == 0
    (model,) = json.loads((tmp_path / "out/results.json").read_text())["models"]
    pictures = {row["path"]: row for row in rows_of(tmp_path / "out/pictures.csv")}
    pairs = rows_of(tmp_path / "out/worst-pairs.csv")
    assert (len(pictures), len(pairs)) == (38, 38 * 37 / 2)

    genuine = [pair for pair in pairs if pair["same"].lower() == "true"]
    rejected = np.array([float(pair["score"]) < 0.5 for pair in genuine])
    assert 0 < rejected.mean() == pytest.approx(model["fnmr"]) and not rejected.all()
    assert [curve["measure"] for curve in model["discards"]] == ["brightness", "sharpness"]
    for curve in model["discards"]:
        values = {path: float(row[curve["measure"]]) for path, row in pictures.items()}
        poorer = np.array([min(values[pair["first"]], values[pair["second"]]) for pair in genuine])
        for limit, share, fnmr in zip(
            curve["limit"], curve["discarded"], curve["fnmr"], strict=True
        ):
            assert share == pytest.approx(np.mean(np.array([*values.values()]) < round(limit, 3)))
            assert fnmr == pytest.approx(rejected[poorer >= round(limit, 3)].mean())

    summary = (tmp_path / "out/summary.md").read_text("utf-8")
    assert "At 0.5" in summary and "| Cosine |" in summary and " ms |" in summary
    assert len(summary) < 3000 and ".bmp" not in summary
    assert r"toy\_models" in summary
    card = steadface.load(tmp_path / "out" / model["card"]).card
    assert (card.threshold, card.search.enrolled) == (0.5, 10)

    def search(gallery, **options):
        known = Dataset(gallery, [path.parent.name for path in gallery])
        loaded = tmp_path / "out" / model["card"]
        return steadface.identify(paths[0], known, model=loaded, align="none", **options)

    measured, enrolled = model["identification"], [path for path in paths if path.stem == "0"]
    found = search(enrolled)
    assert (found.threshold, found.far) == (measured["threshold"], measured["target_fpir"])
    assert search(paths).threshold >= found.threshold > search(enrolled, far=0.5).threshold


def test_an_audit_of_photographs_uses_the_threshold_and_the_rate_of_a_card(tmp_path, monkeypatch):
    monkeypatch.setenv("STEADFACE_TRUST", THUMBNAIL)
    people = save_uneven_albums(tmp_path / "people")
    model = evaluate(people, THUMBNAIL, align="none", fmr=0.05, out=tmp_path / "out").best
    options = {"photos": people, "align": "none", "axes": "mask"}
    result = steadface.audit(tmp_path / "out" / model.card, **options)
    assert (result.fmr, {row.threshold for row in result.rows}) == (0.05, {model.threshold})
    lead = audit_findings.findings(result)[0]
    assert "has an FNMR of" in lead.headline and "its card's threshold" in lead.detail
    own = steadface.audit(tmp_path / "out" / model.card, fmr=0.2, **options)
    assert own.rows[0].threshold < model.threshold
