"""One face on the three HT back ends: (row, column, channel) arrays in and out."""

import numpy as np
import pytest

from steadface.base import devices
from steadface.representations.cortex.ht.cascade import Cascade
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.ht.plain import PlainBackend
from steadface.representations.cortex.ht.tuned.backend import TunedBackend
from steadface.representations.cortex.ht.tuned.plan import stored_channels


def max_error(result, expected):
    assert result.shape == expected.shape
    return abs(result - expected).max() / abs(expected).max()


def l2_error(result, expected):
    assert result.shape == expected.shape
    return np.linalg.norm(result - expected) / np.linalg.norm(expected)


class Plain:
    def __init__(self):
        self.backend = PlainBackend()

    def apply(self, stage, maps):
        return stage(maps.astype(np.float64))

    def normalise(self, maps, norm):
        channels = maps.shape[2]
        return self.apply(self.backend.normaliser(norm, channels), maps)[..., :channels]

    def respond(self, maps, layer, weights):
        # Back ends take square maps, so a taller or wider one is padded, and the result trimmed.
        rows, columns, _ = maps.shape
        side = max(rows, columns)
        square = np.pad(maps, ((0, side - rows), (0, side - columns), (0, 0)))
        result = self.apply(self.backend.responder(layer, weights, side), square)
        margin, stride = weights.shape[1] + layer.pool.size - 1, layer.pool.stride
        return result[: (rows - margin) // stride + 1, : (columns - margin) // stride + 1][
            ..., : len(weights)
        ]

    def run(self, spec, pixels, layer=None):
        return Cascade(HT(spec, layer=layer)._active, self.backend)(pixels[..., None])


class Tuned(Plain):
    def __init__(self):
        self.backend = TunedBackend()

    def apply(self, stage, maps):
        spare = stored_channels(maps.shape[2]) - maps.shape[2]
        return stage(np.pad(maps.astype(np.float32), ((0, 0), (0, 0), (0, spare))))

    def run(self, spec, pixels, layer=None):
        model = HT(spec, layer=layer)
        return model.transform([pixels]).reshape(model._map_shape())


class Torch(Tuned):
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        from steadface.representations.cortex.ht.gpu import TorchBackend

        self.device = self.torch.device("cuda" if self.torch.cuda.is_available() else "cpu")
        self.backend = TorchBackend(self.device)

    def apply(self, stage, maps):
        batch = self.torch.tensor(maps, dtype=self.torch.float32, device=self.device)[None]
        with devices.full_precision():
            return stage(batch.permute(0, 3, 1, 2))[0].permute(1, 2, 0).cpu().numpy()

    def run(self, spec, pixels, layer=None):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(devices, "torch_device", lambda: self.device)
            return super().run(spec, pixels, layer)


BACKENDS = {"plain": Plain, "tuned": Tuned, "torch": Torch}
