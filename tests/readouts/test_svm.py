import numpy as np
import pytest
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from support.readout import naive_pair_kernel, naive_row_kernel, naive_svm_scores, toy_pairs

from steadface import settings
from steadface.readouts import cross_svm, svm
from steadface.readouts.kernels import Kernel, Member, PairKernels

TRAINING = np.arange(120) // 24 != np.arange(5)[:, None]


def assert_published_scores(members, pairs, same, centred=True):
    scores = cross_svm.svm_scores(members, pairs, same, TRAINING, centred=centred)
    for row, mask in zip(scores, TRAINING, strict=True):
        train = np.flatnonzero(mask)
        expected = naive_svm_scores(naive_pair_kernel(members, pairs, train, centred), train, same)
        np.testing.assert_allclose(row[~mask], expected[~mask], atol=2e-3, rtol=2e-3)
        assert np.isnan(row[mask]).all()


@pytest.fixture
def only_refinement(monkeypatch):
    monkeypatch.setattr(svm, "fit_binary", lambda *_: pytest.fail("a fold fell back to libsvm"))


@pytest.mark.parametrize("centred", [False, True])
def test_refinement_gives_each_folds_published_machine(only_refinement, centred):
    vectors, pairs, same = toy_pairs(120, 700)
    members = [Member(vectors[:, :400], 1), Member(vectors[:, 400:] ** 2, 4)]
    assert_published_scores(members, pairs, same, centred)


def test_refinement_honours_the_penalty(only_refinement, monkeypatch):
    """A low C holds many coefficients at their bound."""
    monkeypatch.setattr(svm, "penalty", lambda rows: 0.6)
    vectors, pairs, same = toy_pairs(120, 400)
    scores = cross_svm.svm_scores([Member(vectors)], pairs, same, TRAINING)
    train = np.flatnonzero(TRAINING[0])
    kernel = len(train) * naive_pair_kernel([Member(vectors)], pairs, train, True)[:, train]
    machine = SVC(kernel="precomputed", C=0.6, tol=1e-7).fit(kernel[train], same[train])
    assert 10 < np.isclose(abs(machine.dual_coef_), 0.6).sum() < len(train)
    np.testing.assert_allclose(scores[0, :24], machine.decision_function(kernel[:24]), atol=1e-3)


def test_short_vectors_give_the_published_machine():
    vectors, pairs, same = toy_pairs(120, 12, noise=0.7)
    assert_published_scores([Member(vectors)], pairs, same)


def test_a_pair_listed_twice_with_both_labels():
    vectors, pairs, same = toy_pairs(120, 400)
    pairs[31], pairs[60] = pairs[30], pairs[100]
    assert_published_scores([Member(vectors)], pairs, same)


def test_folds_that_the_guide_misleads_are_solved_plainly():
    vectors, pairs, same = toy_pairs(120, 400)
    vectors[:48] *= 1000  # The first fold's test pictures swamp the statistics of all pairs.
    members = [Member(vectors)]
    guide = PairKernels(members, pairs, np.ones((1, 120), bool), centred=True).kernel(0).train
    _, solved = cross_svm.refine(PairKernels(members, pairs, TRAINING, centred=True), guide, same)
    assert not solved[0]
    scores = cross_svm.svm_scores(members, pairs, same, TRAINING)
    train = np.flatnonzero(TRAINING[0])
    expected = naive_svm_scores(naive_pair_kernel(members, pairs, train, True), train, same)[:24]
    np.testing.assert_allclose(scores[0, :24], expected, rtol=1e-2)


def test_jobs_change_no_bit():
    vectors, pairs, same = toy_pairs(120, 700)
    runs = []
    for jobs in 1, 3:
        with settings(jobs=jobs):
            runs.append(cross_svm.svm_scores([Member(vectors)], pairs, same, TRAINING))
    np.testing.assert_array_equal(*runs)


def test_one_versus_all_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels = np.array([3, 5, 8, 9])[np.arange(160) % 4]
    vectors = (rng.normal(size=(10, 300))[labels] / 6 + rng.normal(size=(160, 300))).astype("f")
    train, test = np.arange(100), np.arange(100, 160)
    kernel = naive_row_kernel(vectors, train)[:, train]
    peer = OneVsRestClassifier(SVC(kernel="precomputed", C=1e5)).fit(kernel[train], labels[train])
    votes = svm.one_versus_all(Kernel(100 * kernel[train], 100 * kernel[test]), labels[train])
    guessed = np.unique(labels)[votes.argmax(axis=1)]
    np.testing.assert_array_equal(guessed, peer.predict(kernel[test]))
    assert 0.5 < np.mean(guessed == labels[test]) < 1
