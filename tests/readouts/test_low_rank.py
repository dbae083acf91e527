import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from steadface.readouts import low_rank


@given(st.integers(0, 20), st.integers(0, 99))
def test_the_factor_has_the_kernels_rank_and_products(rank, seed):
    rng = np.random.default_rng(seed)
    vectors = np.float32(rng.standard_normal((50, rank)) @ rng.standard_normal((rank, 300)))
    kernel = vectors @ vectors.T
    rows = low_rank.factor(kernel)
    assert rows.shape == (50, rank)
    np.testing.assert_allclose(rows @ rows.T, kernel, atol=1e-4 * kernel.max())


@given(st.integers(1, 12), st.sampled_from([0, 0.5, 5]), st.integers(1, 3), st.integers(0, 99))
def test_no_plane_of_libsvms_has_a_lower_objective(width, apart, copies, seed):
    rng = np.random.default_rng(seed)
    positive = np.tile(np.arange(30) < 6, copies)
    rows = np.tile(rng.standard_normal((30, width)), (copies, 1)) + apart * positive[:, None]
    rows /= 100 * np.sqrt(np.mean(rows**2) * width)  # Short rows, or libsvm would take minutes.
    penalty = 1e5 / len(rows)

    def objective(weights, bias):
        margins = np.where(positive, 1, -1) * (rows @ weights + bias)
        return weights @ weights / 2 + penalty * np.maximum(1 - margins, 0).sum()

    *weights, bias = low_rank.fit_plane(rows, positive)
    theirs = SVC(kernel="linear", C=penalty, tol=1e-6).fit(rows, positive)
    assert objective(np.array(weights), bias) <= 1.00001 * objective(
        theirs.coef_[0], theirs.intercept_[0]
    )
    np.testing.assert_allclose(weights, theirs.coef_[0], atol=0.02)
