"""The tuned path against the plain one, and its tiles against the definition of correlation."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from msgspec.structs import replace
from support.ht import BACKENDS, Plain, Tuned, max_error

import steadface
from steadface.base import simd
from steadface.representations.cortex.ht.filters import draw_filters
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.ht.spec import (
    Activate,
    Filter,
    Layer,
    Norm,
    Pool,
    Spec,
    receptive_field,
)
from steadface.representations.cortex.ht.tuned import backend as tuned_backend
from steadface.representations.cortex.ht.tuned import normalise, respond, tiles
from steadface.representations.cortex.ht.tuned.plan import Convolution, candidates
from steadface.representations.cortex.ht.tuned.tiles import TILES

sides = st.sampled_from([3, 5, 7, 9])
gains = st.sampled_from([0.1, 1, 10])
exponents = st.sampled_from([1, 2, 10])
bounds = st.builds(Activate, st.sampled_from([None, 0]), st.sampled_from([None, 1]))
# A threshold other than 1 makes the output jump, so that rounding could flip a position.
norms = st.builds(Norm, sides, st.sampled_from([0, 1]), gains, st.just(1))
layers = st.builds(
    Layer,
    st.builds(Filter, st.sampled_from([16, 32, 64]), sides, st.integers(0, 99)),
    bounds,
    st.builds(Pool, sides, exponents),
    norms,
)
odd_layers = st.builds(
    Layer,
    st.builds(Filter, st.integers(2, 50), st.integers(2, 15), st.integers(0, 99)),
    bounds,
    st.builds(Pool, st.integers(1, 11), exponents, st.integers(1, 4)),
    norms,
)


@pytest.mark.parametrize("side", TILES)
def test_a_tile_correlates_exactly(side):
    tile, rng = TILES[side], np.random.default_rng(side)
    for size in range(2, side):
        signal, weights = rng.normal(size=side), rng.normal(size=size)
        products = (tile.weighting(size) @ weights) * (tiles._matrix(tile) @ signal)
        result = tile.evaluation(side - size + 1).T @ products
        np.testing.assert_allclose(result, np.correlate(signal, weights), atol=1e-9)


@pytest.mark.parametrize(("size", "channels"), [(3, 16), (5, 32), (9, 16), (2, 1), (3, 1), (7, 1)])
def test_every_plan_gives_the_same_responses(size, channels, monkeypatch):
    maps = np.random.default_rng(0).normal(size=(31, 31, channels)).astype(np.float32)
    layer = Layer(Filter(32, size, 1), Activate(None, None), Pool(1, 1, 1), Norm(1, 0, 1, 1))
    weights = draw_filters(layer.filter, channels)
    expected = Plain().respond(maps, layer, weights)
    for plan in candidates(Convolution(31, size, channels, 32)):
        monkeypatch.setattr(tuned_backend, "choose", lambda work, plan=plan: plan)
        assert max_error(Tuned().respond(maps, layer, weights), expected) <= 1e-5, plan


@pytest.mark.parametrize("backend", ["tuned", "torch"])
@given(norms, st.lists(layers | odd_layers, min_size=1, max_size=3), st.integers(0, 12))
def test_random_specs_match_the_plain_path(backend, input_norm, stack, spare):
    smallest = receptive_field(Spec(input_size=8, input_norm=input_norm, layers=tuple(stack)))
    assume(smallest <= 130)
    side = max(smallest + spare, 8)
    spec = Spec(input_size=side, input_norm=input_norm, layers=tuple(stack))
    pixels = np.random.default_rng(side).random((side, side), np.float32)
    expected = Plain().run(spec, pixels)
    result = BACKENDS[backend]().run(spec, pixels)
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-3 * abs(expected).max() + 1e-12)


@pytest.mark.parametrize("backend", ["tuned", "torch"])
@pytest.mark.parametrize("amplitude", [1e-7, 1.0, 1e5])
def test_tenth_powers_keep_their_precision_at_any_amplitude(backend, amplitude):
    maps = amplitude * np.random.default_rng(0).normal(size=(20, 20, 16)).astype(np.float32)
    layer = Layer(Filter(16, 3, 1), Activate(None, None), Pool(9, 10), Norm(1, 0, 1, 1))
    weights = draw_filters(layer.filter, 16)
    result = BACKENDS[backend]().respond(maps, layer, weights)
    assert max_error(result, Plain().respond(maps, layer, weights)) <= 1e-5


@pytest.mark.parametrize("side", [8, 9, 23, 24])
@pytest.mark.parametrize("depth", [1, 2])
def test_a_model_leaves_out_only_the_pixels_that_no_output_sees(side, depth):
    norm = Norm(1, 0, 1, 1)
    layer = Layer(Filter(16 + depth - 1, 2, 1), Activate(0, None), Pool(2, 10), norm)
    spec = Spec(input_size=side, input_norm=Norm(3, 1, 10, 1), layers=(layer,) * depth)
    side = max(side, receptive_field(spec))
    spec = replace(spec, input_size=side)
    pixels = np.random.default_rng(side).random((side, side), np.float32)
    assert max_error(HT(spec).transform([pixels])[0], Plain().run(spec, pixels).ravel()) <= 1e-4


def test_the_widest_preset_does_not_amplify_rounding_on_a_plain_picture():
    noise = np.random.default_rng(0).random((200, 200), np.float32)
    plain, busy = steadface.load("ht-best").transform([np.full_like(noise, 0.6), noise])
    assert abs(plain).max() < 0.01 * abs(busy).max()


def test_a_black_picture_gives_zeros_whatever_came_before():
    noise = np.random.default_rng(0).random((200, 200), np.float32)
    with steadface.settings(jobs=1):
        vectors = steadface.load("ht-l3").transform([noise, np.zeros_like(noise), noise])
    assert not vectors[1].any()
    assert (vectors[0] == vectors[2]).all()


@pytest.mark.parametrize("name", ["ht-l2", "ht-l3", "ht-best", "ht-l3@1", "ht-l3@0"])
def test_a_picture_gives_the_same_bits_in_any_batch(name):
    model = steadface.load(name)
    pictures = np.random.default_rng(0).random((7, *model.size), np.float32)
    pictures[2] /= 1000
    with steadface.settings(jobs=1):
        alone = np.concatenate([model.transform([picture]) for picture in pictures])
        assert np.array_equal(model.transform(pictures), alone)


def test_no_spec_triggers_a_compile():
    for name in ("ht-l2", "ht-l3"):
        frozen = np.zeros(steadface.load(name).size, np.float32)
        frozen.flags.writeable = False
        steadface.load(name).transform([frozen])
    assert len(respond.respond.signatures) == len(normalise._normalise.signatures) == 1


@pytest.mark.parametrize(
    ("cpu", "features", "lanes"), [("haswell", "+avx2,+fma", 8), ("generic", "", 4)]
)
def test_narrower_processors_give_the_same_vector(cpu, features, lanes, tmp_path):
    if lanes >= simd.LANES:
        pytest.skip("needs a processor with wider vectors than the one that it imitates")
    pixels = np.random.default_rng(0).random((200, 200), np.float32)
    np.save(tmp_path / "in.npy", pixels)
    script = (
        f"import numpy, steadface.base.simd; assert steadface.base.simd.LANES == {lanes};"
        "numpy.save('out.npy', steadface.load('ht-l3').transform([numpy.load('in.npy')]))"
    )
    imitation = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | imitation, check=True
    )
    expected = steadface.load("ht-l3").transform([pixels])
    assert max_error(np.load(tmp_path / "out.npy"), expected) <= 1e-4


def test_tenth_roots_are_exact_over_the_whole_range_of_a_picture():
    values = np.geomspace(1e-6, 1, 40 * 40 * 16, dtype=np.float32).reshape(40, 40, 16)
    layer = Layer(Filter(16, 1, 0), Activate(None, None), Pool(1, 10, 1), None)
    copy = np.eye(16, dtype=np.float32).reshape(16, 1, 1, 16)
    np.testing.assert_allclose(Tuned().respond(values, layer, copy), values, rtol=1e-6)
