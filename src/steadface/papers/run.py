"""What a user gave to ``reproduce``, and the pieces of work that it has finished."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from steadface import __version__
from steadface.base.digests import digest
from steadface.base.errors import InputError
from steadface.base.formats import write_json
from steadface.base.storage import PathLike
from steadface.datasets.layouts import open_pairs
from steadface.datasets.pairs import PairSet

Value = TypeVar("Value")


class Dataset(NamedTuple):
    source: PathLike
    pairs: PairSet

    @property
    def name(self) -> str:
        return self.pairs.name.lower()

    def __str__(self) -> str:
        return f"{self.name}, {self.pairs.protocol}, {len(self.pairs):,} pairs"


@dataclass(frozen=True)
class Run:
    out: Path
    quick: bool = False
    sources: Sequence[PathLike] = ("lfw",)
    templates: PathLike | None = None
    backgrounds: PathLike | None = None
    align: str = "detect"
    seed: int = 0

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        """By name. A quick run takes View 1 of LFW."""
        found: dict[str, Dataset] = {}
        for source in self.sources:
            dataset = Dataset(source, open_pairs(source, seed=self.seed, development=self.quick))
            if found.setdefault(dataset.name, dataset) is not dataset:
                raise InputError(f"{source}: a second data set named {dataset.name}; give only one")
        return found

    def dataset(self, *preferred: str) -> Dataset:
        """The first of these that was given, or else the first that was given."""
        return next(
            self.datasets[one] for one in (*preferred, *self.datasets) if one in self.datasets
        )

    def piece(self, inputs: Any, kind: type[Value], work: Callable[[], Value]) -> Value:
        """The result of ``work``, which is done only once for these ``inputs``.

        Pieces lie in the output folder, since a long run's vectors would push them out of the
        cache. As there, one that is damaged or from another version is simply made again.
        """
        key = digest(__version__, self.quick, self.align, self.seed, inputs)
        path = self.out / "pieces" / f"{key[:32]}.json"
        with suppress(OSError, ValueError):
            return msgspec.json.decode(path.read_bytes(), type=kind)
        value = work()
        write_json(path, value)
        return value
