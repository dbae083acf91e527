import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.readout import naive_pair_kernel, toy_pairs

from steadface import InputError, settings
from steadface.readouts import gram
from steadface.readouts.kernels import Member, PairKernels


@pytest.fixture(autouse=True)
def _small_tiles(monkeypatch):
    monkeypatch.setattr(gram, "_TILE_ROWS", 16)
    monkeypatch.setattr(gram, "_PANEL_COLUMNS", 1500)


def awkward_vectors(rng, rows, dimensions):
    """Dimensions of very different sizes, some constant and some nearly always zero."""
    vectors = rng.normal(1, 1, (rows, dimensions)) * 10.0 ** rng.integers(-4, 5, dimensions)
    vectors[:, 3::7] = 0.3
    vectors[:, 4::7] = rng.random((rows, dimensions))[:, 4::7] < 0.05
    return vectors.astype(np.float32)


def assert_matches(kernel, naive, train, test):
    expected = len(train) * naive[np.concatenate([train, test])][:, train]
    np.testing.assert_allclose(np.vstack(kernel), expected, rtol=1e-4, atol=1e-4)


@given(st.integers(0, 99), st.lists(st.integers(1, 600), min_size=1, max_size=3), st.booleans())
def test_pair_kernels_and_their_products_follow_the_formula(seed, widths, centred):
    rng = np.random.default_rng(seed)
    members = [Member(awkward_vectors(rng, 60, width), rng.uniform(0.5, 4)) for width in widths]
    pairs = rng.integers(60, size=(45, 2))
    training = np.arange(45) % 3 != np.arange(3)[:, None]
    coefficients = rng.normal(size=training.shape) * training
    kernels = PairKernels(members, pairs, training, centred=centred)
    products = kernels.times(coefficients)
    for fold, mask in enumerate(training):
        train, test = np.flatnonzero(mask), np.flatnonzero(~mask)
        naive = naive_pair_kernel(members, pairs, train, centred)
        assert_matches(kernels.kernel(fold), naive, train, test)
        expected = len(train) * naive @ coefficients[fold]
        np.testing.assert_allclose(products[fold], expected, rtol=1e-3, atol=1e-3)


def whole_kernel(vectors, pairs):
    training = np.arange(len(pairs))[None] < 40
    return np.vstack(PairKernels([Member(vectors)], pairs, training, centred=True).kernel(0))


def test_jobs_and_memory_mapping_change_no_bit(tmp_path):
    vectors, pairs, _ = toy_pairs(50, 2100)
    np.save(tmp_path / "vectors.npy", vectors)
    with settings(jobs=1):
        alone = whole_kernel(vectors, pairs)
    with settings(jobs=3):
        together = whole_kernel(np.load(tmp_path / "vectors.npy", mmap_mode="r"), pairs)
    np.testing.assert_array_equal(alone, together)


def test_torch_gives_the_same_kernels(use_torch):
    vectors, pairs, _ = toy_pairs(50, 1100)
    expected = whole_kernel(vectors, pairs)
    use_torch()
    np.testing.assert_allclose(whole_kernel(vectors, pairs), expected, atol=1e-5)


def test_constant_vectors_give_a_kernel_of_zeros():
    vectors, pairs, _ = toy_pairs(50, 10)
    assert not whole_kernel(np.full_like(vectors, 0.7), pairs).any()


def test_nan_is_refused():
    vectors, pairs, _ = toy_pairs(50, 10)
    vectors[3, 3] = np.nan
    with pytest.raises(InputError, match="NaN"):
        whole_kernel(vectors, pairs)
