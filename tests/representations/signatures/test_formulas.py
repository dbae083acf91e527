"""Responses and pooling against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import expit

from steadface.representations.signatures.pooling import POOLINGS, pool_orbits
from steadface.representations.signatures.responses import respond

THRESHOLDS = np.linspace(-1, 1, 5)


def test_responses_follow_their_definitions():
    rng = np.random.default_rng(0)
    inputs, templates = rng.normal(size=(4, 6)), rng.normal(size=(3, 6))
    cosines = 1 - cdist(inputs, templates, "cosine")
    np.testing.assert_allclose(respond(inputs, templates), cosines)
    np.testing.assert_allclose(respond(inputs, templates, "tanh", width=2), np.tanh(cosines / 2))
    gaussian = respond(inputs, templates, "gaussian", width=3, normalise=False)
    np.testing.assert_allclose(gaussian, np.exp(-cdist(inputs, templates, "sqeuclidean") / 18))


def test_a_blank_input_responds_with_zero():
    assert not respond(np.zeros((1, 3)), np.eye(3)).any()


@given(st.lists(st.integers(1, 5), min_size=1, max_size=6))
def test_pooling_equals_a_loop_over_orbits(sizes):
    responses = np.random.default_rng(sizes).uniform(-1, 1, (2, sum(sizes)))
    expected = []
    for orbit in np.split(responses, np.cumsum(sizes)[:-1], axis=1):
        expected += [orbit.mean(axis=1)]
        expected += [
            np.linalg.norm(orbit, p, axis=1) / orbit.shape[1] ** (1 / p) for p in (1, 2, 5)
        ]
        expected += [orbit.max(axis=1)]
        expected += [expit(8 * (threshold - orbit)).mean(axis=1) for threshold in THRESHOLDS]
    pooled = pool_orbits(responses, np.array(sizes), POOLINGS, THRESHOLDS)
    np.testing.assert_allclose(pooled, np.transpose(expected), atol=1e-12)


@pytest.mark.parametrize("count", [3, 50])
def test_the_distribution_function_rises_from_0_to_1(count):
    responses = np.random.default_rng(0).uniform(-0.1, 0.1, (1, count))
    (values,) = pool_orbits(responses, np.array([count]), ["cdf"], THRESHOLDS)
    assert (np.diff(values) > 0).all()
    np.testing.assert_allclose(values[[0, -1]], [0, 1], atol=1e-3)
