import json

import numpy as np
import pytest
from support.graphs import onnx, save_graph

import steadface
from steadface import InputError
from steadface.representations.signatures import hmax

PICTURES = np.random.default_rng(0).integers(0, 256, (12, 112, 112, 3), np.uint8)


def directly(path, tensor, values):
    import onnxruntime

    graph = onnx.load(path)
    graph.graph.output.append(onnx.ValueInfoProto(name=tensor))
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    name = session.get_inputs()[0].name
    return np.concatenate([session.run([tensor], {name: one[None]})[0] for one in values])


@pytest.mark.parametrize("batch", [None, 1, 5])
def test_an_onnx_layer_is_fed_as_the_whole_network_is(tmp_path, batch):
    path = save_graph(tmp_path / "a@b.onnx", [batch, 112, 112, 3], gain=3, last="Relu")
    card = {"model": path.name, "value_range": [-2, 2], "bgr": True}
    (tmp_path / "a@b.card.json").write_text(json.dumps(card))
    assert steadface.load(path).layers == ["values", "scaled", "vectors"]
    expected = 3 * (PICTURES[..., ::-1] / 255 * 4 - 2).reshape(12, -1)
    (tmp_path / "inner.card.json").write_text(json.dumps(card | {"layer": "scaled"}))
    named = [f"{path}@scaled", tmp_path / "inner.card.json"]
    for model in (steadface.load(path, layer="scaled"), *map(steadface.load, named)):
        np.testing.assert_allclose(model.transform(PICTURES), expected, atol=1e-5)
    prints = {
        steadface.load(path, layer=name)._fingerprint() for name in (None, "values", "scaled")
    }
    assert len(prints) == 3


def test_a_real_networks_layers_equal_onnx_runtimes(shared):
    path = shared / "models" / "mobileface.onnx"
    whole = steadface.load(path, value_range=(0, 255), crop="whole")
    pictures = PICTURES[:2, : whole.size[1], : whole.size[0]]
    for name in whole.layers[:: len(whole.layers) // 3]:
        inner = steadface.load(whole, layer=name)
        expected = directly(path, name, pictures.transpose(0, 3, 1, 2).astype(np.float32))
        found = inner.transform(pictures).reshape(-1, *inner._map_shape())
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4 * abs(expected).max())


def test_hmaxs_layers_lead_to_its_output():
    s1, c1, s2, c2 = (
        steadface.load(f"hmax@{name}").transform(PICTURES[:1])[0] for name in hmax.HMAX.layers
    )
    np.testing.assert_array_equal(c2, steadface.load("hmax").transform(PICTURES[:1])[0])
    halves = s2.reshape(-1, hmax.PATCHES_PER_SIDE)
    np.testing.assert_array_equal(halves.max(axis=0), c2.reshape(2, -1).max(axis=0))
    assert len(s1) > 10 * len(c1)
    assert np.isin(c1, s1).all()


def test_a_books_responses_pool_to_its_signature():
    model = steadface.TemplateModel(steadface.load("hog"), method="paper")
    model.fit(PICTURES[:9], np.arange(9) // 3)
    assert model.layers == ["features", "components", "responses", "signature"]
    features, components, responses, signature = (
        steadface.load(model, layer=name).transform(PICTURES) for name in model.layers
    )
    np.testing.assert_array_equal(features, steadface.load("hog").transform(PICTURES))
    np.testing.assert_allclose(responses, components @ components[:9].T, atol=1e-4)
    np.testing.assert_allclose(responses.reshape(12, 3, 3).mean(axis=2), signature, atol=1e-5)


def test_a_book_remembers_the_layer_that_it_learned_from(tmp_path):
    path = save_graph(tmp_path / "net.onnx", [None, 8, 8, 3], last="Relu")
    features = steadface.load(f"{path}@scaled", value_range=(-1, 1))
    model = steadface.TemplateModel(features).fit(PICTURES, np.arange(12) // 3)
    model.save(tmp_path / "inner.book")
    again = steadface.load(tmp_path / "inner.book@features")
    np.testing.assert_array_equal(again.transform(PICTURES), features.transform(PICTURES))


def test_a_layer_may_be_a_part_of_joined_models():
    joined = steadface.load("ht-l2@1+hog").transform(PICTURES[:1])
    alone = steadface.load("ht-l2", layer=1).transform(PICTURES[:1])
    np.testing.assert_allclose(joined[:, : alone.size], alone / np.linalg.norm(alone), atol=1e-6)


def test_the_command_lists_what_a_wrong_name_is_told(run):
    assert run("layers", "ht-l3", "--json").json == {"layers": ["0", "1", "2", "3"]}
    for name, words in {"ht-l3@4": "0 to 3", "hmax@s3": "s1, c1", "hog@1": "no inner"}.items():
        with pytest.raises(InputError, match=words):
            steadface.load(name)
