"""A template model learned inside each fold of a benchmark, from vectors computed once."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from steadface.representations.signatures.fitting import fold_signatures, group_rows
from steadface.representations.signatures.model import TemplateModel


def signatures_by_fold(
    model: TemplateModel,
    vectors: np.ndarray,
    people: Sequence[Any],
    training: Sequence[np.ndarray],
    wanted: np.ndarray,
) -> Iterator[np.ndarray]:
    """For each fold, the signatures of the rows ``wanted``, learned from its ``training`` rows.

    ``vectors`` come from ``model.features``, and ``people`` names the person in each.
    """
    recipe = model._recipe()
    groupings = [group_rows(people, rows, recipe.min_orbit) for rows in training]
    return iter(fold_signatures(vectors, groupings, wanted, recipe))
