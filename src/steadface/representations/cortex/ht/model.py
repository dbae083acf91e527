"""An HT model as a representation."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from steadface.base import devices, runtime
from steadface.base.cluster import Portable
from steadface.base.digests import digest
from steadface.base.errors import InputError, import_extra
from steadface.base.formats import write_json
from steadface.base.runtime import parallel_map
from steadface.base.storage import PathLike
from steadface.representations.base import Description, Representation
from steadface.representations.card import is_card
from steadface.representations.cortex.ht.filters import filter_banks, replace_filters
from steadface.representations.cortex.ht.spec import (
    Spec,
    output_shape,
    parse_spec,
    plain_fields,
    read_spec,
)
from steadface.representations.cortex.ht.tuned.network import TunedNetwork
from steadface.representations.cortex.ht.tuned.plan import BATCH
from steadface.representations.cortex.maps import read_feature_maps
from steadface.samples.crops import CropLike
from steadface.samples.images import ImageLike

_GPU_BATCH = 128  # A GPU may round by the batch's size, so that must not follow the number of jobs.


class HT(Portable, Representation):
    """Layers of filters, each clipped, pooled and normalised (Pinto & Cox).

    Parameters
    ----------
    spec
        The model's parameters, laid out as in its JSON file.
    crop
        The box to cut from each picture; the whole of it by default.
    layer
        The layer whose output is the vector; the last by default. 0 is the normalised image.
    """

    _kind = "ht"

    def __init__(
        self, spec: Spec | Mapping[str, Any], crop: CropLike | None = None, layer: int | None = None
    ) -> None:
        self.spec = spec
        self.crop = crop
        self.layer = layer

    @property
    def spec(self) -> Any:
        """The model's parameters as a dict. It is a copy, to change and to load as a new model.

        Examples
        --------
        >>> import steadface
        >>> spec = steadface.load("ht-l3").spec
        >>> spec["layers"][0]["pool"]["p"] = 3
        >>> steadface.load(spec).spec["layers"][0]["pool"]
        {'size': 7, 'p': 3, 'stride': 2}
        """
        return copy.deepcopy(self._fields)

    @spec.setter
    def spec(self, spec: Spec | Mapping[str, Any]) -> None:
        fields = plain_fields(spec)
        self._spec, self._fields = parse_spec(fields), fields
        self.__dict__ = self.__getstate__()  # What was cached belongs to the old spec.

    @property
    def filters(self) -> dict[int, np.ndarray]:
        """A copy of each layer's filters, from layer 1 on, as (filters, size, size, channels).

        Examples
        --------
        >>> import steadface
        >>> steadface.load("ht-l3").filters[2].shape
        (128, 5, 5, 64)
        """
        return dict(enumerate(filter_banks(self._spec), start=1))

    def with_filters(self, filters: Mapping[int, ArrayLike]) -> "HT":
        """Make a new model, with other filters in some of its layers.

        Parameters
        ----------
        filters
            For each layer to change, an array of shape (filters, size, size, channels). The number
            and size may differ from the model's, and a last axis of 1 may be left out. They are
            used as given: neither centred, scaled nor flipped.

        Returns
        -------
        HT
            The new model, which has no thresholds. Its other layers keep their seeds.

        Examples
        --------
        >>> import steadface
        >>> edges = [[[1, -1], [1, -1]], [[1, 1], [-1, -1]]]
        >>> model = steadface.load("ht-l3").with_filters({1: edges})
        >>> model.filters[1].shape, model.filters[2].shape
        ((2, 2, 2, 1), (128, 5, 5, 2))
        """
        return HT(replace_filters(self._spec, filters), self.crop, self.layer)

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
        >>> maps = steadface.load("ht-l3").feature_maps([np.eye(200)])
        >>> maps["0"].shape, maps["3"].shape
        ((1, 192, 192, 1), (1, 10, 10, 256))
        """
        return read_feature_maps(self, images)

    def to_torch(self) -> Any:
        """Build the model as a differentiable PyTorch module.

        Returns
        -------
        torch.nn.Module
            A ``torch.nn.Module`` from grey pictures in 0..1, of shape (batch, 1, size, size), to
            the model's vectors. It does not crop. Its parameters are the filters, and start frozen.

        Examples
        --------
        >>> import steadface, torch
        >>> pictures = torch.rand(2, 1, 100, 100, requires_grad=True)
        >>> steadface.load("ht-l2").to_torch()(pictures).sum().backward()
        >>> pictures.grad.shape
        torch.Size([2, 1, 100, 100])
        """
        import_extra("torch", "torch", "to_torch")
        from steadface.representations.cortex.ht.torch_module import HTModule

        return HTModule(self._active).eval()

    def save(self, path: PathLike) -> None:
        """Write the spec, with any filters of your own. Every command takes the file as a MODEL.

        Parameters
        ----------
        path
            A file name that ends in ``.json``. A spec there is replaced, but no other file.

        Examples
        --------
        >>> import steadface, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     steadface.load("ht-l2").save(f"{folder}/mine.json")
        ...     steadface.load(f"{folder}/mine.json").size
        (100, 100)
        """
        if Path(path).suffix.lower() != ".json" or is_card(str(path)):
            raise InputError(f"{path}: a spec's name must end in .json, and not in .card.json")
        if self.crop is not None or self._active.layers != self._spec.layers:
            raise InputError(
                f"{path}: a spec holds no crop or inner layer; "
                "save steadface.load(model.spec), and name them when you load the file"
            )
        if Path(path).exists() and Path(path).stat().st_size:
            try:
                read_spec(path)
            except InputError:
                raise InputError(f"{path}: already exists, and is no HT spec") from None
        write_json(path, self._spec)

    @property
    def size(self) -> tuple[int, int]:  # type: ignore[override]
        return self._spec.input_size, self._spec.input_size

    @property
    def _training_data(self) -> str:  # type: ignore[override]
        """Nobody can tell what a user's own filters were learned from."""
        is_random = all(layer.filter.weights is None for layer in self._active.layers)
        return "none" if is_random else "labelled"

    def set_params(self, **params: Any) -> Self:
        self.__dict__ = self.__getstate__()
        return super().set_params(**params)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state

    def __repr__(self) -> str:
        """Results name a model by this, so it is short and tells models apart."""
        return f"HT-L{len(self._active.layers)} {self._fingerprint()[:8]}"

    def __sklearn_clone__(self) -> Self:
        """The usual clone insists on getting back the very dict that it passed as ``spec``."""
        return type(self)(self._fields, self.crop, self.layer)

    @cached_property
    def _active(self) -> Spec:
        """The layers that run, without the labels."""
        spec = self._spec
        if self.layer is not None and not 0 <= self.layer <= len(spec.layers):
            raise InputError(f"layer {self.layer}: this model has layers 0 to {len(spec.layers)}")
        layers = spec.layers[: self.layer]
        return Spec(input_size=spec.input_size, input_norm=spec.input_norm, layers=layers)

    @cached_property
    def _network(self) -> TunedNetwork:
        return TunedNetwork(self._active)

    @cached_property
    def _gpu_network(self) -> Any:
        from steadface.representations.cortex.ht.gpu import GpuNetwork

        return GpuNetwork(self._active, devices.torch_device())

    def _transform(self, images: Sequence[ImageLike]) -> np.ndarray:
        gpu = None if devices.torch_device() is None else self._gpu_network
        step = _GPU_BATCH if gpu else min(max(len(images) // runtime.current().jobs, 1), BATCH)
        vectors = np.empty((len(images), prod(self._shape)), np.float32)

        def run(start: int) -> None:
            rows = vectors[start : start + step]
            batch = [images[start + at] for at in range(len(rows))]
            if gpu:
                rows[...] = gpu(np.stack([*parallel_map(self._grey_input, batch)]))
            else:
                self._network([*map(self._grey_input, batch)], rows.reshape(-1, *self._shape))

        starts = range(0, len(images), step)
        list((map if len(starts) == 1 else parallel_map)(run, starts))
        return vectors

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        return output_shape(self._active)

    def _map_shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def layers(self) -> list[str]:  # type: ignore[override]
        return list(map(str, range(len(self._spec.layers) + 1)))

    def _with_layer(self, name: str) -> Representation:
        return type(self)(self._fields, self.crop, int(name))

    def _describe(self) -> Description:
        return super()._describe() | {"spec": msgspec.to_builtins(self._spec)}

    def _fingerprint(self) -> str:
        return digest("ht", self._active, self.crop)
