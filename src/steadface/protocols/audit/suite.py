"""What the suites share: conditions, and the answers to them, which the cache keeps."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from steadface.base import progress
from steadface.base.digests import digest
from steadface.base.runtime import parallel_map
from steadface.protocols.audit.results import Condition
from steadface.protocols.audit.subjects import CONTROL, Advance, Subject, Tested
from steadface.samples.cache import Cache
from steadface.samples.samples import Sample
from steadface.scores.table import Scores
from steadface.stimuli.backgrounds import Backgrounds

# Part of every cache key. Raise it whenever a change in this package would change an answer.
PROTOCOL_VERSION = 3


class Gallery(Protocol):
    """Those who are told apart."""

    size: int  # Of a picture's side.

    @property
    def portraits(self) -> list[np.ndarray]: ...
    @property
    def checksum(self) -> str: ...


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


class Suite:
    """A list of conditions. Each one's pictures depend on it and on the seed alone.

    A subclass supplies ``example``, ``scores``, ``_stages`` and ``_run_stage``.
    """

    pictures_a_condition: int

    def __init__(
        self,
        conditions: list[Condition],
        gallery: Gallery,
        settings: dict[str, Any],
        backgrounds: dict[str, Backgrounds],
        seed: int,
    ) -> None:
        self.conditions, self.gallery, self.settings = conditions, gallery, settings
        self.backgrounds, self.seed = backgrounds, seed
        self._cache = Cache()
        self._answers: dict[tuple[Tested, Condition], np.ndarray] = {}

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

    def run(self, subjects: Sequence[Subject]) -> None:
        """Get every subject's answers, and the control's, from the cache where it holds them."""
        first = self.examples[self.conditions[0]]
        for subject in subjects:
            subject.check(first, self.pictures_a_condition)
        stages = [self._missing(stage, [CONTROL, *subjects]) for stage in self._stages()]
        tasks = {
            (tested, condition.axis, condition.level, condition.background)
            for stage in stages
            for tested, condition in stage
        }
        with progress.bar("Auditing", len(tasks) * self.pictures_a_condition) as advance:
            for stage in filter(None, stages):
                self._run_stage(stage, advance)

    def scores(self, tested: Tested, condition: Condition) -> Scores:
        """After :meth:`run`: each trial's picture against every head that it might show."""
        raise NotImplementedError

    def example(self, condition: Condition) -> Sample:
        raise NotImplementedError

    def _stages(self) -> Iterable[list[Condition]]:
        """The conditions, in groups that share their renderings."""
        raise NotImplementedError

    def _run_stage(self, missing: list[tuple[Tested, Condition]], advance: Advance) -> None:
        raise NotImplementedError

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
        """Holds rendered pixels, so that no change to the renderer is answered from the cache."""
        backgrounds = self.backgrounds.get(condition.background)
        return digest(
            [PROTOCOL_VERSION, self.seed, self.settings, condition],
            self.gallery.checksum,
            backgrounds and backgrounds.checksum,
            (self.examples.get(condition) or self.example(condition)).pixels(),
        )
