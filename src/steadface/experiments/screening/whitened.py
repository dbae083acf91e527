"""A score for verification that the luck of a model's filters hardly moves."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import linalg

from steadface.readouts.ridge import standardise
from steadface.scores.rates import roc


@dataclass(frozen=True)
class WhitenedRung:
    """The area under the ROC curve of all pairs, by the cosine of whitened maps.

    A read-out that is fitted to a few people's pairs adds more noise than a step of a walk is
    worth. This one fits nothing to labels. It does what the SVM learns to do: it discounts the
    borders of the map, where the background lies, and the directions in which images vary most.
    """

    measure: ClassVar[str] = "ROC area"
    pictures: np.ndarray
    people: np.ndarray

    def score(self, maps: np.ndarray) -> float:
        count, side, _, _ = maps.shape
        standard = standardise(maps.reshape(count, -1).copy(), np.arange(count)).reshape(maps.shape)
        taper = np.exp(-(np.linspace(-1, 1, side, dtype=np.float32) ** 2))
        standard *= np.outer(taper, taper)[..., None]
        vectors = standard.reshape(count, -1)
        products = (vectors @ vectors.T).astype(np.float64)
        # Each principal axis is divided by the root of its variance plus the mean variance.
        ridge = max(products.trace() / count, 1e-30) * np.eye(count)
        whitened = linalg.solve(products + ridge, products, assume_a="pos")
        lengths = np.sqrt(np.maximum(whitened.diagonal(), 1e-30))
        first, second = np.triu_indices(count, 1)
        cosines = whitened[first, second] / lengths[first] / lengths[second]
        same = self.people[first] == self.people[second]
        return roc(cosines[same], cosines[~same]).area()
