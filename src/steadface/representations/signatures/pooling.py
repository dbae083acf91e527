"""Pooling: what is left of an orbit's responses when their order is forgotten.

A transformation of the input only permutes the responses of a whole orbit, so any function that
ignores their order is invariant (Liao, Leibo & Poggio, NIPS 2013).
"""

from collections.abc import Sequence

import numpy as np

from steadface.base.errors import check_choice
from steadface.representations.signatures.arrays import Array, library_of, like

MOMENTS = ("mean", "l1", "l2", "l5", "max")
POOLINGS = (*MOMENTS, "cdf")


def pool(responses: Array, moment: str, axis: int | tuple[int, ...] = -1) -> Array:
    """The mean, the maximum or Lp = (mean of |r|^p)^(1/p) of responses along ``axis``."""
    check_choice("pooling", moment, MOMENTS)
    if moment == "mean":
        return responses.mean(axis=axis)
    if moment == "max":
        return library_of(responses).amax(responses, axis=axis)
    power = int(moment.removeprefix("l"))
    return (abs(responses) ** power).mean(axis=axis) ** (1 / power)


def distribution(responses: Array, thresholds: np.ndarray) -> Array:
    """The smooth distribution function of the last axis, at evenly spaced ``thresholds``.

    Value n is the mean of σ(θₙ − r), where the logistic σ rises over about one spacing.
    The paper writes σ(r + nΔ), which saturates unless the thresholds span the responses.
    """
    spacing = float(thresholds[1] - thresholds[0])
    tanh = library_of(responses).tanh  # σ(z) = (1 + tanh(z / 2)) / 2, which cannot overflow.
    steps = [tanh((float(at) - responses) * (2 / spacing)).mean(axis=-1) for at in thresholds]
    return (1 + library_of(responses).stack(steps, axis=-1)) / 2


def pool_orbits(
    responses: Array, sizes: np.ndarray, poolings: Sequence[str], thresholds: np.ndarray
) -> Array:
    """Signatures (inputs, values) from responses (inputs, templates).

    The templates lie orbit after orbit, ``sizes[k]`` of them in orbit k. So do the values: each
    orbit has one for each moment in ``poolings``, and one for each threshold if ``"cdf"`` is there.
    """
    xp = library_of(responses)
    starts = np.cumsum(sizes) - sizes
    pooled = []
    for size in np.unique(sizes):  # Orbits of one size are pooled in one step.
        members = responses[:, like(responses, starts[sizes == size, None] + np.arange(size))]
        values = [
            distribution(members, thresholds) if name == "cdf" else pool(members, name)[..., None]
            for name in poolings
        ]
        pooled.append(xp.concatenate(values, axis=-1))
    original_order = like(responses, np.argsort(np.argsort(sizes, kind="stable")))
    return xp.concatenate(pooled, axis=1)[:, original_order].reshape(len(responses), -1)
