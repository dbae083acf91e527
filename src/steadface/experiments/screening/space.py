"""The search space: the values that each parameter of an HT model may take.

A space file is laid out like a spec, with a list wherever there is a choice. What it leaves out
keeps Pinto & Cox's values.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from steadface.base.digests import digest
from steadface.base.errors import InputError, check_choice
from steadface.base.formats import check_version
from steadface.base.storage import PathLike
from steadface.representations.cortex.ht.spec import Spec, output_shape, plain_fields, read_fields

VERSION = 2  # It adds `walk`. A space without that is written as version 1.
MAX_LAYERS = 8
MAX_CHOICES = 100
MAX_DRAWS = 1000

Value = int | float | None
Choices = dict[str, tuple[Value, ...]]  # By names such as "layer1.pool.size".

_SIDES = (3, 5, 7, 9)
_GAINS = (0.1, 1, 10)
_NORM: Choices = {"size": _SIDES, "delta": (0, 1), "rho": _GAINS, "tau": _GAINS}
# What differs in a layer that is inserted into the paper's three: it shrinks the map very little.
_INSERTED: Choices = {
    "filter.n_filters": (16, 32, 64, 128),
    "filter.size": (3,),
    "pool.size": (1, 3),
    "pool.stride": (1,),
    "norm.size": (1, 3),
}
# What differs in the wide space, by the end of a parameter's name. Each list is in order.
_WIDE: Choices = {
    "filter.size": (2, 3, 4, 5, 7, 9),
    "pool.size": (2, 3, 4, 5, 7, 9),
    "norm.size": (1, 3, 5, 7, 9),
    "norm.rho": (0.03, 0.1, 0.3, 1, 3, 10, 30),
    "norm.tau": (0.1, 0.3, 1, 3, 10),
}
_WIDE_FILTERS = (16, 32, 48, 64, 96, 128)
_WIDE_LAST_FILTERS = (256, 512, 1024)
_NOT_PARAMETERS = ("version", "name", "about", "provenance", "walk")


@dataclass(frozen=True)
class Space:
    """Each parameter is drawn on its own. A filter seed with no choices is any number."""

    layers: int
    choices: Choices
    walk: bool = False  # Whether refining walks in it, with a narrow last layer until the end.

    @property
    def width(self) -> str:
        """The name of the last layer's number of filters."""
        return f"layer{self.layers}.filter.n_filters"

    @property
    def widths(self) -> list[int]:
        """The numbers of filters that the last layer may have, the fewest first."""
        return sorted(int(filters or 0) for filters in self.choices[self.width])

    @property
    def input_size(self) -> int:
        return int(self.choices["input_size"][0] or 0)

    @property
    def open_choices(self) -> Choices:
        """The parameters that the search varies."""
        return {
            name: values
            for name, values in self.choices.items()
            if len(values) > 1 and not (self.walk and name == self.width)
        }

    def draw(self, seed: int, number: int) -> Spec:
        """Candidate ``number``, drawn uniformly. It depends on nothing but the two arguments."""
        for attempt in range(MAX_DRAWS):
            chosen = {
                name: values[random_number(seed, number, attempt, name) % len(values)]
                for name, values in self.open_choices.items()
            }
            try:
                return self.build(chosen, seed, number)
            except InputError as error:
                cause = error
        raise InputError(f"none of {MAX_DRAWS:,} draws from the space is a model: {cause}")

    def build(self, chosen: Mapping[str, Value], seed: int, number: int) -> Spec:
        """The spec with these values for its open choices. InputError if its map vanishes."""
        values = {
            name: chosen.get(name, values[0]) if values else random_number(seed, number, name)
            for name, values in self.choices.items()
        }
        if self.walk:
            values[self.width] = self.widths[0]
        return self.spec(values)

    def spec(self, values: dict[str, Value]) -> Spec:
        """From a value for each parameter. InputError if its map vanishes."""
        spec = msgspec.convert(_nest(values, self.layers), Spec)
        output_shape(spec)
        return spec

    def layout(self) -> dict[str, Any]:
        """The content of a space file that gives this space."""
        listed = {name: values for name, values in self.choices.items() if values}
        header = {"version": VERSION, "walk": True} if self.walk else {"version": 1}
        return header | _nest(listed, self.layers)


def paper_space(layers: int) -> Space:
    """The space of Pinto & Cox's HT-L2 or HT-L3 models, or one of another depth in its image."""
    check_choice("layers", layers, range(1, MAX_LAYERS + 1))
    choices: Choices = {"input_size": ({1: 50, 2: 100}.get(layers, 200),)}
    choices |= _prefixed("input_norm", _NORM)
    for layer in range(1, layers + 1):
        stages: Choices = {
            "filter.n_filters": (16, 32, 64, 128, 256)[: layer + 2],
            "filter.size": _SIDES,
            "filter.seed": (),
            "activate.min": (None, 0),
            "activate.max": (1, None),
            "pool.size": _SIDES,
            "pool.p": (1, 2, 10),
            "pool.stride": (2,),
        }
        stages |= _prefixed("norm", _NORM) | (_INSERTED if 2 < layer < layers else {})
        choices |= _prefixed(f"layer{layer}", stages)
    return Space(layers, choices)


