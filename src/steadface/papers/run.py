"""What a user gave to ``reproduce``."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from steadface.base.errors import InputError
from steadface.base.storage import PathLike
from steadface.datasets.dataset import Dataset, pairs_of
from steadface.datasets.pairs import Pairs
from steadface.datasets.sources import open_pairs


def described(pairs: Pairs) -> str:
    return f"The test has {len(pairs):,} pairs of {pairs.name.lower()} ({pairs.protocol})."


@dataclass(frozen=True)
class Run:
    out: Path
    quick: bool = False
    sources: Sequence[PathLike] = ("lfw",)
    templates: PathLike | None = None
    backgrounds: PathLike | None = None
    align: str = "detect"
    seed: int = 0
    models: Sequence[str] = ()

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        """By name. A quick run takes View 1 of LFW."""
        found: dict[str, Dataset] = {}
        for source in self.sources:
            data = open_pairs(source, seed=self.seed, development=self.quick)
            if (name := pairs_of(data).name.lower()) in found:
                raise InputError(f"{source}: a second data set named {name}; give only one")
            found[name] = data
        return found

    def dataset(self, *preferred: str) -> Dataset:
        """The first of these that was given, or else the first that was given."""
        return next(
            self.datasets[one] for one in (*preferred, *self.datasets) if one in self.datasets
        )
