"""Naming heads from training pictures: by one-versus-all SVMs, or by brightness."""

from collections.abc import Callable, Sequence

import numpy as np

from steadface.base.errors import InputError
from steadface.base.runtime import parallel_map
from steadface.protocols.audit.subjects import Encoded
from steadface.protocols.audit.suite import MISSED, NOT_ASKED
from steadface.readouts import low_rank
from steadface.readouts.gram import gram
from steadface.readouts.kernels import Kernel
from steadface.readouts.svm import one_versus_all

_STRIP_COLUMNS = 512
_LEAST_DEVIATION = 1e-30

# From the training rows, their heads and the test rows to the heads that it names.
Classifier = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Splits:
    """Splits of pictures that lie head by head. Each tests on its own block of every head's.

    The pictures are independent draws, so blocks are random splits, and none is tested twice.
    A task with fewer heads draws them anew in each split, or one easy pair would decide it.
    """

    def __init__(
        self, heads: int, train: int, test: int, splits: int, rng: np.random.Generator
    ) -> None:
        self.shape = splits, heads, test
        self.head_of, place = np.divmod(np.arange(heads * (train + test)), train + test)
        self.block_of, self.place_in_block = np.divmod(place, test)
        self.never_tested = self.block_of >= splits
        self.head_orders = [rng.permutation(heads) for _ in range(splits)]

    def answers(self, classify: Classifier, found: np.ndarray, faces: int) -> np.ndarray:
        """Run every split. ``classify`` gets rows of the pictures numbered in ``found``."""
        answers = np.full(self.shape, NOT_ASKED)
        heads, blocks = self.head_of[found], self.block_of[found]
        for split, order in enumerate(self.head_orders):
            answers[split, order[:faces]] = MISSED
            in_task = np.isin(heads, order[:faces])
            train = np.flatnonzero(in_task & (blocks != split))
            test = np.flatnonzero(in_task & (blocks == split))
            if len(test) and len(set(heads[train])) > 1:
                places = self.place_in_block[found[test]]
                answers[split, heads[test], places] = classify(train, heads[train], test)
        return answers


def name_by_svm(encoded: Encoded, splits: Splits, counts: Sequence[int]) -> dict[int, np.ndarray]:
    """The answers for each number of heads in ``counts``. One kernel serves them all."""
    kernel = shared_kernel(encoded.vectors, np.flatnonzero(splits.never_tested[encoded.found]))
    short = low_rank.factor(kernel)

    def classify(train: np.ndarray, heads: np.ndarray, test: np.ndarray) -> np.ndarray:
        scale = kernel[train, train].mean() or 1
        # Above this rank most labellings are separable (Cover's theorem), and libsvm is quick.
        if short.shape[1] <= len(train) / 2:
            rows = short / np.sqrt(scale)
            return low_rank.one_versus_all(rows[train], heads, rows[test])
        columns = kernel.take(train, axis=1) / scale
        return one_versus_all(Kernel(columns[train], columns[test]), heads)

    return {count: splits.answers(classify, encoded.found, count) for count in counts}


def name_by_brightness(
    encoded: Encoded, splits: Splits, counts: Sequence[int]
) -> dict[int, np.ndarray]:
    """As :func:`name_by_svm`, by the head whose mean brightness in training is nearest."""
    greys = encoded.vectors[:, 0]

    def classify(train: np.ndarray, heads: np.ndarray, test: np.ndarray) -> np.ndarray:
        names = np.unique(heads)
        means = [greys[train[heads == name]].mean() for name in names]
        return names[np.abs(greys[test, None] - means).argmin(axis=1)]

    return {count: splits.answers(classify, encoded.found, count) for count in counts}


def shared_kernel(vectors: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The linear kernel of all ``vectors``, standardised with those numbered in ``reference``.

    The paper standardises with each split's training set, which takes a kernel for every split and
    head count: nine times the work. The pictures that all splits train on serve instead.
    """
    if not len(reference):
        return np.zeros((len(vectors), len(vectors)), np.float32)
    # No reference value lies further out. Another can, where a feature is nearly always zero.
    bound = np.float32(np.sqrt(len(reference)))

    def standardise(start: int) -> np.ndarray:
        columns = vectors[:, start : start + _STRIP_COLUMNS]
        sample = columns[reference].astype(np.float64)
        deviation = sample.std(axis=0)
        if not np.isfinite(deviation).all():
            raise InputError("the model's vectors hold NaN or infinity")
        live = deviation > _LEAST_DEVIATION
        strip = columns.compress(live, axis=1)
        strip -= sample.mean(axis=0)[live].astype(np.float32)
        with np.errstate(over="ignore"):
            strip /= deviation[live].astype(np.float32)
        return strip.clip(-bound, bound, out=strip)

    strips = parallel_map(standardise, range(0, vectors.shape[1], _STRIP_COLUMNS))
    return gram(strips, len(vectors), len(vectors))
