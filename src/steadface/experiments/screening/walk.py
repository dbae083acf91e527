"""Refining in a wide space: the best model's parameters walk uphill.

A good model owes a point or two to the luck of its filters. A step that changes their shape loses
that luck, so single steps all look bad beside their parent. Here every child has new filters and
several steps, and a regression on all the scores tells what each step is worth. Filters are chosen
at the end. Until then the last layer stays narrow, since its width costs most.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from steadface.base.errors import InputError
from steadface.experiments.screening.space import MAX_DRAWS, Space, Value, parameters
from steadface.experiments.screening.steps import Steps
from steadface.experiments.screening.strategies import MAX_CANDIDATES, RunTrials
from steadface.experiments.screening.task import FULL
from steadface.experiments.screening.trials import Candidate, Trial, scored
from steadface.representations.cortex.ht.spec import output_shape

LITTERS = 32  # In a round. A litter's children differ in the last layer alone.
LITTER_SIZE = 2
DRAWS = 8  # Of filters for the model at the walk's end.
MOST_VALUES = 200_000  # In a widened model's vector. View 1's images then fill 4 GB.

_OPEN_SHARE = 1 / 3  # Of its parameters, in which a child may take a step.

Values = dict[str, Value]


def walk(
    space: Space,
    seed: int,
    rounds: int,
    ranking: Sequence[Trial],
    last: int,
    run_trials: RunTrials,
    short: int,
) -> list[Trial]:
    """The walk's start and its end, each also widened: on the rung ``last``, best first."""
    finalists = [trial.candidate for trial in scored(ranking) if trial.rung == FULL][:1]
    if not finalists:
        return []
    start, rng = finalists[0], np.random.default_rng(seed)
    here = parameters(start.spec) | {space.width: space.widths[0]}
    steps, number = Steps(space.open_choices), MAX_CANDIDATES
    for _ in range(rounds):
        children = []
        for _ in range(LITTERS):
            for values in _litter(space, here, steps, rng):
                children.append(Candidate(number, space.spec(values), start.number, shares=True))
                number += 1
        steps.learn(run_trials(children, short), LITTER_SIZE)
        for change in steps.sure_gains(here):
            here = here | change if _is_model(space, here | change) else here

    draws = [
        Candidate(number + draw, space.spec(here | _new_seeds(space, rng)), start.number)
        for draw in range(DRAWS)
    ]
    finalists += [luckiest.candidate for luckiest in scored(run_trials(draws, FULL))[:1]]
    # A narrow model stands in only roughly for a wide one, so the start may yet win.
    for place, narrow in enumerate(list(finalists)):
        finalists += _widened(space, narrow, number + DRAWS + place)
    return scored(run_trials(finalists, last))


def _litter(space: Space, here: Values, steps: Steps, rng: np.random.Generator) -> list[Values]:
    def child() -> Values:
        names = [name for name in space.open_choices if rng.random() < _OPEN_SHARE]
        return here | steps.guess(here, names, rng) | _new_seeds(space, rng)

    last_layer = f"layer{space.layers}."
    for _ in range(MAX_DRAWS):
        early = {name: value for name, value in child().items() if not name.startswith(last_layer)}
        litter = [child() | early for _ in range(LITTER_SIZE)]
        if all(_is_model(space, values) for values in litter):
            return litter
    raise InputError("the walk cannot go on: the maps of all nearby models shrink to nothing")


def _new_seeds(space: Space, rng: np.random.Generator) -> Values:
    return {name: int(rng.integers(2**32)) for name, values in space.choices.items() if not values}


def _is_model(space: Space, values: Values) -> bool:
    with suppress(InputError):
        return bool(space.spec(values))
    return False


def _widened(space: Space, narrow: Candidate, number: int) -> Iterator[Candidate]:
    """Yield the model with the most filters that fit, if any do. It keeps those that it had."""
    rows, columns, channels = output_shape(narrow.spec)
    for filters in reversed(space.widths):
        values = parameters(narrow.spec) | {space.width: filters}
        if channels < filters <= MOST_VALUES / (rows * columns) and _is_model(space, values):
            yield Candidate(number, space.spec(values), narrow.number)
            return
