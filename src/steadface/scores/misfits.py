"""Pictures that probably show somebody other than the person whom they are filed under."""

from typing import NamedTuple

import numpy as np

from steadface.scores.all_pairs import Similarity, albums, block_side
from steadface.scores.table import Scores

_MOST_PEERS = 64
_MOST_CANDIDATES = 1000
_LEAST_EVIDENCE = 1.0


class Misfit(NamedTuple):
    row: int
    evidence: float  # The logarithm of how much likelier somebody else is, roughly.
    peer: int  # The most typical other picture of its own person.
    resembles: int | None  # A picture of the person whom it fits well, if there is one.


def find_misfits(
    vectors: np.ndarray,
    people: np.ndarray,
    rows: np.ndarray,
    similarity: Similarity,
    scores: Scores,
) -> list[Misfit]:
    """The likeliest first. A misfit scores like a stranger against its own person's pictures.

    The case is stronger if it scores like one of the family against somebody else's.
    """
    (genuine, impostor), variances = zip(
        _moments(scores, True), _moments(scores, False), strict=True
    )
    if genuine <= impostor or not (pooled := sum(variances) / 2):
        return []

    def odds(score: np.ndarray) -> np.ndarray:
        """For the same person, as a logarithm, if both kinds of score were normal."""
        return (score - (genuine + impostor) / 2) * (genuine - impostor) / pooled

    fit = np.full(len(people), np.inf)
    for album in albums(people, rows):
        fit[album] = odds(_fit_in_album(vectors, album, similarity))
    doubted = np.argsort(fit, kind="stable")[:_MOST_CANDIDATES]
    if not len(doubted := doubted[fit[doubted] < odds(np.array(genuine)) / 2]):
        return []

    sizes, found = np.bincount(people[rows]), []
    parts = np.split(rows, range(side := block_side(vectors), len(rows), side))
    for some in np.split(doubted, range(256, len(doubted), 256)):
        against = np.hstack([similarity(vectors[some], vectors[part]) for part in parts])
        for row, line in zip(some.tolist(), against, strict=True):
            means = np.bincount(people[rows], line) / np.maximum(sizes, 1)
            means[sizes == 0] = means[people[row]] = -np.inf
            # Among many people, somebody looks alike by chance.
            elsewhere = float(odds(means.max()) - np.log(np.count_nonzero(sizes)))
            evidence = float(np.logaddexp(0, elsewhere) - fit[row])
            closest = rows[np.where(people[rows] == means.argmax(), line, -np.inf).argmax()]
            if evidence >= _LEAST_EVIDENCE:
                peers = rows[(people[rows] == people[row]) & (rows != row)]
                peer = int(peers[fit[peers].argmax()])
                found.append(Misfit(row, evidence, peer, int(closest) if elsewhere > 0 else None))
    return sorted(found, key=lambda misfit: -misfit.evidence)


def _moments(scores: Scores, same: bool) -> tuple[float, float]:
    values, weights = scores.genuine if same else scores.impostor, scores.weights(same)
    mean = float(np.average(values, weights=weights))
    return mean, float(np.average(np.square(values - mean), weights=weights))


def _fit_in_album(vectors: np.ndarray, album: np.ndarray, similarity: Similarity) -> np.ndarray:
    """Each picture's mean score with the closer half of the others, which may hold misfits too."""
    peers = album[:: -(-len(album) // _MOST_PEERS)]
    scores = np.where(album[:, None] == peers, -np.inf, similarity(vectors[album], vectors[peers]))
    return np.sort(scores, axis=1)[:, -(len(peers) // 2) :].mean(axis=1)
