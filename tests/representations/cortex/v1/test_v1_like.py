import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import signal
from skimage import data

import steadface
from steadface.representations.cortex.v1 import gabor, layout, plain, tuned

PHOTO = data.coffee()[100:250, 200:290]


@pytest.fixture(scope="module")
def golden(shared):
    return dict(np.load(shared / "reference" / "golden" / "v1like_a_plus.npz"))


@pytest.fixture(params=["tuned", "torch"])
def model(request):
    if request.param == "torch":
        request.getfixturevalue("use_torch")()
    return steadface.load("v1-like")


def assert_agree(vector, expected):
    """Within the golden tolerances."""
    ours, theirs = layout.sections(vector), layout.sections(expected)
    errors = {name: np.abs(ours[name] - theirs[name]) for name in ours}
    assert errors["pooled"].max() <= 1e-4 * np.abs(theirs["pooled"]).max()
    for name in ("activation_hists", "normalised_hists", "pooled_hists"):
        assert errors[name].sum() <= 2e-3 * theirs[name].sum(), name
    assert errors["grey_pixels"].max() <= 1
    assert errors["colour_hists"].max() == 0


def test_the_bank_and_the_sections_are_the_authors(golden):
    bank = gabor.gabor_bank()
    np.testing.assert_allclose(bank[golden["gabor_index"]], golden["gabor_filters"], atol=1e-6)
    assert list(layout.SECTIONS) == list(golden["section_names"])
    assert list(layout.SECTIONS.values()) == list(np.diff(golden["section_offsets"]))


@pytest.mark.parametrize("kind", ["grey", "colour"])
def test_plain_version_matches_the_authors(golden, kind):
    assert_agree(plain.features(golden[f"input_{kind}"]), golden[f"output_{kind}"])


def test_model_matches_the_authors(golden, model):
    kinds = ["grey", "grey", "colour", "grey"]  # Runs of one shape, and changes of shape.
    vectors = model.transform([golden[f"input_{kind}"] for kind in kinds])
    for kind, vector in zip(kinds, vectors, strict=True):
        assert_agree(vector, golden[f"output_{kind}"])


def test_plain_convolution_is_a_direct_one():
    picture, filters = np.random.default_rng(0).random((50, 60)), gabor.gabor_bank()[[3, 70]]
    direct = np.dstack([signal.convolve2d(picture, one, "same") for one in filters])
    np.testing.assert_allclose(plain.convolve(picture, filters), direct, atol=1e-10)


@settings(max_examples=12)
@given(st.integers(0, 2**32 - 1), st.integers(12, 70), st.integers(12, 70), st.booleans())
@example(0, 150, 17, True)
@example(0, 17, 150, False)
def test_tuned_version_follows_the_plain_one(seed, height, width, colour):
    shape = (height, width, 3) if colour else (height, width)
    pixels = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    assert_agree(tuned.features(pixels), plain.features(pixels))


def test_layers_are_the_plain_maps_centred_among_zeros(model):
    for layer, maps in enumerate(plain.layers(PHOTO)):
        inner = model._at_layer(layer)
        expected = maps if layer == 3 else np.pad(maps, [(0, 0), (30, 30), (0, 0)])
        ours = inner.transform([PHOTO]).reshape(inner._map_shape())
        assert np.abs(ours - expected).max() <= 1e-4 * np.abs(maps).max()


@pytest.mark.parametrize("layer", [-1, 4])
def test_a_missing_layer_is_refused(layer):
    with pytest.raises(steadface.InputError, match="layers 0 to 3"):
        steadface.load("v1-like")._at_layer(layer)


def test_a_constant_picture_counts_as_black(model):
    expected = plain.features(np.zeros((150, 40), np.uint8))
    assert not layout.sections(expected)["pooled"].any()
    pictures = [np.full((150, 40, 3), level, np.uint8) for level in (0, 90, 255)]
    np.testing.assert_array_equal(model.transform(pictures), [expected] * 3)


def test_a_picture_of_one_colour_keeps_its_colour(model):
    red = np.full((150, 40, 3), (200, 10, 10), np.uint8)
    counts = layout.sections(model.transform([red])[0])["colour_hists"].reshape(3, -1)
    assert counts[:, :2].tolist() == [[0, 6000], [6000, 0], [6000, 0]]


def test_a_faint_tint_leaves_the_first_channel(model):
    grey = PHOTO[..., 0] // 2
    tinted = np.dstack([grey, grey + PHOTO[..., 1] % 8, grey])
    np.testing.assert_array_equal(model.transform([tinted]), model.transform([grey]))
    np.testing.assert_array_equal(plain.stretched_colours(tinted), plain.stretched_colours(grey))


@pytest.mark.parametrize("shape", [(2, 2), (2, 900), (900, 2), (4, 300), (500, 333)])
def test_any_proportions_give_one_length(model, shape):
    vectors = model.transform([np.random.default_rng(0).integers(0, 256, shape, np.uint8)])
    assert vectors.shape == (1, 127_165)
    assert np.isfinite(vectors).all()
    assert layout.sections(vectors[0])["pooled_hists"].sum() == 96 * 29 * 29


def test_float_grey_of_the_input_size_is_not_rounded():
    picture, model = data.camera()[:150, 150:300] / 255, steadface.load("v1-like")._at_layer(0)
    faint = 0.5 + picture / 1000  # Less than one step of 8 bits.
    np.testing.assert_allclose(model.transform([faint]), model.transform([picture]), atol=2e-3)


def test_no_picture_leaves_a_trace_in_the_next():
    pictures, model = [PHOTO, data.camera(), PHOTO[:40], PHOTO], steadface.load("v1-like")
    with steadface.settings(jobs=1):
        in_turn = model.transform(pictures)
    with steadface.settings(jobs=4):
        np.testing.assert_array_equal(model.transform(pictures), in_turn)
    np.testing.assert_array_equal(in_turn[0], in_turn[3])


def test_a_small_object_on_a_flat_ground_follows_the_plain_version(model):
    picture = np.pad(PHOTO[:30, :30, 0], [(10, 110), (100, 20)])
    assert_agree(model.transform([picture])[0], plain.features(picture))
