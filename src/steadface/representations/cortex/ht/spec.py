"""The parameters of an HT model, and the JSON file that holds them."""

import json
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from steadface.base.errors import InputError
from steadface.base.formats import check_version, write_json
from steadface.base.storage import PathLike

VERSION = 1
MAX_FILE_BYTES = 1 << 20
MAX_MAP_VALUES = 1 << 26
MAX_WEIGHTS = 1 << 24

Shape = tuple[int, int, int]  # Rows, columns, channels.
_Side = Annotated[int, Meta(ge=1, le=15)]
_Gain = Annotated[float, Meta(ge=1e-3, le=1e3)]


class _Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Filter(_Part, frozen=True):
    n_filters: Annotated[int, Meta(ge=2, le=1024)]
    size: Annotated[int, Meta(ge=2, le=15)]  # A lone weight would be centred to zero.
    seed: Annotated[int, Meta(ge=0, lt=1 << 32)]


class Activate(_Part, frozen=True):
    min: Annotated[float, Meta(le=0)] | None
    max: Annotated[float, Meta(gt=0)] | None


class Pool(_Part, frozen=True):
    size: _Side
    p: Literal[1, 2, 10]
    stride: Annotated[int, Meta(ge=1, le=4)] = 2


class Norm(_Part, frozen=True):
    size: _Side
    delta: Literal[0, 1]
    rho: _Gain
    tau: _Gain

    def __post_init__(self) -> None:
        if self.size % 2 == 0:
            raise ValueError(f"a normalising window needs a centre, so not size {self.size}")


class Layer(_Part, frozen=True):
    filter: Filter
    activate: Activate
    pool: Pool
    norm: Norm


class Spec(msgspec.Struct, frozen=True, kw_only=True):
    """An HT model. ``name``, ``about`` and ``provenance`` are labels that change no vector."""

    version: int = VERSION
    name: str = ""
    about: str = ""
    input_size: Annotated[int, Meta(ge=8, le=1024)]
    input_norm: Norm
    layers: Annotated[tuple[Layer, ...], Meta(min_length=1, max_length=8)]
    provenance: dict[str, Any] = {}


def parse_spec(content: Any) -> Spec:
    """Validate a spec, or plain data laid out like one."""
    content = msgspec.to_builtins(content)
    check_version("spec", content, VERSION)
    try:
        spec = msgspec.convert(content, Spec, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"not a valid HT spec: {error}") from None
    output_shape(spec)
    return spec


def read_spec(path: PathLike) -> Spec:
    fields = read_fields(path)
    try:
        return parse_spec(fields)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_fields(path: PathLike) -> Any:
    """The JSON of a spec, or of a search space, as plain data."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if not content.strip():
            raise InputError("the file is empty")
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"over the limit of {MAX_FILE_BYTES:,} bytes for a spec")
        return json.loads(content, object_hook=_tidy, parse_constant=_unbounded)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON ({error})") from None


def write_spec(path: PathLike, spec: Spec) -> None:
    write_json(path, spec)


def map_shapes(spec: Spec) -> list[Shape]:
    """The shape of each layer's output, from layer 0 on."""
    side, channels = spec.input_size - spec.input_norm.size + 1, 1
    shapes = [(side, side, channels)]
    for number, layer in enumerate(spec.layers, start=1):
        bank, pool = layer.filter, layer.pool
        if side * side * bank.n_filters > MAX_MAP_VALUES:
            raise InputError(f"layer {number}'s map is over the limit of {MAX_MAP_VALUES:,} values")
        if bank.size**2 * channels * bank.n_filters > MAX_WEIGHTS:
            raise InputError(f"layer {number} is over the limit of {MAX_WEIGHTS:,} weights")
        side = (side - bank.size + 1 - pool.size) // pool.stride + 1 - layer.norm.size + 1
        channels = bank.n_filters
        if side < 1:
            raise InputError(
                f"the map shrinks to nothing in layer {number}: input_size is {spec.input_size}, "
                f"and these layers need at least {receptive_field(spec)}"
            )
        shapes.append((side, side, channels))
    return shapes


def output_shape(spec: Spec) -> Shape:
    return map_shapes(spec)[-1]


def receptive_field(spec: Spec) -> int:
    """The side, in pixels, of the window on which one output depends."""
    side = 1
    for layer in reversed(spec.layers):
        side = (side + layer.norm.size - 2) * layer.pool.stride + layer.pool.size
        side += layer.filter.size - 1
    return side + spec.input_norm.size - 1


def trimmed(spec: Spec) -> Spec:
    """The same layers, without the last rows and columns of input that strides leave unused."""
    stride = prod(layer.pool.stride for layer in spec.layers)
    side = receptive_field(spec) + (output_shape(spec)[0] - 1) * stride
    return msgspec.structs.replace(spec, input_size=side)


def _tidy(fields: dict[str, Any]) -> dict[str, Any]:
    """Keys in any letter case, and 2.0 for 2."""
    return {
        key.strip().lower(): int(value) if isinstance(value, float) and value % 1 == 0 else value
        for key, value in fields.items()
    }


def _unbounded(constant: str) -> None:
    """Python writes an infinite bound as ``Infinity``, which means the same as null."""
    if constant == "NaN":
        raise InputError("a spec cannot hold NaN")
