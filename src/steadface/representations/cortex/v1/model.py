"""V1-like as a representation."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PIL import Image
from sklearn.base import clone

from steadface.base import devices
from steadface.base.errors import InputError, import_extra
from steadface.base.runtime import parallel_map
from steadface.representations.base import Representation
from steadface.representations.cortex.maps import read_feature_maps
from steadface.representations.cortex.v1 import tuned
from steadface.representations.cortex.v1.gabor import CHANNELS
from steadface.representations.cortex.v1.layout import INPUT_SIDE, POOLED_SIDE, SECTIONS
from steadface.representations.cortex.v1.retina import preprocess
from steadface.samples import crops
from steadface.samples.crops import CropLike
from steadface.samples.images import ImageLike

_LAYER_SHAPES = (
    (INPUT_SIDE, INPUT_SIDE, 1),
    (INPUT_SIDE, INPUT_SIDE, CHANNELS),
    (INPUT_SIDE, INPUT_SIDE, CHANNELS),
    (POOLED_SIDE, POOLED_SIDE, CHANNELS),
)


class V1Like(Representation):
    """Pinto, Cox & DiCarlo's model of the primary visual cortex: 127,165 values.

    ``layer`` reads one map in place of them: 0 the normalised picture, 1 the clipped Gabor
    responses, 2 those normalised, and 3 those pooled.
    """

    _kind = "v1-like"
    _training_data = "none"
    size = (INPUT_SIDE, INPUT_SIDE)
    grey = False
    layers = tuple(map(str, range(len(_LAYER_SHAPES))))

    def __init__(self, crop: CropLike | None = None, layer: int | None = None) -> None:
        self.crop = crop
        self.layer = layer

    def feature_maps(self, images: Iterable[ImageLike]) -> dict[str, np.ndarray]:
        """Compute the output of every layer.

        Parameters
        ----------
        images
            Pictures, as :meth:`transform` takes them.

        Returns
        -------
        dict
            For each of ``layers``, a float32 array of shape (pictures, rows, columns, channels).

        Examples
        --------
        >>> import numpy as np, steadface
        >>> maps = steadface.load("v1-like").feature_maps([np.eye(150)])
        >>> maps["3"].shape
        (1, 30, 30, 96)
        """
        return read_feature_maps(self, images)

    def to_torch(self) -> Any:
        """Build the feature map as a differentiable PyTorch module.

        The histograms have no gradient, so the module gives the pooled map alone: the first 86,400
        values of the model's vector. If the model reads an inner layer, so does the module.

        Returns
        -------
        torch.nn.Module
            It maps grey pictures in 0..1, of shape (batch, 1, 150, 150), to vectors.

        Examples
        --------
        >>> import steadface, torch
        >>> steadface.load("v1-like").to_torch()(torch.rand(1, 1, 150, 150)).shape
        torch.Size([1, 86400])
        """
        import_extra("torch", "torch", "to_torch")
        from steadface.representations.cortex.v1.torch_module import V1Module

        return V1Module(-1 if self.layer is None else self.layer).eval()

    def _encode(self, image: ImageLike) -> np.ndarray:
        pixels = self._input(image)
        if self.layer is None:
            return tuned.features(pixels)
        return self._framed(tuned.layer(pixels, self.layer))

    def _transform(self, images: Sequence[ImageLike]) -> np.ndarray:
        length = np.prod(self._map_shape() or sum(SECTIONS.values()))
        device = devices.torch_device()
        if device is None:
            return super()._transform(images).reshape(len(images), length)
        from steadface.representations.cortex.v1 import torch_module

        vectors = np.empty((len(images), length), np.float32)
        pictures = parallel_map(lambda image: preprocess(self._input(image)), images)
        for row, result in enumerate(torch_module.encode(pictures, self.layer, device)):
            vectors[row] = result if self.layer is None else self._framed(result).ravel()
        return vectors

    def _map_shape(self) -> tuple[int, ...] | None:
        if self.layer is None:
            return None
        if self.layer not in range(len(_LAYER_SHAPES)):
            raise InputError(f"layer {self.layer}: v1-like has layers 0 to 3")
        return _LAYER_SHAPES[self.layer]

    def _with_layer(self, name: str) -> Representation:
        return clone(self).set_params(layer=int(name))

    def _input(self, image: ImageLike) -> np.ndarray:
        """Grey or RGB in 0..255, with a longer side of 150 and no padding."""
        if isinstance(image, np.ndarray) and (image.dtype.kind, image.shape, self._box(image)) == (
            "f",
            self.size,
            crops.WHOLE,
        ):
            return self._grey_input(image) * np.float32(255)  # Not rounded to 8 bits.
        pixels = self._read(image)
        box = self._box(pixels)
        return crops.cut_to_longer_side(pixels, box, INPUT_SIDE, Image.Resampling.BICUBIC)

    def _framed(self, maps: np.ndarray) -> np.ndarray:
        """Centred among zeros, so that pictures of any proportions give one length."""
        frame = np.zeros(_LAYER_SHAPES[self.layer or 0], np.float32)
        height, width = maps.shape[:2]
        top, left = len(frame) // 2 - height // 2, len(frame) // 2 - width // 2
        frame[top : top + height, left : left + width] = maps
        return frame
