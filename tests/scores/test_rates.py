import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from steadface.scores import rates
from steadface.scores.table import Scores
from steadface.scores.thresholds import set_threshold


def table(score, same, **columns):
    return Scores(np.array(score, float), np.array(same), np.zeros((len(same), 2), int), **columns)


@st.composite
def scored_pairs(draw):
    """Few distinct scores, so that many tie."""
    rows = draw(st.lists(st.tuples(st.integers(-5, 5), st.booleans()), max_size=40))
    scores, same = zip(*rows, (0, True), (1, False), strict=True)
    return table(np.array(scores) / 7, same)


@given(scored_pairs())
def test_no_threshold_has_a_better_balanced_accuracy(pairs):
    best, *tried = (
        balanced_accuracy_score(pairs.same, pairs.score >= at)
        for at in [set_threshold(pairs), 9, *np.unique(pairs.score)]
    )
    assert best == pytest.approx(max(tried))


@given(scored_pairs(), st.sampled_from([0, 0.01, 0.25, 0.9]))
def test_the_curve_and_the_threshold_follow_their_definitions(pairs, far):
    curve = rates.roc(pairs.genuine, pairs.impostor)
    assert curve.area() == pytest.approx(roc_auc_score(pairs.same, pairs.score))
    allowed = [at for at in [9, *pairs.score] if np.mean(pairs.impostor >= at) <= far]
    most = max(np.mean(pairs.genuine >= at) for at in allowed)
    assert curve.true_accepts_at(far) == pytest.approx(most)
    threshold = set_threshold(pairs, far)
    assert np.mean(pairs.impostor >= threshold) <= far
    assert np.mean(pairs.genuine >= threshold) == most


@pytest.mark.parametrize("how", [{}, {"smooth": True}, {"fmr": 0.3}])
def test_a_missed_face_moves_no_threshold_and_is_never_accepted(how):
    found = table([0.1, 0.2, 0.4, 0.3, 0.8, 0.9], [False] * 3 + [True] * 3)
    both = table([*found.score, *[np.nan] * 9], [*found.same, *[False] * 8, True], threshold=-9)
    assert set_threshold(both, **how) == set_threshold(found, **how)
    assert both.correct[6:].tolist() == [True] * 8 + [False]


def test_smooth_threshold_lands_nearer_the_true_one():
    rng, same = np.random.default_rng(0), np.arange(200) < 100
    draws = rng.normal(size=(25, 200)) + np.where(same, 6.5, 3.5)
    smooth, best = (
        np.mean([abs(set_threshold(table(scores, same), smooth=how) - 5) for scores in draws])
        for how in (True, False)
    )
    assert smooth < best < 0.4


@pytest.mark.parametrize("scores", [[0, 0.001, 1, 1.001], [0, 0, 1, 1]])
def test_smooth_threshold_halves_a_gap(scores):
    pairs = table(scores, [False, False, True, True])
    assert set_threshold(pairs, smooth=True) == pytest.approx(0.5, abs=0.01)


def test_accuracy_is_balanced_and_has_its_standard_error():
    def judged(right, folds):
        same = np.arange(len(right)) % 2 == 0
        fold = np.arange(len(right)) * folds // len(right)
        return table(same == right, same, fold=fold, threshold=np.full(len(right), 0.5))

    folds = [0.8, 0.9, 0.82]
    right = np.concatenate([np.arange(100) < 100 * share for share in folds])
    assert rates.accuracy(judged(right, 3)) == pytest.approx((0.84, scipy.stats.sem(folds)))
    assert rates.accuracy(judged(np.arange(900) < 810, 1)) == pytest.approx((0.9, 0.01))
    always_no = table([0] * 80, np.arange(80) < 1, threshold=1)
    assert rates.balanced_accuracy(always_no) == 0.5
