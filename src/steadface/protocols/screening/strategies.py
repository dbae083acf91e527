"""Which candidates are tried on which rungs.

A strategy sees nothing but scores, and only once a whole batch has them. So its course depends
neither on timing nor on which scores came from an earlier run.
"""

import math
from collections.abc import Callable, Sequence

from steadface.protocols.screening.exam import FULL
from steadface.protocols.screening.space import Space
from steadface.protocols.screening.trials import Candidate, Trial, merit

Examine = Callable[[Sequence[Candidate], int], list[Trial]]  # Tries candidates on a rung.
Strategy = Callable[[Space, int, int, Examine], None]

# For each rung above the first: the share of all candidates that reach it, and their least number.
PROMOTIONS = ((1 / 8, 12), (1 / 50, 6))
TPE_BATCH = 16


def random(space: Space, seed: int, count: int, examine: Examine) -> None:
    """Score every candidate in full, as Pinto & Cox did."""
    examine(_drawn(space, seed, count), FULL)


def halving(space: Space, seed: int, count: int, examine: Examine) -> None:
    """Score all on a few pictures and the best on more (Jamieson & Talwalkar)."""
    trials = examine(_drawn(space, seed, count), 0)
    for rung, (share, least) in enumerate(PROMOTIONS, start=1):
        ranked = sorted((trial for trial in trials if trial.score is not None), key=merit)
        places = max(math.ceil(share * count), least)
        trials = examine([trial.candidate for trial in ranked[:places]], rung)


def tpe(space: Space, seed: int, count: int, examine: Examine) -> None:
    """After a random batch, let the scores so far guide each next one (Bergstra et al.)."""
    from steadface.protocols.screening.tpe import Proposer

    proposer = Proposer(space, seed)
    proposer.learn(examine(_drawn(space, seed, min(count, TPE_BATCH)), FULL))
    for start in range(TPE_BATCH, count, TPE_BATCH):
        numbers = range(start, min(start + TPE_BATCH, count))
        proposer.learn(examine([proposer.propose(number) for number in numbers], FULL))


STRATEGIES: dict[str, Strategy] = {"halving": halving, "random": random, "tpe": tpe}


def _drawn(space: Space, seed: int, count: int) -> list[Candidate]:
    return [Candidate(number, space.draw(seed, number)) for number in range(count)]
