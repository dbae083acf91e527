"""What a screen can search for, and the task that each objective makes of a data set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from steadface.base.errors import InputError
from steadface.datasets.dataset import Dataset
from steadface.datasets.sources import Columns, Source, open_pairs, open_people, open_pictures
from steadface.experiments.screening.classes import class_task
from steadface.experiments.screening.function import function_task
from steadface.experiments.screening.pairs import verification_task
from steadface.experiments.screening.task import Prepare, ScreeningTask
from steadface.representations.adapters.user_function import UserFunction, import_function

ObjectiveLike = str | Callable[[np.ndarray], Any]


@dataclass(frozen=True)
class Objective:
    kind: str  # "verify", "classify", "rdm" or "function".
    file: Path | None = None
    function: UserFunction | None = None

    @classmethod
    def parse(cls, given: ObjectiveLike) -> "Objective":
        if callable(given):
            name = getattr(given, "__name__", type(given).__name__)
            return cls("function", function=UserFunction(f"the function {name}", given))
        given = given if isinstance(given, str) else type(given).__name__
        kind, _, rest = given.partition(":")
        if given in ("verify", "classify"):
            return cls(kind)
        if kind == "rdm" and rest:
            return cls(kind, file=Path(rest).expanduser())
        if kind == "python":
            name = f"python:{Path(rest).name}"  # Results hold it, so it names no folder.
            return cls("function", function=replace(import_function(rest), name=name))
        raise InputError(
            "objective must be verify, classify, rdm:FILE, python:MODULE:CALLABLE or a function, "
            f"not {given!r}"
        )

    def task(
        self,
        source: Source,
        columns: Columns,
        prepare: Prepare,
        align: str,
        seed: int,
        strict: bool = False,
    ) -> ScreeningTask:
        if _is_rendered(source):
            if self.file or self.function:
                raise InputError(
                    "heads: these are drawn for verify and classify alone; for this objective, "
                    "give a folder of pictures, such as one that `render` wrote"
                )
            from steadface.experiments.screening.heads import heads_task

            return heads_task(prepare, seed)
        if self.function:
            return function_task(_in_order(source, columns), self.function, prepare, align)
        if self.file:
            from steadface.experiments.screening.rdm import rdm_task

            return rdm_task(open_pictures(source, columns), self.file, prepare, align, seed)
        if self.kind == "classify":
            return class_task(open_people(source, columns, "class"), prepare, align, seed, strict)
        pairs = open_pairs(source, seed=seed, columns=columns, development=True, strict=strict)
        return verification_task(pairs, prepare, align, seed, strict)


def _is_rendered(source: Source) -> bool:
    is_path = isinstance(source, str | Path)
    return is_path and str(source).lower() == "heads" and not Path(str(source)).is_dir()


def _in_order(source: Source, columns: Columns) -> Dataset:
    """Open pictures so that one that is listed twice, as a repeated stimulus is, has two rows."""
    data = open_pictures(source, columns)
    has_repeats = isinstance(source, list | tuple | np.ndarray) and len(data) < len(source)
    return Dataset(source) if has_repeats else data
