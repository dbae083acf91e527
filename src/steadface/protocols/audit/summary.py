"""From a suite's answers to accuracies, tolerances, confusions and the split by skin tone."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict

from steadface.protocols.audit.results import (
    REQUIRED_ACCURACY,
    Condition,
    Confusion,
    Row,
    SkinTone,
    Tolerance,
)
from steadface.protocols.audit.subjects import CONTROL, Subject
from steadface.protocols.audit.suite import Answers
from steadface.scores.table import Scores

TONES = ("lighter", "middle", "darker")
_RESAMPLES = 2000
_INTERVAL = (2.5, 97.5)
_WORST_CONFUSIONS = 3


class _Trials(NamedTuple):
    split: np.ndarray
    shown: np.ndarray
    named: np.ndarray  # -1 where the face was missed.

    @classmethod
    def of(cls, scores: Scores) -> "_Trials":
        best = scores.best_matches()
        assert best.fold is not None and best.people is not None
        return cls(best.fold, best.people[:, 0], np.where(best.missed, -1, best.people[:, 1]))

    @property
    def right(self) -> np.ndarray:
        return self.shown == self.named


class Summary:
    """Intervals come from resampling the heads, since one head's trials are not independent."""

    def __init__(self, answers: Answers, conditions: Sequence[Condition], seed: int) -> None:
        self._conditions, self._seed = conditions, seed
        self._trials = {key: _Trials.of(scores) for key, scores in answers.items()}
        most = max(condition.faces for condition in conditions)
        self._curves: dict[tuple[str, str], list[Condition]] = defaultdict(list)
        for condition in conditions:
            if condition.faces == most:
                self._curves[condition.axis, condition.background].append(condition)

    def rows(self, subject: Subject, albedo: str) -> list[Row]:
        return [self._row(subject, condition, albedo) for condition in self._conditions]

    def tolerances(self, subject: Subject) -> list[Tolerance]:
        found = []
        for (axis, background), curve in self._curves.items():
            steps, scores = [one.level for one in curve], self._by_head(subject, curve)
            means = scores.mean(axis=1)
            resampled = [tolerance(steps, sample) for sample in self._resampled_means(scores)]
            low, high = np.percentile(resampled, _INTERVAL).tolist()
            reach = tolerance(steps, means) if _holds(means[0]) else None
            whole_range = bool(_holds(means).all())
            unit = curve[0].unit
            found.append(
                Tolerance(subject.name, axis, unit, background, reach, low, high, whole_range)
            )
        return found

    def confusions(self, subject: Subject) -> list[Confusion]:
        conditions = [condition for curve in self._curves.values() for condition in curve]
        _, shown, named = np.hstack([self._trials[subject, one] for one in conditions])
        wrong = (named >= 0) & (named != shown)
        pairs, counts = np.unique([shown[wrong], named[wrong]], axis=1, return_counts=True)
        trials = np.bincount(shown)
        return [
            Confusion(subject.name, int(head), int(other), int(count), float(count / trials[head]))
            for at in np.argsort(-counts, kind="stable")[:_WORST_CONFUSIONS]
            for head, other, count in [(*pairs[:, at], counts[at])]
        ]

    def skin_tones(self, subject: Subject, tones: Sequence[float]) -> list[SkinTone]:
        """By thirds of the heads, whose ``tones`` grow as they darken."""
        # A curve's first step is the enrolled picture itself.
        changed = {axis: self._by_head(subject, c[1:]) for (axis, _), c in self._curves.items()}
        overall = np.vstack(list(changed.values())).mean(axis=0)
        thirds = np.array_split(np.argsort(tones, kind="stable"), len(TONES))
        found = []
        for tone, heads in zip(TONES, thirds, strict=True):
            if len(heads):
                resampled = self._resampled_means(overall[None, heads])
                low, high = np.percentile(resampled, _INTERVAL).tolist()
                by_axis = {axis: float(scores[:, heads].mean()) for axis, scores in changed.items()}
                accuracy = float(overall[heads].mean())
                found.append(SkinTone(subject.name, tone, len(heads), accuracy, low, high, by_axis))
        return found

    def _row(self, subject: Subject, condition: Condition, albedo: str) -> Row:
        found = self._trials[subject, condition]
        trials, accuracy = len(found.right), float(found.right.mean())
        if found.split.any():
            std = np.std(np.bincount(found.split, found.right) / np.bincount(found.split), ddof=1)
        else:
            std = np.sqrt(accuracy * (1 - accuracy) / trials)
        return Row(
            model=subject.name,
            **asdict(condition),
            albedo=albedo,
            align=subject.align,
            accuracy=accuracy,
            std=float(std),
            trials=trials,
            missed=int((found.named < 0).sum()),
            chance=1 / condition.faces,
            brightness=float(self._trials[CONTROL, condition].right.mean()),
        )

    def _by_head(self, subject: Subject, curve: Sequence[Condition]) -> np.ndarray:
        """Accuracies by (step, head), of the heads that were asked about at every step."""
        steps = [self._trials[subject, one] for one in curve]
        heads = 1 + max(step.shown.max() for step in steps)
        asked = np.array([np.bincount(step.shown, minlength=heads) for step in steps])
        right = np.array([np.bincount(step.shown, step.right, heads) for step in steps])
        return right[:, asked.all(axis=0)] / asked[:, asked.all(axis=0)]

    def _resampled_means(self, scores: np.ndarray) -> np.ndarray:
        """Means by (resample, step), of ``scores`` by (step, head)."""
        heads = scores.shape[1]
        drawn = np.random.default_rng(self._seed).integers(heads, size=(_RESAMPLES, heads))
        return scores[:, drawn].mean(axis=2).T


def tolerance(steps: Sequence[float], accuracies: np.ndarray) -> float:
    """Where the straight lines through a curve first fall under 90%, kept within its steps."""
    holds = _holds(accuracies)
    if holds.all() or not holds[0]:
        return float(steps[-1] if holds[0] else steps[0])
    fall = int(holds.argmin())
    before, after = accuracies[fall - 1 : fall + 1]
    share = max(before - REQUIRED_ACCURACY, 0) / (before - after)
    return float(steps[fall - 1] + share * (steps[fall] - steps[fall - 1]))


def _holds(accuracies: np.ndarray) -> np.ndarray:
    return accuracies >= REQUIRED_ACCURACY - 1e-9  # A mean of exactly 90% may round down.
