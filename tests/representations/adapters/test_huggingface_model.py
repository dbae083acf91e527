import sys

import numpy as np
import pytest

import steadface
from steadface import InputError, SteadfaceError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

PICTURES = np.random.default_rng(0).integers(0, 256, (11, 16, 16, 3), np.uint8)
PIXEL_VALUES = torch.tensor(PICTURES / 127.5 - 1).float().permute(0, 3, 1, 2)
TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
TINY_VISION = TINY | {"image_size": 16, "patch_size": 8}


def save(folder, architecture, config, seed=0):
    torch.manual_seed(seed)
    network = architecture(config).eval()
    network.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ViTImageProcessor", "size": {"height": 16, "width": 16}}'
    )
    return network


def save_vit(folder, architecture=None, seed=0):
    config = transformers.ViTConfig(**TINY_VISION, hidden_dropout_prob=0.5)
    return save(folder, architecture or transformers.ViTModel, config, seed)


def assert_gives(folder, expected):
    vectors = steadface.load(f"hf:{folder}").transform(PICTURES)
    np.testing.assert_allclose(vectors, expected.detach(), atol=1e-5)


def test_the_pooled_output_is_the_vector_on_either_device(tmp_path, use_torch):
    expected = save_vit(tmp_path)(PIXEL_VALUES).pooler_output
    assert_gives(tmp_path, expected)
    use_torch()
    assert_gives(tmp_path, expected)


def test_a_classifier_gives_its_first_token_and_not_a_random_pooler(tmp_path):
    network = save_vit(tmp_path, transformers.ViTForImageClassification)
    assert_gives(tmp_path, network.vit(PIXEL_VALUES).last_hidden_state[:, 0])
    assert len({steadface.load(f"hf:{tmp_path}")._fingerprint() for _ in range(2)}) == 1


def test_an_image_and_text_model_gives_its_image_embedding(tmp_path):
    config = transformers.CLIPConfig(
        text_config=TINY | {"vocab_size": 4}, vision_config=TINY_VISION, projection_dim=5
    )
    network = save(tmp_path, transformers.CLIPModel, config)
    assert_gives(
        tmp_path, network.visual_projection(network.vision_model(PIXEL_VALUES).pooler_output)
    )


def test_new_weights_change_the_fingerprint(tmp_path):
    save_vit(tmp_path)
    before = steadface.load(f"hf:{tmp_path}")._fingerprint()
    save_vit(tmp_path, seed=1)
    assert steadface.load(f"hf:{tmp_path}")._fingerprint() != before


def test_pickled_weights_are_not_opened(tmp_path):
    torch.save(save_vit(tmp_path).state_dict(), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(InputError, match=r"cannot load .*safetensors"):
        steadface.load(f"hf:{tmp_path}").transform(PICTURES)


def test_a_missing_extra_gets_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(SteadfaceError, match=r"pip install .*\[torch\]"):
        steadface.load("hf:owner/name").transform(PICTURES)
