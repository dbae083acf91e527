"""Mending a trained network: shrinking the directions in which a change moves its vectors.

The network knows better than any orbits how people differ, so nothing else is learned from them.
"""

import numpy as np
from scipy.linalg import eigh

from steadface.base import runtime
from steadface.base.errors import InputError
from steadface.representations.base import unit_rows
from steadface.representations.signatures.templates import Cohort, Projection, Templates

METHOD = "whiten"
LONGEST = 4096  # Of a vector. The book holds a square matrix.
# Chosen with painted masks on LFW View 1's training people. Full whitening has a power of 0.5.
_POWER, _RIDGE = 0.25, 0.05  # The ridge is in mean eigenvalues.


def whiten_changes(vectors: np.ndarray, sizes: np.ndarray) -> Templates:
    """Rows lie orbit after orbit, each with its unchanged picture first. Scores stay cosines."""
    units = unit_rows(np.asarray(vectors, np.float64))
    moves = units - np.repeat(units[np.cumsum(sizes) - sizes], sizes, axis=0)
    if not np.square(moves).sum() > 1e-9:
        raise InputError("the changes do not move the model's vectors: there is nothing to learn")
    with runtime.single_threaded_blas():
        variances, axes = eigh(moves.T @ moves)
    matrix = (axes / (variances / variances.mean() + _RIDGE) ** _POWER).astype(np.float32)
    length = len(matrix)
    centre, even = np.zeros(length, np.float32), np.ones(length, np.float32)
    return Templates(Projection(centre, matrix), Cohort(even))
