import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from skimage.measure import block_reduce

from steadface.representations.signatures.convolution import (
    convolutional_layer,
    pool_nearby,
    respond_everywhere,
)
from steadface.representations.signatures.pooling import pool
from steadface.representations.signatures.responses import respond

small = st.integers(1, 4)


@given(st.integers(0, 2**32 - 1), small, small, small, st.sampled_from(["mean", "max"]))
def test_the_layer_is_a_direct_convolution(seed, side, channels, subsampling, pooling):
    random = np.random.default_rng(seed)
    maps = random.normal(size=(3 * subsampling + side - 1, 5 * subsampling + side - 1, channels))
    templates = random.normal(size=(3, side, side, channels))
    convolved = np.dstack(
        [signal.convolve(maps, np.flip(one), "valid", method="direct") for one in templates]
    )
    expected = block_reduce(np.tanh(convolved), (subsampling, subsampling, 1), getattr(np, pooling))
    ours = convolutional_layer(maps, templates, subsampling, pooling)
    np.testing.assert_allclose(ours, expected, atol=1e-12)


def test_a_unit_is_the_signature_of_an_orbit_of_shifted_templates():
    random = np.random.default_rng(0)
    picture, template = random.normal(size=(8, 8, 1)), random.normal(size=(3, 3, 1))
    orbit = [
        np.pad(template, [(top, 5 - top), (left, 5 - left), (0, 0)]).ravel()
        for top in (2, 3)
        for left in (4, 5)
    ]
    signature = pool(respond(picture.ravel(), np.array(orbit), "tanh", normalise=False), "mean")
    assert convolutional_layer(picture, template[None], 2)[1, 2, 0] == pytest.approx(signature)


def test_a_template_responds_most_where_it_was_cut_from():
    maps = np.random.default_rng(0).random((12, 15, 2))
    responses = respond_everywhere(maps, 3 * maps[None, 2:6, 7:11], "gaussian", width=0.5)
    assert np.unravel_index(responses.argmax(), responses.shape) == (2, 7, 0)
    assert responses.max() == pytest.approx(1)


def test_pooling_squares_may_overlap():
    ramp = np.arange(35.0).reshape(5, 7, 1)
    assert pool_nearby(ramp, "max", 3, 2)[..., 0].tolist() == [[16, 18, 20], [30, 32, 34]]
