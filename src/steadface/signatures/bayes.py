"""Whitening the variation within orbits, with the weights of the joint Bayesian score.

Chen, Cao, Wang, Wen & Sun, "Bayesian face revisited: a joint formulation" (ECCV 2012), take a face
to be its person's mean plus a deviation, both Gaussian. On axes where the deviations have variance
1 and the means have variance ψ, the log likelihood ratio of "same" weighs the product of two
faces' coordinates by ψ / (2ψ + 1).
"""

import numpy as np
from scipy.linalg import eigh

from steadface.errors import InputError

_SHRINKAGE = 0.1


def identity_axes(coordinates: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The matrix that takes centred ``coordinates`` to where a cosine compares identities.

    The rows lie orbit after orbit, ``sizes[k]`` of them in orbit k.
    """
    if sizes.max() < 2:
        raise InputError("no group has two pictures, so nothing shows how one face varies")
    points = coordinates.astype(np.float64)
    means = np.add.reduceat(points, np.cumsum(sizes) - sizes) / sizes[:, None]
    deviations = points - np.repeat(means, sizes, axis=0)
    within = deviations.T @ deviations / (sizes - 1).sum()
    total = points.T @ points / len(points)
    ridge = _SHRINKAGE * np.trace(total) / len(total) * np.eye(len(total))
    ratios, axes = eigh(total + ridge, within + ridge)
    between = np.maximum(ratios - 1, 1e-6)
    return (axes * np.sqrt(between / (2 * between + 1))).astype(np.float32)
