from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cosine
from support.readout import toy_pair_set, toy_pairs

from steadface import InputError, Representation
from steadface.readouts import verification
from steadface.readouts.kernels import Member
from steadface.readouts.verification import READOUTS, score_pairs
from steadface.scores.rates import accuracy, roc


@pytest.mark.parametrize("readout", READOUTS)
def test_true_labels_score_well_and_shuffled_ones_chance(readout):
    vectors, _, same = toy_pairs(600, 400, noise=1.5)
    pair_set = toy_pair_set(600, 5, same)
    assert accuracy(score_pairs(pair_set, [Member(vectors)], readout))[0] > 0.85
    shuffled = replace(pair_set, same=np.random.default_rng(1).permutation(same))
    scores = score_pairs(shuffled, [Member(vectors)], readout)
    assert accuracy(scores)[0] == pytest.approx(0.5, abs=0.06)
    assert roc(scores.genuine, scores.impostor).area() == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize(("dimensions", "tolerance"), [(20, 0), (400, 3e-4)])
def test_a_test_folds_pictures_and_labels_change_nothing_fitted(readout, dimensions, tolerance):
    """Ten test pairs stay as they were: any change in what was fitted would move their scores.

    Long vectors are solved by refinement, whose answer is fixed up to the solver's tolerance.
    """
    vectors, _, same = toy_pairs(150, dimensions)
    before = score_pairs(toy_pair_set(150, 5, same), [Member(vectors)], readout)
    vectors[20:60] = 1.5 * toy_pairs(20, dimensions, seed=5)[0] + 0.5
    same = np.concatenate([same[:10], np.ones(20, bool), same[30:]])
    after = score_pairs(toy_pair_set(150, 5, same), [Member(vectors)], readout)
    np.testing.assert_allclose(after.score[:10], before.score[:10], rtol=0, atol=tolerance)
    assert after.threshold[0] == before.threshold[0]
    assert not np.allclose(after.score[10:30], before.score[10:30], atol=0.01)


class Nearness(Representation):
    def paired_similarity(self, first, second):
        return -abs(first - second).sum(axis=1)


def test_a_blend_of_thresholds_averages_cosines_or_own_similarities():
    vectors, pairs, same = toy_pairs(40, 30)
    left, right = vectors[:, :10], vectors[:, 10:]
    members, pair_set = [Member(left, 1, Nearness()), Member(right, 3)], toy_pair_set(40, 2, same)
    cosines = [np.array([1 - cosine(*part[pair]) for pair in pairs]) for part in (left, right)]
    nearness = -abs(left[::2] - left[1::2]).sum(axis=1)
    for readout, of_left in ("cosine", cosines[0]), ("own", nearness):
        scores = score_pairs(pair_set, members, readout).score
        np.testing.assert_allclose(scores, (of_left + 3 * cosines[1]) / 4, atol=1e-5)


def test_only_test_folds_are_scored():
    vectors, _, same = toy_pairs(60, 30)
    pair_set = replace(toy_pair_set(60, 3, same), test_folds=(2,))
    scores = score_pairs(pair_set, [Member(vectors)], "svm")
    assert scores.samples[:, 0].tolist() == pair_set.first[40:].tolist()
    assert set(scores.fold) == {2}


@pytest.mark.parametrize("readout", READOUTS)
def test_a_blind_model_scores_exactly_chance_and_nan_is_refused(readout):
    vectors, _, same = toy_pairs(60, 100)
    pair_set = toy_pair_set(60, 3, same)
    assert accuracy(score_pairs(pair_set, [Member(0 * vectors)], readout)) == (0.5, 0)
    vectors[7, 7] = np.nan
    with pytest.raises(InputError, match="NaN"):
        score_pairs(pair_set, [Member(vectors)], readout)


def test_too_many_pairs_for_a_kernel_are_refused():
    pair_set = toy_pair_set(30_002, 2, np.arange(30_002) % 2 == 0)
    verification.check_readout("cosine", pair_set)
    with pytest.raises(InputError, match=r"30,002 pairs.*at most 30,000.*cosine"):
        verification.check_readout("svm", pair_set)