def wide_space(layers: int) -> Space:
    """The paper's space with finer steps, further ends, and a far wider last layer."""
    paper = paper_space(layers)
    choices = dict(paper.choices)
    for name, values in paper.choices.items():
        if name.endswith("n_filters"):
            most = max(filters or 0 for filters in values)
            choices[name] = tuple(filters for filters in _WIDE_FILTERS if filters <= most)
        for ending, wider in _WIDE.items():
            if name.endswith(ending) and values in (_SIDES, _GAINS):
                choices[name] = wider
    return Space(layers, choices | {paper.width: _WIDE_LAST_FILTERS}, walk=True)


def read_space(source: PathLike | Mapping[str, Any], layers: int) -> Space:
    """The space named ``wide``, or the paper's with the changes that a file or a dict asks for."""
    if str(source).lower() == "wide":
        if Path(str(source)).is_file():
            raise InputError(
                f"{source}: is both a file here and the name of our wide space; "
                "rename the file, say to space.json"
            )
        return wide_space(layers)
    if isinstance(source, Mapping):
        path, content = "space", plain_fields(source)
    else:
        path, content = str(source), read_fields(source)
    paper = paper_space(layers)
    try:
        changes = {
            name: _checked(paper, name, values) for name, values in _entries(content, layers)
        }
        if not isinstance(walk := content.get("walk", False), bool):
            raise InputError(f'"walk" must be true or false, not {walk!r:.40}')
        space = Space(layers, paper.choices | changes, walk)
        if len(space.choices["input_size"]) > 1:
            raise InputError("input_size takes one value, since all candidates see the same pixels")
        space.draw(0, 0)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return space


def parameters(spec: Spec) -> dict[str, Value]:
    """A spec's values, by the names that a space gives them."""
    return dict(_entries(msgspec.to_builtins(spec), len(spec.layers)))


def random_number(*key: int | str) -> int:
    """32 bits from a hash, which, unlike a generator's stream, no NumPy release can change."""
    return int(digest(*key)[:8], 16)


def _entries(content: Any, layers: int) -> Iterator[tuple[str, Any]]:
    """Names and values, with those for one layer after those for every layer."""
    if not isinstance(content, dict):
        raise InputError("expected a JSON object, laid out like a spec")
    check_version("space", content, VERSION)
    fields = {key: value for key, value in content.items() if key not in _NOT_PARAMETERS}
    common, each = fields.pop("every_layer", {}), fields.pop("layers", [{}] * layers)
    if not isinstance(each, list | tuple) or len(each) != layers:
        raise InputError(f'"layers" must be a list of {layers}, one for each layer; {{}} keeps one')
    for key, value in fields.items():
        yield from _flatten(key, value)
    for number, layer in enumerate(each, start=1):
        yield from _flatten(f"layer{number}", common)
        yield from _flatten(f"layer{number}", layer)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and name.count(".") < 2:
        for key, inner in value.items():
            yield from _flatten(f"{name}.{key}", inner)
    else:
        yield name, value


def _nest(values: dict[str, Any], layers: int) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name, value in values.items():
        *branches, leaf = name.split(".")
        node = tree
        for branch in branches:
            node = node.setdefault(branch, {})
        node[leaf] = value
    tree["layers"] = [tree.pop(f"layer{number}") for number in range(1, layers + 1)]
    return tree


def _checked(paper: Space, name: str, given: Any) -> tuple[Value, ...]:
    """The choices for one parameter. A spec's own rules say which values are legal."""
    if name not in paper.choices:
        raise InputError(f"{name} is not a parameter; a space is laid out like a spec")
    values = given if isinstance(given, list) else [given]
    if not 1 <= len(values) <= MAX_CHOICES:
        raise InputError(f"{name} needs 1 to {MAX_CHOICES} values, not {len(values)}")
    legal, checked = parameters(paper.draw(0, 0)), []
    for value in values:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        try:
            spec = msgspec.convert(_nest(legal | {name: value}, paper.layers), Spec, strict=False)
        except msgspec.ValidationError as error:
            cause = str(error).partition(" - at ")[0]
            raise InputError(f"{name} cannot be {value!r:.40}: {cause}") from None
        checked.append(parameters(spec)[name])
    return tuple(dict.fromkeys(checked))


def _prefixed(prefix: str, choices: Choices) -> Choices:
    return {f"{prefix}.{name}": values for name, values in choices.items()}
