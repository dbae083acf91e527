"""The unit of work: one candidate on one rung of the task."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from steadface.representations.cortex.ht.spec import Spec


class Candidate(NamedTuple):
    number: int
    spec: Spec
    parent: int | None = None  # The candidate of which it is a neighbour.
    shares: bool = False  # Whether others are expected to differ from it in the last layer alone.


@dataclass(frozen=True)
class Trial:
    """What came of it: a score, or else an error."""

    candidate: Candidate
    rung: int
    seconds: float  # Of one core, which is also busy while it waits for a GPU.
    score: float | None = None
    error: str | None = None
    accident: bool = False  # The machine may be to blame for the error, so a later run tries again.


# Starts candidates on a rung in the order given, and yields their trials as they arrive.
Executor = Callable[[Sequence[Candidate], int], Iterator[list[Trial]]]


def litters(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """Group the candidates that share all layers but the last. Each other one stands alone."""
    groups: dict[object, list[Candidate]] = {}
    for one in candidates:
        key = (one.spec.input_norm, one.spec.layers[:-1]) if one.shares else one.number
        groups.setdefault(key, []).append(one)
    return list(groups.values())


def merit(trial: Trial) -> tuple[bool, int, float, int]:
    """The key that sorts trials best first. Of equal scores, the earlier candidate's leads."""
    return trial.score is None, -trial.rung, -(trial.score or 0), trial.candidate.number


def scored(trials: Sequence[Trial]) -> list[Trial]:
    """Those that have a score, best first."""
    return sorted((trial for trial in trials if trial.score is not None), key=merit)


def ranked(trials: Sequence[Trial]) -> list[Trial]:
    """Each candidate's trial on the highest rung that it reached, best first."""
    rising = sorted(trials, key=lambda trial: trial.rung)
    return sorted({trial.candidate.number: trial for trial in rising}.values(), key=merit)
