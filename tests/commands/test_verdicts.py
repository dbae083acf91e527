"""What `evaluate` concludes: the gate, the winner, and the sentences that state them."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.audits import HASHED, THUMBNAIL
from support.crowds import cosine, crowd
from support.stored import SAMPLES
from support.uneven import save_uneven_albums, uneven_vectors

import steadface
from steadface.base.formats import write_json
from steadface.experiments.evaluation.report.findings import about_baseline, findings
from steadface.experiments.evaluation.report.tables import model_table

drawn = settings(max_examples=25, derandomize=True, deadline=None, phases=[Phase.generate])
SIZES = st.lists(st.sampled_from([2, 2, 3, 4, 6, 25]), min_size=6, max_size=24)
SEEDS = st.integers(0, 2**32)


@pytest.fixture(autouse=True, scope="module")
def _in_a_scratch_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("verdicts"))
        yield


def of_vectors(vectors, people, **options):
    np.savez("v.npz", vectors=vectors, people=people, **options.pop("arrays", {}))
    return steadface.evaluate("v.npz", **options)


def of_scores(people, scores, **options):
    """``scores`` holds a column for each heading, over all pairs of pictures of ``people``."""
    first, second = (np.asarray(people)[end] for end in np.triu_indices(len(people), 1))
    cells = (np.where(np.isnan(one), "", one.astype(str)) for one in scores.values())
    with Path("s.csv").open("w", newline="") as file:
        header = ["person_a", "person_b", *scores]
        csv.writer(file).writerows([header, *zip(first, second, *cells, strict=True)])
    return steadface.evaluate("s.csv", **options)


def pairs_of(vectors, people):
    first, second = np.triu_indices(len(people), 1)
    return cosine(vectors, vectors)[first, second].astype(float), people[first], people[second]


def stored(result):
    write_json("baseline.json", result)
    return "baseline.json"


def said(result):
    return " ".join(map(" ".join, [*about_baseline(result), *findings(result)]))


def coarse(vectors):
    """Whole numbers, so that many scores tie."""
    return np.round(1.5 * vectors)


@drawn
@given(SIZES, SEEDS, st.booleans(), st.booleans())
def test_noise_for_half_of_the_people_always_fails(sizes, seed, smallest_first, ties):
    rng = np.random.default_rng(seed)
    vectors, people = crowd(rng, sizes, noise=0.4, spread=0.1)
    vectors[np.searchsorted(people, np.argmax(sizes))] *= max(sizes) < 3  # A failure to acquire.
    order = np.argsort(sizes, kind="stable") if smallest_first else rng.permutation(len(sizes))
    spoilt = np.isin(people, order[: (len(sizes) + 1) // 2]) & vectors.any(axis=1)
    worse = np.where(spoilt[:, None], rng.normal(size=vectors.shape), vectors)
    old, new = (coarse(one) if ties else one for one in (vectors, worse))
    baseline = stored(of_vectors(old, people))
    assert not of_vectors(new, people, baseline=baseline).passed
    assert of_vectors(old, people, baseline=baseline).passed


def figures(result):
    model = result.best
    rates = [getattr(model, a + b) for a in ("fmr", "fnmr", "frr", "eer") for b in ("", "_high")]
    return [model.threshold, model.auc, model.failed_to_acquire, *rates]


@drawn
@given(SIZES, SEEDS)
def test_renaming_and_moving_files_changes_no_figure(sizes, seed):
    rng = np.random.default_rng(seed)
    vectors, people = crowd(rng, sizes, noise=1, dimensions=64)
    # Cosines of 64 signs are exact, so rounding breaks no tie in one order and not in another.
    vectors = np.sign(vectors) * (np.arange(len(people)) % 9 != 4)[:, None]
    paths = [f"old/{person}/{row}.jpg" for row, person in enumerate(people)]
    before = of_vectors(vectors, people, arrays={"paths": paths})
    # People come in another order. Each one's first picture stays first, since it is enrolled.
    names = rng.permutation(len(sizes))[people]
    order = np.argsort(names, kind="stable")
    paths = [f"/new/day 1/{rng.integers(10**9)}.png" for _ in order]
    after = of_vectors(vectors[order], names[order], arrays={"paths": paths})
    assert figures(after) == pytest.approx(figures(before), abs=1e-6)
    assert after.best.identification.rank1 == before.best.identification.rank1
    for measure, estimate in before.best.pairing.items():
        assert after.best.pairing[measure].value == pytest.approx(estimate.value)


@drawn
@given(SIZES, SEEDS, st.floats(0.1, 1), st.floats(0.2, 0.7))
def test_one_person_never_makes_a_winner(sizes, seed, fall, noise):
    vectors, people = crowd(np.random.default_rng(seed), [min(n, 12) for n in sizes], noise=noise)
    score, first, second = pairs_of(vectors, people)
    theirs = (first == second) & (first == np.argmax(sizes))
    result = of_scores(people, {"score a": score, "score b": score - fall * theirs})
    assert result.comparisons[0].better is None
    assert " tie " in said(result) and "does best" not in said(result)


@pytest.mark.parametrize("version", [1, 2])
def test_one_person_with_many_pictures_hides_no_loss(version):
    vectors, people = uneven_vectors()
    baseline = SAMPLES / "evaluate-results-1-uneven.json"
    if version == 2:
        baseline = SAMPLES / "evaluate-results-2.json"
    noise = np.random.default_rng(1).normal(size=vectors.shape)
    for spoilt in people < 30, people >= 0:
        worse = vectors + 0.6 * noise * spoilt[:, None]
        assert not of_vectors(worse, people, baseline=baseline).passed
    assert of_vectors(vectors + 0.003 * noise, people, baseline=baseline).passed


def test_the_winner_is_not_whoever_suits_the_largest_album():
    vectors, people = uneven_vectors()
    score, first, second = pairs_of(vectors, people)
    genuine = first == second
    columns = {
        "score few": np.where(genuine & (first < 15), 0.3, score),
        "score most": np.where(genuine & (first == 30), 0.3, score),
    }
    result = of_scores(people, columns)
    assert result.models[0].frr < result.models[1].frr
    assert result.best.model == "score most"


@pytest.mark.parametrize("version", [2, 3])
def test_a_stored_audit_of_uneven_albums_gates(tmp_path, version):
    baseline = SAMPLES / {2: "audit-results-2-photos.json", 3: "audit-results-3.json"}[version]
    options = {"photos": save_uneven_albums(tmp_path), "align": "none", "axes": "mask"}
    assert steadface.audit(THUMBNAIL, baseline=baseline, **options).passed
    assert not steadface.audit(HASHED, baseline=baseline, **options).passed


def test_a_pass_states_both_thresholds_the_rates_at_the_old_one_and_the_largest_loss(run):
    vectors, people = uneven_vectors()
    score, first, second = pairs_of(vectors, people)
    old = of_scores(people, {"score": score})
    of_scores(people, {"score": score + 0.1})
    outcome = run("evaluate", "s.csv", "--baseline", stored(old), "--out", "passed")
    result = json.loads(Path("passed/results.json").read_text())
    (found,) = result["gate"]
    accepted = score + 0.1 >= old.best.threshold
    assert outcome.status == 0
    assert found["threshold"] - 0.1 == pytest.approx(found["baseline_threshold"])
    assert found["fmr_at_baseline_threshold"] == pytest.approx(accepted[first != second].mean())
    assert found["fnmr_at_baseline_threshold"] == pytest.approx(
        1 - accepted[first == second].mean()
    )
    # The two agree on all 31 people, which leaves room for about 3 in 31 on whom they do not.
    assert found["largest_loss"] == pytest.approx(1 - 0.05 ** (1 / 31), abs=1e-4)
    for text in outcome.out, Path("passed/report.html").read_text("utf-8"):
        assert "cannot be ruled out" in text
        assert f"its FMR is {100 * found['fmr_at_baseline_threshold']:.2g}%" in text
        assert all(f"{found[key]:.6f}"[:5] in text for key in ("threshold", "baseline_threshold"))


def test_scores_that_turn_round_under_the_same_heading_never_pass():
    vectors, people = crowd(np.random.default_rng(0), [3] * 12)
    score = pairs_of(vectors, people)[0]
    baseline = stored(of_scores(people, {"score": score}))
    for heading in "score", "similarity":
        with pytest.raises(steadface.InputError, match="lower"):
            of_scores(people, {heading: -score}, baseline=baseline)
    assert of_scores(people, {"distance": 1 - score}, baseline=baseline).passed


def test_a_run_that_counts_other_pictures_than_its_baseline_is_refused():
    vectors, people = crowd(np.random.default_rng(0), [3] * 12)
    baseline = stored(of_vectors(vectors[[0, 0, *range(2, 36)]], people))
    with pytest.raises(steadface.InputError, match="other pictures"):
        of_vectors(vectors, people, baseline=baseline)


def test_giving_up_on_hard_pairs_neither_wins_nor_passes():
    vectors, people = crowd(np.random.default_rng(0), [4] * 30, noise=0.6)
    score, first, second = pairs_of(vectors, people)
    genuine = first == second
    blank = np.where(genuine & (score < np.quantile(score[genuine], 0.6)), np.nan, score)
    result = of_scores(people, {"score blank": blank, "score whole": score})
    assert (result.models[0].fnmr, result.models[0].frr) == (0, pytest.approx(0.6))
    assert result.best.model == result.comparisons[0].better == "score whole"
    assert str(model_table(result).rows[1][2]).startswith("60%")
    whole, gives_up = {"score": score}, {"score": blank}
    assert not of_scores(people, gives_up, baseline=stored(of_scores(people, whole))).passed
    assert of_scores(people, whole, baseline=stored(of_scores(people, gives_up))).passed


def test_failed_probes_are_misses():
    vectors, people = crowd(np.random.default_rng(0), [4] * 40, noise=0.1)
    vectors[[0, 5, 6, 8, 9, 10, 11]] = np.nan  # A first picture, two others, and a whole person.
    model = of_vectors(vectors, people).best
    found = model.identification
    assert (found.enrolled, found.searches) == (39, 120)
    assert (1 - found.rank1, found.fnir) == pytest.approx((6 / 120, 6 / 120))
    assert (model.fnmr, model.frr) == (0, pytest.approx((3 + 5 + 6) / 240))


def test_groups_that_are_not_taken_for_each_other_do_not_differ():
    vectors, people = crowd(np.random.default_rng(0), [3] * 80, spread=0, common=0)
    sex = people % 2
    vectors[:, 1] += np.where(sex, 4, -4)
    options = {"arrays": {"sex": np.array(["f", "m"])[sex]}, "by": "sex", "fmr": 0.01}
    result = of_vectors(vectors, people, **options)
    assert result.best.groups[2].fmr == 0
    assert "differ by sex" not in said(result)
    vectors[:, 1] += 2 * sex
    assert "differ by sex" in said(of_vectors(vectors, people, **options))


@pytest.mark.parametrize("heading", ["score", "distance"])
def test_the_printed_threshold_makes_the_same_decisions(heading):
    vectors, people = crowd(np.random.default_rng(0), [3] * 20)
    sign = 1 if heading == "score" else -1
    score = 99.9998 + sign * 1e-4 * pairs_of(vectors, people)[0]
    result = of_scores(people, {heading: score})
    typed = float(model_table(result).rows[0][1].text)
    assert f" {typed} or " in said(result)
    assert ((sign * score >= sign * typed) == (sign * score >= sign * result.best.threshold)).all()


def test_with_tied_scores_the_sentence_gives_the_measured_rate():
    vectors, people = crowd(np.random.default_rng(0), [3] * 30)
    result = of_scores(people, {"score": np.round(4 * pairs_of(vectors, people)[0])}, fmr=0.05)
    assert result.best.fmr < 0.04
    assert f"accepts 1 impostor pair in {float(f'{1 / result.best.fmr:.2g}'):.0f}." in said(result)


def test_a_failing_gate_keeps_the_earlier_card(tmp_path):
    options = {"source": save_uneven_albums(tmp_path / "people"), "align": "none", "no_faces": True}
    out = tmp_path / "out"
    baseline = stored(steadface.evaluate(model={"net": THUMBNAIL}, out=out, **options))
    card = (out / "net.card.json").read_bytes()
    for name in "other", "net":
        result = steadface.evaluate(model={name: HASHED}, out=out, baseline=baseline, **options)
        assert not json.loads((out / "results.json").read_text())["passed"]
        assert [path.read_bytes() for path in out.glob("*.card.json")] == [card]
        assert result.best.card is None
