"""Learning templates from feature vectors: once, or once for each fold of a benchmark."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from steadface.errors import InputError
from steadface.progress import track
from steadface.runtime import parallel_map, single_threaded_blas
from steadface.signatures.arrays import normalised
from steadface.signatures.bayes import identity_axes
from steadface.signatures.components import Components, Decomposer
from steadface.signatures.recipe import Recipe
from steadface.signatures.templates import Orbits, Projection, Templates

Value = TypeVar("Value")

_THRESHOLDS = 12
_RESPONSES_SAMPLED = 256


@dataclass(frozen=True)
class Grouping:
    """Row numbers, orbit after orbit, and the size of each orbit."""

    rows: np.ndarray
    sizes: np.ndarray


def group_rows(groups: Sequence[Any], rows: Iterable[int], min_orbit: int) -> Grouping:
    """Sort ``rows`` into orbits by their ``groups``, leaving out the orbits that are too small."""
    members: dict[Any, list[int]] = {}
    for row in dict.fromkeys(rows):
        members.setdefault(groups[row], []).append(row)
    orbits = [orbit for orbit in members.values() if len(orbit) >= min_orbit]
    if not orbits or sum(map(len, orbits)) < 2:
        raise InputError(
            f"too little to learn from: {len(orbits)} of {len(members)} groups have "
            f"{min_orbit} or more pictures; add pictures, or lower --min-orbit"
        )
    return Grouping(np.concatenate(orbits), np.array([len(orbit) for orbit in orbits]))


def fit_templates(
    vectors: np.ndarray, grouping: Grouping, recipe: Recipe, regions: Sequence[int] | None
) -> Templates:
    """Learn from the rows of ``vectors`` in ``grouping``. ``regions`` holds lengths of columns."""
    if recipe.components == 0:
        return Templates((), _orbits(vectors[grouping.rows], grouping, recipe))

    def fit_region(region: np.ndarray) -> tuple[Projection, np.ndarray]:
        components = Decomposer(region).components(grouping.rows, recipe.components)
        matrix = _rescaling(components, grouping, recipe)
        mean, axes = components.mean_and_axes()
        return Projection(mean, axes @ matrix), components.coordinates[grouping.rows] @ matrix

    projections, members = zip(*_each_region(fit_region, vectors, recipe, regions), strict=True)
    return Templates(projections, _orbits(members[0], grouping, recipe))


def fold_signatures(
    vectors: np.ndarray,
    groupings: Sequence[Grouping],
    wanted: np.ndarray,
    recipe: Recipe,
    regions: Sequence[int] | None,
) -> Iterator[np.ndarray]:
    """For each grouping, what its :func:`fit_templates` would make of the rows ``wanted``."""
    if recipe.components == 0:
        for grouping in groupings:
            yield fit_templates(vectors, grouping, recipe, regions).signatures(vectors[wanted])
        return

    def in_region(region: np.ndarray) -> list[np.ndarray]:
        decomposer = Decomposer(region)

        def in_fold(grouping: Grouping) -> np.ndarray:
            components = decomposer.components(grouping.rows, recipe.components)
            points = normalised(components.coordinates @ _rescaling(components, grouping, recipe))
            orbits = _orbits(points[grouping.rows], grouping, recipe)
            return Templates((), orbits).signatures(points[wanted])

        return list(track(parallel_map(in_fold, groupings), "Learning folds", len(groupings)))

    for parts in zip(*_each_region(in_region, vectors, recipe, regions), strict=True):
        yield np.hstack(parts)


def _each_region(
    function: Callable[[np.ndarray], Value],
    vectors: np.ndarray,
    recipe: Recipe,
    regions: Sequence[int] | None,
) -> list[Value]:
    if regions is None or recipe.method == "paper":
        with single_threaded_blas():
            return [function(vectors)]
    blocks = [vectors[:, start:stop] for start, stop in pairwise(np.cumsum([0, *regions]))]
    return list(track(parallel_map(function, blocks), "Learning regions", len(blocks)))


def _rescaling(components: Components, grouping: Grouping, recipe: Recipe) -> np.ndarray:
    """The method's own map of the principal components. The paper's is z-scoring."""
    coordinates = components.coordinates[grouping.rows]
    if recipe.method == "paper":
        return np.diag(1 / coordinates.std(axis=0))
    return identity_axes(coordinates, grouping.sizes)


def _orbits(members: np.ndarray, grouping: Grouping, recipe: Recipe) -> Orbits | None:
    if recipe.response is None or recipe.pooling is None:
        return None
    orbits = Orbits(members, grouping.sizes, recipe.response, recipe.pooling, np.empty(0))
    # The templates' responses to one another show the range that the thresholds must span.
    with single_threaded_blas():
        responses = orbits.responses(members[:: -(-len(members) // _RESPONSES_SAMPLED)])
    low, high = np.quantile(responses, [0.001, 0.999])
    thresholds = np.linspace(low, max(high, low + 1e-3), _THRESHOLDS, dtype=np.float32)
    return replace(orbits, thresholds=thresholds)
