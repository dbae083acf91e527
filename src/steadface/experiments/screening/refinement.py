"""A screen's last stage: the winners' neighbourhoods and filter seeds, by the real read-out.

Each finalist founds a family. In each round the best families breed, a short rung picks one child
of each, and the last rung decides between that child and its parent.
"""

from collections.abc import Sequence

from steadface.base.errors import InputError
from steadface.experiments.screening.results import WINNERS
from steadface.experiments.screening.space import MAX_DRAWS, Space, Value, parameters, random_number
from steadface.experiments.screening.strategies import MAX_CANDIDATES, RunTrials
from steadface.experiments.screening.task import FULL
from steadface.experiments.screening.trials import Candidate, Trial, merit, scored

FINALISTS = 12
CHILDREN = 6
MAX_ROUNDS = 1000

_CHANGES = 3  # Parameters that a child draws anew. Some draw what they had.


def refine(
    space: Space,
    seed: int,
    rounds: int,
    ranking: Sequence[Trial],
    last: int,
    run_trials: RunTrials,
    short: int = FULL - 1,
) -> list[Trial]:
    """The best of each family on the rung ``last``, best first. The rung ``short`` picks heirs."""
    # Short rungs cannot see what more filters bring, but the SVM uses them all.
    fixed: dict[str, Value] = {space.width: space.widths[-1]} if last > FULL else {}
    good = [trial.candidate for trial in ranking if trial.rung == FULL and trial.score is not None]
    heads = scored(run_trials(good[:FINALISTS], last))
    for turn in range(rounds):
        first = MAX_CANDIDATES + turn * WINNERS * CHILDREN  # Clear of any screen's own numbers.
        children = [
            _child(space, seed, first + place * CHILDREN + birth, head.candidate, good, fixed)
            for place, head in enumerate(heads[:WINNERS])
            for birth in range(CHILDREN)
        ]
        picked: dict[int | None, Candidate] = {}
        parents = run_trials([head.candidate for head in heads[:WINNERS]], short)
        unchanged = {(trial.candidate.number, trial.score) for trial in parents}
        for trial in scored(run_trials(children, short)):
            if (trial.candidate.parent, trial.score) not in unchanged:  # As by a mere gain.
                picked.setdefault(trial.candidate.parent, trial.candidate)
        heirs = {heir.candidate.parent: heir for heir in run_trials(list(picked.values()), last)}
        heads = scored([min(h, heirs.get(h.candidate.number, h), key=merit) for h in heads])
    return heads


def _child(
    space: Space,
    seed: int,
    number: int,
    parent: Candidate,
    donors: Sequence[Candidate],
    fixed: dict[str, Value],
) -> Candidate:
    """Mostly the parent. A changed value is another good model's, or now and then any."""
    inherited = parameters(parent.spec)
    changeable = [name for name, values in space.choices.items() if len(values) != 1]
    for attempt in range(MAX_DRAWS if changeable else 0):
        values = dict(inherited)
        for change in range(_CHANGES):
            which, source, donor = (
                random_number(seed, number, attempt, change, n) for n in range(3)
            )
            name = changeable[which % len(changeable)]
            if not (choices := space.choices[name]):
                values[name] = donor  # A filter seed.
            elif source % 3:
                values[name] = parameters(donors[donor % len(donors)].spec)[name]
            else:
                values[name] = choices[donor % len(choices)]
        values |= fixed
        try:
            if values != inherited:
                return Candidate(number, space.spec(values), parent.number)
        except InputError:
            continue
    return Candidate(number, parent.spec, parent.number)
