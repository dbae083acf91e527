"""``.onnx`` files, fed as their cards say."""

import copy
from pathlib import Path
from typing import Any, Self

import numpy as np

from steadface.base import runtime
from steadface.base.digests import digest, file_digest
from steadface.base.errors import InputError
from steadface.representations.adapters.foreign import Batch, ForeignModel, Network
from steadface.representations.adapters.onnx_graph import Graph
from steadface.representations.base import OWN_CROP, Representation
from steadface.representations.card import (
    SUFFIX,
    Card,
    ValueRange,
    black_and_white,
    parse_range,
    read_card,
)
from steadface.samples.crops import CropLike, parse_crop

# Stored cards and baselines know a network by a digest of these keys, whatever a card holds today.
_FINGERPRINTED = {"version": 1, "model": ""} | dict.fromkeys(
    ("layer", "about", "fingerprint", "threshold", "fmr", "calibration")
)


class OnnxModel(ForeignModel):
    """A network with one input, a batch of pictures. One output, flattened, is the vector.

    The parameters are those of a card, whose crop is ``own_crop`` here and whose size is
    ``input_size``. The defaults are -1 to 1, RGB, the ``arcface`` crop and the first output.
    :func:`steadface.load` finds better ones.
    """

    _kind = "onnx"
    _card_sets_input = True
    _needs_torch_for_gpu = False
    _opened: tuple[Any, Any] = (None, None)  # Its file, size and device, and the graph.

    def __init__(
        self,
        path: str,
        value_range: ValueRange | None = None,
        bgr: bool = False,
        crop: CropLike | None = None,
        own_crop: CropLike | None = None,
        input_size: tuple[int, int] | None = None,
        output: str | None = None,
        layer: str | None = None,
    ) -> None:
        self.path = path
        self.value_range = value_range
        self.bgr = bgr
        self.crop = crop
        self.own_crop = own_crop
        self.input_size = input_size
        self.output = output
        self.layer = layer

    @property
    def _name(self) -> str:
        return str(self.path)

    @property
    def _graph(self) -> Graph:
        size = None if self.input_size is None else (self.input_size[0], self.input_size[1])
        settings = self.path, size, runtime.current().device
        if self._opened[0] != settings:
            self._opened = settings, Graph(str(self.path), size)
        return self._opened[1]

    @property
    def layers(self) -> list[str]:  # type: ignore[override]
        return list(self._graph.layers)  # Whichever output is the vector.

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_opened": OnnxModel._opened}

    def _with_preprocessing(self, card: Card) -> Self:
        """Copy the model, sharing its open graph, with whatever ``card`` states of the input."""
        size = (card.size, card.size) if isinstance(card.size, int) else card.size
        stated = {"value_range": card.value_range, "bgr": card.bgr, "own_crop": card.crop}
        stated |= {"input_size": size, "output": card.output}
        model = copy.copy(self)
        model._opened = self._opened
        return model.set_params(**{name: one for name, one in stated.items() if one is not None})

    def _with_input(self, flags: Card, card: Card | None) -> tuple[Representation, Card]:
        from steadface.representations import preprocessing

        network = (
            preprocessing.resolve(self, flags, card)
            if card
            else preprocessing.override(self, flags)
        )
        cropped = network._with_crop(parse_crop(flags.crop)) if flags.crop else network
        return cropped, Card(crop=flags.crop).over(network.card)

    def _card_beside(self) -> Card:
        beside = Path(self.path).with_suffix(SUFFIX)
        return read_card(beside) if beside.is_file() else Card()

    def _fingerprint_under(self, card: Card) -> str:
        layer = None if card.layer is None else str(card.layer).strip()
        return self._with_preprocessing(card).set_params(crop=None, layer=layer)._fingerprint()

    def _fingerprint_in_book(self) -> str:
        return file_digest(self.path)

    def _with_layer(self, name: str) -> Self:
        return self._with_preprocessing(Card()).set_params(layer=name)

    def _preprocessing(self) -> Card:
        """Spell out, in one canonical form, all that decides its vectors but the weights."""
        graph = self._graph
        named = None if self.crop == OWN_CROP else self.crop
        as_bytes = graph.dtype is np.uint8
        return Card(
            value_range=parse_range((0, 255) if as_bytes else self.value_range or (-1, 1)),
            bgr=bool(self.bgr) and graph.channels == 3,
            crop=parse_crop(named or self.own_crop or "arcface"),
            size=graph.size,
            output=self.output or next(iter(graph.outputs)),
            layer=self.layer,
        )

    def _fingerprint(self) -> str:
        card = self._preprocessing()
        fed = _FINGERPRINTED | card.summary()
        # Only a crop that was named applies to pictures that are no canvases.
        fingerprint = digest(self._graph.checksum, fed, self.crop and self.crop == OWN_CROP)
        return digest(fingerprint, "dequantised") if self._dequantises(card) else fingerprint

    def _dequantises(self, card: Card) -> bool:
        return self.layer is None and self._graph.is_quantised(str(card.output))

    def _serialised(self) -> tuple[bytes, int]:
        """The graph up to its vector, and the size of the batch that it needs, or 0 for any."""
        if self.layer is None:
            return self._graph.serialised(str(self._preprocessing().output)), self._graph.batch
        return self._graph.serialised(self.layer), self._graph.at_layer(self.layer).batch

    def _load(self) -> Network:
        graph, card = self._graph, self._preprocessing()
        assert card.value_range and card.crop and card.output
        output, whole = card.output, graph
        if self.layer is not None:
            output, graph = self.layer, whole.at_layer(self.layer)
        if output not in graph.outputs:
            raise InputError(
                f"{self.path}: has no output {output!r}, only {', '.join(graph.outputs)}"
            )
        if graph.outputs[output].size < 2:
            raise InputError(
                f"{self.path}: its output {output!r} is a single value, which cannot tell people "
                "apart; export the network up to its embedding"
            )
        if self._dequantises(card):
            graph = whole.dequantised(output)
            (output,) = graph.outputs
        black, white = black_and_white(card.value_range)[:, : graph.channels]
        # As whole rows, since NumPy is slow to broadcast three values.
        black, step = (np.tile(one, (graph.size[0], 1)) for one in (black, (white - black) / 255))

        def run(batch: Batch) -> np.ndarray:
            pixels = np.stack(batch).reshape(len(batch), *graph.size[::-1], graph.channels)
            values = black + pixels * step
            return graph.run(values[..., ::-1] if card.bgr else values, output)

        grey, batch_size = graph.channels == 1, max(graph.batch, 8)
        return Network(
            run,
            graph.checksum,
            graph.size,
            grey,
            True,
            card.crop,
            batch_size,
            layers=lambda: whole.layers,
        )
