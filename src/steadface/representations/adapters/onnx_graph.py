"""An ONNX graph as it was exported: its layout, its batch size and which output is the vector."""

import copy
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from steadface.base.digests import digest, file_digest
from steadface.base.errors import InputError
from steadface.representations.adapters import onnx_layers
from steadface.representations.adapters.foreign import first_line
from steadface.representations.adapters.onnx_session import open_session
from steadface.representations.layers import check_layer

_USUAL_SIDE = 112  # Of face networks; taken where the graph leaves the size free.
_DTYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_QUANTISED = (np.uint8, np.int8, np.uint16, np.int16)
_LONGEST_EMBEDDING = 4096
_CLASS_SCORES = re.compile("logit|prob|score|class|softmax", re.IGNORECASE)
# The protobuf entry by which a tensor names the file that holds it, up to the name's length.
_EXTERNAL_FILE = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?[\x01-\x7f])")


class Graph:
    """One file, open. Any number of conventions may feed it, from any thread."""

    def __init__(self, path: str, size: tuple[int, int] | None = None) -> None:
        self.path = path
        own_checksum, content = file_digest(path), Path(path).read_bytes()
        # A link to a graph may stand alone, while the weights lie beside the graph itself.
        beside_link = _weight_files(Path(path).parent, content)
        self._weights = beside_link or _weight_files(Path(path).resolve().parent, content)
        self._session = open_session(path if beside_link else str(Path(path).resolve()), path)
        self.checksum = digest(own_checksum, list(map(file_digest, self._weights.values())))

        entry = self._picture_input()
        self._input, self.dtype = entry.name, _DTYPES[entry.type]
        self.batch, *sides = (
            side if isinstance(side, int) and side > 0 else 0 for side in entry.shape
        )
        self.outputs = self._find_layout(sides, size)
        # Dynamic quantisation scales a batch by its extremes, so neighbours would change a vector.
        if not self.batch and (b"DynamicQuantize" in content or not self._takes_batches()):
            self.batch = 1

    def run(self, values: np.ndarray, output: str) -> np.ndarray:
        """A row for each picture of ``values``, which is (pictures, height, width, channels)."""
        step, blocks = self.batch or len(values), []
        for start in range(0, len(values), step):
            part = values[start : start + step]
            padded = part if len(part) == step else part.take(range(step), 0, mode="clip")
            (rows,) = self._run(padded, [output])
            blocks.append(np.reshape(rows, (1, -1)) if step == 1 else rows[: len(part)])
        return np.concatenate(blocks)

    @cached_property
    def layers(self) -> dict[str, tuple[int, ...]]:
        """One picture's shape in each tensor of floats that is computed from it."""
        opened = self._ending_at(onnx_layers.computed_tensors(self.path, self._input))
        pictures = self.batch or 1
        return {
            name: one.shape[1:] if one.shape[0] == pictures else one.shape
            for name, one in opened._trial(pictures).items()
            if one.dtype.kind == "f" and one.size > pictures and pictures in (1, one.shape[0])
        }

    def at_layer(self, name: str) -> Self:
        """The graph whose only output is that layer."""
        check_layer(name, list(self.layers))
        inner = self._ending_at([name])
        inner.outputs = {name: np.empty(self.layers[name])}
        if not inner.batch and inner._trial(2)[name].shape != (2, *self.layers[name]):
            inner.batch = 1  # Such as attention, which folds its heads into the batch.
        return inner

    def is_quantised(self, output: str) -> bool:
        return output in self.outputs and self.outputs[output].dtype in _QUANTISED

    def dequantised(self, output: str) -> Self:
        """The graph whose only output is the real values for which the integers stand."""
        content = onnx_layers.dequantised(self.path, output, self._weights)
        if content is None and self.outputs[output].dtype.kind == "i":
            signed = copy.copy(self)  # With no zero point of their own, they count from 0.
            signed.outputs = {output: self.outputs[output]}
            return signed
        if content is None:
            raise InputError(
                f"{self.path}: its output {output!r} is {self.outputs[output].dtype}, and the "
                "graph does not say which value stands for zero; export it with an output of floats"
            )
        real = self._with_session(content)
        real.outputs = {real._session.get_outputs()[0].name: self.outputs[output]}
        return real

    def serialised(self, tensor: str) -> bytes:
        """The graph with its weights inside, whose only output is the real values of ``tensor``."""
        real = self.is_quantised(tensor) and onnx_layers.dequantised(
            self.path, tensor, self._weights
        )
        return real or onnx_layers.ending_at(self.path, [tensor], self._weights)

    @property
    def metadata(self) -> dict[str, str]:
        return self._session.get_modelmeta().custom_metadata_map

    def _ending_at(self, tensors: list[str]) -> Self:
        return self._with_session(onnx_layers.ending_at(self.path, tensors, self._weights))

    def _with_session(self, content: bytes) -> Self:
        opened = copy.copy(self)
        opened._session = open_session(content, self.path)
        return opened

    def embeddings(self) -> list[str]:
        """The outputs that could be the embedding, once names and shapes have ruled others out."""

        def doubts(name: str) -> tuple[bool, ...]:
            return (
                self.outputs[name].size < 2,
                "emb" not in name.lower(),
                bool(_CLASS_SCORES.search(name)),
                self.outputs[name].size > _LONGEST_EMBEDDING,
                self.outputs[name].squeeze().ndim > 1,
            )

        least = min(map(doubts, self.outputs))
        return [name for name in self.outputs if doubts(name) == least]

    def _run(self, values: np.ndarray, outputs: list[str] | None = None) -> list[Any]:
        laid_out = values.transpose(0, 3, 1, 2) if self.channels_first else values
        try:
            return self._session.run(
                outputs, {self._input: np.ascontiguousarray(laid_out, self.dtype)}
            )
        except Exception as error:  # ONNX Runtime's errors share no other base class.
            raise InputError(f"{self.path}: failed to run ({first_line(error)})") from error

    def _trial(self, pictures: int) -> dict[str, np.ndarray]:
        values = np.ones((pictures, self.size[1], self.size[0], self.channels))
        names = [entry.name for entry in self._session.get_outputs()]
        found = zip(names, self._run(values), strict=True)
        return {name: one for name, one in found if isinstance(one, np.ndarray)}

    def _takes_batches(self) -> bool:
        """An export may leave the batch free, yet hold its example's 1 in a Reshape."""
        with suppress(InputError):
            return self._trial(2)[self.embeddings()[0]].shape[:1] == (2,)
        return False

    def _find_layout(self, sides: list[int], size: tuple[int, int] | None) -> dict[str, np.ndarray]:
        """Try each layout that the shape allows. Returns one picture's outputs."""
        layouts = [
            (first, channels)
            for free in (False, True)
            for channels in (3, 1)
            for first in (True, False)
            if sides[0 if first else 2] == (0 if free else channels)
        ]
        errors = []
        for self.channels_first, self.channels in layouts:
            height, width = sides[1:] if self.channels_first else sides[:2]
            asked = size or (_USUAL_SIDE, _USUAL_SIDE)
            self.size = width or asked[0], height or asked[1]
            if size and self.size != size:
                raise InputError(f"{self.path}: takes pictures of {self.size}, not {size}")
            try:
                outputs = self._trial(self.batch or 1)
            except InputError as error:
                errors.append(error)
                continue
            if outputs:
                return {
                    name: one[0] if self.batch > 1 and one.ndim else one
                    for name, one in outputs.items()
                }
        raise errors[0] if errors else InputError(f"{self.path}: no output is a tensor")

    def _picture_input(self) -> Any:
        entries = self._session.get_inputs()
        if len(entries) == 1 and entries[0].type in _DTYPES and len(entries[0].shape) == 4:
            _, first, _, last = entries[0].shape
            if any(
                side in (1, 3) or not isinstance(side, int) or side < 1 for side in (first, last)
            ):
                return entries[0]
        found = ", ".join(f"{entry.type} {entry.shape}" for entry in entries) or "none"
        raise InputError(
            f"{self.path}: expected one float or uint8 input of shape (batch, 1 or 3, height, "
            f"width) or (batch, height, width, 1 or 3); found {found}"
        )


def _weight_files(folder: Path, content: bytes) -> dict[str, Path]:
    """The files in ``folder`` that the serialised graph names as holding its weights."""
    names = set()
    for found in _EXTERNAL_FILE.finditer(content):
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(found[1]))
        names.add(content[found.end() : found.end() + length].decode(errors="replace"))
    return {name: folder / name for name in sorted(names) if os.path.isfile(folder / name)}  # noqa: PTH113 (It never raises.)
