"""``.onnx`` files, run by ONNX Runtime. The graph gives the size, layout and batch size."""

import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from steadface.base import runtime
from steadface.base.digests import digest, file_digest
from steadface.base.errors import InputError, import_extra
from steadface.base.progress import note
from steadface.representations.adapters.foreign import Batch, ForeignModel, Network, first_line
from steadface.samples.crops import CropLike

_USUAL_SIDE = 112  # Of face networks; taken where the graph leaves the size free.
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225])
_DTYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


class OnnxModel(ForeignModel):
    """A network with one input, a batch of pictures. Its first output, flattened, is the vector.

    ``value_range`` is what it expects black and white to be, or ``"imagenet"``. The default is
    (-1, 1), but (0, 255) for a uint8 input. ``bgr`` puts blue first.
    """

    _kind = "onnx"

    def __init__(
        self,
        path: str,
        value_range: str | Sequence[float] | None = None,
        bgr: bool = False,
        crop: CropLike | None = None,
    ) -> None:
        self.path = path
        self.value_range = value_range
        self.bgr = bgr
        self.crop = crop

    @property
    def _name(self) -> str:
        return str(self.path)

    def _load(self) -> Network:
        graph_checksum = file_digest(self.path)
        session = self._open()
        entry = self._picture_input(session)
        dtype = _DTYPES[entry.type]
        count, *sides = (side if isinstance(side, int) and side > 0 else 0 for side in entry.shape)
        channels_first = sides[0] in (1, 3)
        channels, height, width = sides if channels_first else (sides[2], *sides[:2])
        height, width = height or _USUAL_SIDE, width or _USUAL_SIDE
        black, white = self._black_and_white(dtype, channels)
        outputs = [session.get_outputs()[0].name]

        def run_once(batch: Batch) -> np.ndarray:
            padding = [batch[-1]] * max(count - len(batch), 0)
            pixels = np.stack(batch + padding).reshape(-1, height, width, channels)
            values = black + pixels * ((white - black) / 255)
            if self.bgr:
                values = values[..., ::-1]
            if channels_first:
                values = values.transpose(0, 3, 1, 2)
            try:
                rows = session.run(outputs, {entry.name: np.ascontiguousarray(values, dtype)})[0]
            except Exception as error:  # ONNX Runtime's errors share no other base class.
                raise InputError(f"{self.path}: failed to run ({first_line(error)})") from error
            return rows[: len(batch)] if padding else rows

        def run(batch: Batch) -> np.ndarray:
            if not count or len(batch) <= count:
                return run_once(batch)
            starts = range(0, len(batch), count)
            return np.concatenate([run_once(batch[start : start + count]) for start in starts])

        # Weights may lie in other files, so the checksum also covers what the network computes.
        trial = np.random.default_rng(0).integers(0, 256, (height, width, channels), np.uint8)
        return Network(
            run,
            checksum=digest(graph_checksum, np.asarray(run([trial]))),
            size=(width, height),
            grey=channels == 1,
            aligned=True,
            crop="arcface",
            batch_size=count or 8,
        )

    def _open(self) -> Any:
        # Official builds report to Microsoft by default. Windows' own tracing needs the call.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        onnxruntime = import_extra("onnxruntime", "onnx", str(self.path))
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Batches run side by side instead.
        options.log_severity_level = 4
        providers = ["CPUExecutionProvider"]
        if runtime.current().device == "cuda":
            if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
                providers.insert(0, "CUDAExecutionProvider")
            else:
                note(f"{self.path} runs on the CPU; for the GPU, install onnxruntime-gpu")
        try:
            # Its fallback would print to standard output, and swap providers under our threads.
            return onnxruntime.InferenceSession(
                str(self.path), options, providers=providers, enable_fallback=False
            )
        except Exception as error:
            raise InputError(
                f"{self.path}: not a usable ONNX model ({first_line(error)})"
            ) from error

    def _picture_input(self, session: Any) -> Any:
        entries = session.get_inputs()
        if len(entries) == 1 and entries[0].type in _DTYPES and len(entries[0].shape) == 4:
            _, first, _, last = entries[0].shape
            if first in (1, 3) or last in (1, 3):
                return entries[0]
        found = ", ".join(f"{entry.type} {entry.shape}" for entry in entries) or "none"
        raise InputError(
            f"{self.path}: expected one float or uint8 input of shape (batch, 1 or 3, height, "
            f"width) or (batch, height, width, 1 or 3); found {found}"
        )

    def _black_and_white(self, dtype: type, channels: int) -> tuple[np.ndarray, np.ndarray]:
        """The input values of black and of white, for each channel in RGB order."""
        asked = self.value_range
        ends: Any
        if dtype is np.uint8 or asked is None:
            ends = (0, 255) if dtype is np.uint8 else (-1, 1)
        elif isinstance(asked, str) and asked.strip().lower() == "imagenet":
            ends = [((end - _IMAGENET_MEAN) / _IMAGENET_DEVIATION)[:channels] for end in (0, 1)]
        else:
            ends = _parse_range(asked)
        return np.full(channels, ends[0], np.float32), np.full(channels, ends[1], np.float32)


def _parse_range(asked: str | Sequence[float]) -> tuple[float, float]:
    ends = re.split(r"\.\.|[,;:\s]+", asked.strip("()[] ")) if isinstance(asked, str) else asked
    try:
        low, high = map(float, ends)
    except (TypeError, ValueError):
        low = high = np.nan
    if not -np.inf < low < high < np.inf:
        raise InputError(f"value range {asked!r}: expected LOW,HIGH, such as 0,255, or imagenet")
    return low, high
