"""An HT model as a representation."""

from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from sklearn.base import clone

from steadface.cortex.ht.cascade import Cascade
from steadface.cortex.ht.plain import PlainBackend
from steadface.cortex.ht.spec import Spec, map_shapes, parse_spec
from steadface.crops import CropLike
from steadface.errors import InputError
from steadface.images import ImageLike
from steadface.representation import Description, Representation


class HT(Representation):
    _kind = "ht"

    def __init__(
        self, spec: Spec | dict[str, Any], crop: CropLike | None = None, layer: int | None = None
    ) -> None:
        self.spec = spec
        self.crop = crop
        self.layer = layer

    @property
    def size(self) -> tuple[int, int]:  # type: ignore[override]
        return self._spec.input_size, self._spec.input_size

    @cached_property
    def _spec(self) -> Spec:
        spec = parse_spec(self.spec)
        return Spec(
            input_size=spec.input_size, input_norm=spec.input_norm, layers=spec.layers[: self.layer]
        )

    def _encode(self, image: ImageLike) -> np.ndarray:
        return Cascade(self._spec, PlainBackend())(self._grey_input(image)[..., None])

    def _map_shape(self) -> tuple[int, ...]:
        return map_shapes(self._spec)[-1]

    def _at_layer(self, layer: int) -> Representation:
        depth = len(parse_spec(self.spec).layers)
        if not 0 <= layer <= depth:
            raise InputError(f"layer {layer}: this model has layers 0 to {depth}")
        return clone(self).set_params(layer=layer)

    def _describe(self) -> Description:
        return super()._describe() | {"spec": msgspec.to_builtins(parse_spec(self.spec))}
