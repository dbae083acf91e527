import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from steadface.scores import rates as metrics


@st.composite
def scored_pairs(draw):
    """Few distinct scores, so that many tie."""
    rows = draw(st.lists(st.tuples(st.integers(-5, 5), st.booleans()), max_size=40))
    scores, same = zip(*rows, (0, True), (1, False), strict=True)
    return np.array(scores) / 7, np.array(same)


@given(scored_pairs())
def test_no_threshold_beats_the_best(pairs):
    scores, same = pairs
    tried = [np.mean((scores > at) == same) for at in [-9, *scores]]
    assert np.mean((scores > metrics.best_threshold(scores, same)) == same) == max(tried)


@given(scored_pairs(), st.sampled_from([0, 0.01, 0.25, 1]))
def test_roc_follows_its_definitions(pairs, far):
    scores, same = pairs
    curve = metrics.roc(scores, same)
    wins = np.sign(scores[same][:, None] - scores[~same])
    assert curve.area() == pytest.approx((wins.mean() + 1) / 2)
    allowed = [at for at in [9, *scores] if np.mean(scores[~same] >= at) <= far]
    assert curve.true_accepts_at(far) == max(np.mean(scores[same] >= at) for at in allowed)


def test_smooth_threshold_lands_nearer_the_true_one():
    rng, same = np.random.default_rng(0), np.arange(200) < 100
    draws = rng.normal(size=(25, 200)) + np.where(same, 6.5, 3.5)
    smooth, best = (
        np.mean([abs(choose(scores, same) - 5) for scores in draws])
        for choose in (metrics.smooth_threshold, metrics.best_threshold)
    )
    assert smooth < best < 0.4


@pytest.mark.parametrize("scores", [[0, 0.001, 1, 1.001], [0, 0, 1, 1]])
def test_smooth_threshold_halves_a_gap(scores):
    same = np.array([False, False, True, True])
    assert metrics.smooth_threshold(np.array(scores), same) == pytest.approx(0.5, abs=0.01)


def test_standard_error():
    folds = [0.8, 0.9, 0.82]
    assert metrics.mean_and_error(folds, 900) == pytest.approx((0.84, scipy.stats.sem(folds)))
    assert metrics.mean_and_error([0.9], 900) == pytest.approx((0.9, 0.01))
