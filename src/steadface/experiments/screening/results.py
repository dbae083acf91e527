"""What a screen found."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import msgspec
import numpy as np

from steadface.base.errors import InputError
from steadface.base.provenance import Provenance
from steadface.base.results import Result
from steadface.experiments.screening.space import Space, Value, parameters
from steadface.experiments.screening.task import FULL, ScreeningTask
from steadface.experiments.screening.trials import Trial, ranked
from steadface.representations.cortex.ht.spec import Spec, output_shape

VERSION = 1
WINNERS = 5
WINNER_FILES = [f"best-{place}.json" for place in range(1, WINNERS + 1)]


class Winner(msgspec.Struct, frozen=True, omit_defaults=True):
    spec: str  # The path of its spec file.
    score: float
    candidate: int
    dimensions: int
    held_out: float | None = None  # Its score on pictures that chose nothing, if there are any.


class Standing(msgspec.Struct, frozen=True, omit_defaults=True):
    """A candidate's score on each rung, None where it has none. The third is the full score."""

    candidate: int
    scores: list[float | None]
    seconds: float
    error: str | None
    parent: int | None = None


class RungSummary(msgspec.Struct, frozen=True):
    measure: str
    pictures: int
    candidates: int
    seconds: float


class ScreenResult(Result, frozen=True, kw_only=True):
    """What :func:`screen` found. Its table has a row for each winner.

    Attributes
    ----------
    best : list
        Up to five winners, each with the path of its ``spec``, its ``score``, its number as a
        ``candidate``, its ``dimensions``, and for an RDM its score on the ``held_out`` pictures.
    protocol : str
        What the scores are.
    chance : float or None
        The score of a model that knows nothing. It is None for your own objective.
    finished, failed, reused : int
        How many candidates were tried and failed, and how many scores an earlier run had stored.
    seconds : float
        The time of one core, that of the reused scores included.
    ranking : list
        Each candidate, best first, with its ``scores`` on the ``rungs`` and any ``error``.

    Examples
    --------
    >>> import tempfile, numpy as np, steadface
    >>> pictures = np.random.default_rng(0).random((4, 50, 50))
    >>> with tempfile.TemporaryDirectory() as out:
    ...     result = steadface.screen(pictures, objective=np.std, layers=1, candidates=2, out=out)
    >>> result.to_frame().shape, result.failed
    ((2, 5), 0)
    """

    _headline = "dataset", "finished", "failed"
    _rows = "best"

    version: int = VERSION
    dataset: str
    protocol: str
    chance: float | None
    finished: int
    failed: int
    reused: int
    seconds: float
    best: list[Winner]
    rungs: list[RungSummary]
    ranking: list[Standing]
    provenance: Provenance


def is_accuracy(result: ScreenResult) -> bool:
    return result.rungs[-1].measure.endswith("accuracy")


def score_text(result: ScreenResult, score: float | None) -> str:
    """Write an accuracy in percent, and any other score as a plain number."""
    if score is None:
        return "–"
    return f"{score:.1%}" if is_accuracy(result) else f"{score:.4g}"


class Effect(NamedTuple):
    parameter: str
    shifts: dict[Value, float]  # How far each value's mean score lies from the mean of all.
    share: float  # Of the scores' variance, less what chance would explain (epsilon squared).


def summarise(
    task: ScreeningTask, trials: Sequence[Trial], best: Sequence[Trial], made: Provenance
) -> ScreenResult:
    """``best`` are the candidates for the winners' places, in order."""
    ranking = ranked(trials)
    winners = [
        Winner(name, trial.score, trial.candidate.number, prod(output_shape(trial.candidate.spec)))
        for name, trial in zip(WINNER_FILES, best, strict=False)
        if trial.score is not None and trial.rung >= FULL
    ]
    if not winners:
        failed = next((trial for trial in ranking if trial.error), None)
        cause = (
            f"; candidate {failed.candidate.number} failed with: {failed.error}" if failed else ""
        )
        raise InputError(f"no candidate has a full score{cause}")
    return ScreenResult(
        dataset=task.name,
        protocol=task.svm_protocol if ranking[0].rung > FULL else task.protocol,
        chance=task.chance,
        finished=len(ranking),
        failed=sum(trial.score is None for trial in ranking),
        reused=0,
        seconds=sum(trial.seconds for trial in trials),
        best=winners,
        rungs=_rung_summaries(task, trials),
        ranking=_standings(ranking, trials),
        provenance=made,
    )


def _rung_summaries(task: ScreeningTask, trials: Sequence[Trial]) -> list[RungSummary]:
    summaries = []
    for number, rung in enumerate(task.rungs[: _rungs_shown(trials)]):
        seconds = [trial.seconds for trial in trials if trial.rung == number]
        summaries.append(RungSummary(rung.measure, len(rung.pictures), len(seconds), sum(seconds)))
    return summaries


def _standings(ranking: Sequence[Trial], trials: Sequence[Trial]) -> list[Standing]:
    by_candidate: dict[int, dict[int, Trial]] = defaultdict(dict)
    for trial in trials:
        by_candidate[trial.candidate.number][trial.rung] = trial

    def standing(last: Trial) -> Standing:
        own = by_candidate[last.candidate.number]
        scores = [own[rung].score if rung in own else None for rung in range(rungs)]
        seconds = sum(trial.seconds for trial in own.values())
        return Standing(last.candidate.number, scores, seconds, last.error, last.candidate.parent)

    rungs = _rungs_shown(trials)
    return [standing(last) for last in ranking]


def _rungs_shown(trials: Sequence[Trial]) -> int:
    return 1 + max(FULL, *(trial.rung for trial in trials))


def table(result: ScreenResult, specs: Mapping[int, Spec]) -> list[dict[str, Any]]:
    """A row for each candidate, best first, with its scores and parameters."""
    return [
        {"candidate": standing.candidate, "score": standing.scores[FULL]}
        | {f"rung{rung + 1}": standing.scores[rung] for rung in range(FULL)}
        | dict(zip(["svm"], standing.scores[FULL + 1 :], strict=False))
        | {"seconds": round(standing.seconds, 3), "error": standing.error}
        | ({"parent": standing.parent} if result.provenance.settings.get("refine") else {})
        | parameters(specs[standing.candidate])
        for standing in result.ranking
    ]


def effects(space: Space, trials: Sequence[Trial]) -> list[Effect]:
    """Each open parameter's effect, the strongest first, on the rung that all candidates took."""
    trials = [one for one in trials if one.rung == trials[0].rung and one.score is not None]
    trials = [one for one in trials if one.candidate.parent is None]
    scores = np.array([trial.score for trial in trials], float)
    deviations = scores - scores.mean()
    total = float(deviations @ deviations)
    rows = [parameters(trial.candidate.spec) for trial in trials]
    found = []
    for name, values in space.open_choices.items():
        masks = {value: np.array([row[name] == value for row in rows]) for value in values}
        shifts = {value: deviations[mask].mean() for value, mask in masks.items() if mask.any()}
        between = sum(masks[value].sum() * shift**2 for value, shift in shifts.items())
        spare = len(trials) - len(shifts)
        share = 1 - (1 - between / total) * (len(trials) - 1) / spare if total and spare else 0
        found.append(Effect(name, shifts, max(float(share), 0.0)))
    return sorted(found, key=lambda effect: -effect.share)
