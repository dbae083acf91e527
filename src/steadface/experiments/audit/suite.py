"""What the suites share: conditions, and the answers to them, which the cache keeps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

import numpy as np

from steadface.base import cluster, progress
from steadface.base.digests import digest
from steadface.base.runtime import parallel_map, single_threaded_blas
from steadface.experiments.audit.albums import Albums
from steadface.experiments.audit.audited import CONTROL, AuditedModel, Tested
from steadface.experiments.audit.results import Condition
from steadface.experiments.audit.studio import Studio
from steadface.samples.cache import Cache
from steadface.samples.samples import Sample
from steadface.scores.table import Scores
from steadface.stimuli.camera.backgrounds import Backgrounds

# Part of every cache key. Raise it whenever a change in this package would change an answer.
PROTOCOL_VERSION = 3

Value = TypeVar("Value")
Answers = dict[Condition, np.ndarray]


class Task(NamedTuple):
    """One model on one set of pictures, which conditions that differ only in ``faces`` share."""

    stage: int
    tested: Tested
    condition: Condition


def tabulate(rows: np.ndarray) -> Scores:
    """From rows of a split, a picture's number, its head, a candidate head and their score."""
    fold, picture, shown, candidate = rows[:, :4].T.astype(int)
    samples, people = np.column_stack([picture, candidate]), np.column_stack([shown, candidate])
    return Scores(rows[:, 4], shown == candidate, samples, people, fold)


def trial_rows(
    split: int, pictures: np.ndarray, shown: np.ndarray, heads: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    """The rows for :func:`tabulate` of ``votes``, which is (pictures, heads)."""
    columns = np.broadcast_arrays(split, pictures[:, None], shown[:, None], heads, votes)
    return np.stack(columns, axis=-1, dtype=np.float64).reshape(-1, 5)


class Suite(cluster.Portable):
    """A list of conditions. Each one's pictures depend on it and on the seed alone.

    A subclass supplies ``example``, ``scores``, ``_stages`` and ``_answer_stage``.
    """

    pictures_a_condition: int

    def __init__(
        self,
        conditions: list[Condition],
        gallery: Studio | Albums,  # The heads, objects or people to tell apart.
        settings: dict[str, Any],
        backgrounds: dict[str, Backgrounds],
        seed: int,
    ) -> None:
        self.conditions, self.gallery, self.settings = conditions, gallery, settings
        self.backgrounds, self.seed = backgrounds, seed
        self._cache = Cache()

    @cached_property
    def _answers(self) -> dict[tuple[Tested, Condition], np.ndarray]:
        """The answers so far, which are not sent to workers."""
        return {}

    @property
    def photographs(self) -> int:
        return max((source.photographs for source in self.backgrounds.values()), default=0)

    @cached_property
    def examples(self) -> dict[Condition, Sample]:
        """One of each condition's pictures."""
        return dict(zip(self.conditions, parallel_map(self.example, self.conditions), strict=True))

    @property
    def checksum(self) -> str:
        return digest([self._key(condition) for condition in self.conditions])

    def run(self, models: Sequence[AuditedModel]) -> None:
        """Get every model's answers, and the control's, from the cache where it holds them."""
        first = self.examples[self.conditions[0]]
        for model in models:
            model.check(first, self.pictures_a_condition)
        tasks = self._tasks([CONTROL, *models])
        if not tasks:
            return
        everyone = list(dict.fromkeys(task.tested for task in tasks))
        total = len(tasks) * self.pictures_a_condition
        # One thread, as on a worker, so that similarities and SVMs round alike.
        with progress.bar("Auditing", total) as advance, single_threaded_blas():
            self._prepare(everyone)
            # A part is one set of pictures, so a worker draws it once for all the models.
            done = self._spread(partial(self._answer, tasks), everyone, len(tasks), len(everyone))
            for task, answers in zip(tasks, done, strict=True):
                for condition, rows in answers.items():
                    self._keep(task.tested, condition, rows)
                advance(self.pictures_a_condition)

    def scores(self, tested: Tested, condition: Condition) -> Scores:
        """After :meth:`run`: each trial's picture against every head that it might show."""
        raise NotImplementedError

    def example(self, condition: Condition) -> Sample:
        raise NotImplementedError

    def _stages(self) -> Iterable[list[Condition]]:
        """The conditions, in groups that share their renderings."""
        raise NotImplementedError

    def _prepare(self, everyone: Sequence[Tested]) -> None:
        """Work out what all stages need."""

    def _answer_stage(self, tasks: Sequence[Task]) -> Iterator[Answers]:
        """Yield the answers of each of some tasks of one stage."""
        raise NotImplementedError

    def _answer(self, tasks: Sequence[Task], numbers: Sequence[int]) -> Iterator[Answers]:
        for _, stage in groupby((tasks[number] for number in numbers), lambda task: task.stage):
            yield from self._answer_stage(list(stage))

    def _spread(
        self,
        work: Callable[[Sequence[int]], Iterable[Value]],
        everyone: Sequence[Tested],
        count: int,
        part: int = cluster.PART,
    ) -> Iterator[Value]:
        """Yield from ``work(range(count))``, which a worker does only if its files are ours."""
        alike = {
            "another model file or face detector": lambda: [one.fingerprint for one in everyone],
            "other backgrounds": lambda: [one.checksum for one in self.backgrounds.values()],
        }
        return cluster.spread(work, range(count), part, alike=alike)

    def _tasks(self, everyone: list[Tested]) -> list[Task]:
        tasks = {
            (tested, one.axis, one.level, one.background): Task(stage, tested, one)
            for stage, conditions in enumerate(self._stages())
            for tested, one in self._missing(conditions, everyone)
        }
        return list(tasks.values())

    def _missing(
        self, conditions: list[Condition], everyone: list[Tested]
    ) -> list[tuple[Tested, Condition]]:
        """Take what the cache holds, and list the rest."""
        missing = []
        for condition in conditions:
            for tested in everyone:
                key = self._answers_key(tested, condition)
                rows = self._cache.get_array(key) if key else None
                if rows is None:
                    missing.append((tested, condition))
                else:
                    self._answers[tested, condition] = rows
        return missing

    def _keep(self, tested: Tested, condition: Condition, rows: np.ndarray) -> None:
        self._answers[tested, condition] = rows
        if key := self._answers_key(tested, condition):
            self._cache.put_array(key, rows)

    def _answers_key(self, tested: Tested, condition: Condition) -> str | None:
        return tested.fingerprint and digest("audit", tested.fingerprint, self._key(condition))

    def _key(self, condition: Condition) -> str:
        """Digest a condition, with rendered pixels so that a changed renderer misses the cache."""
        backgrounds = self.backgrounds.get(condition.background)
        return digest(
            [PROTOCOL_VERSION, self.seed, self.settings, condition],
            self.gallery.checksum,
            backgrounds and backgrounds.checksum,
            (self.examples.get(condition) or self.example(condition)).pixels(),
        )
