"""Pinto & Cox's support vector machine: hinge loss, a bias, and C = 1e5 on a kernel of trace 1."""

from typing import NamedTuple

import numpy as np
from sklearn.svm import SVC

from steadface.base.runtime import parallel_map
from steadface.readouts.kernels import Kernel

# How far the optimality conditions may be off, in units of the score, whose margin is 1.
TOLERANCE = 1e-4


def penalty(training_rows: int) -> float:
    """The published C, for a kernel whose mean diagonal is 1."""
    return 1e5 / training_rows


class Machine(NamedTuple):
    coefficients: np.ndarray  # One for each training row.
    bias: float

    def scores(self, kernel_rows: np.ndarray) -> np.ndarray:
        """Above zero for the positive class."""
        return np.einsum("ij,j->i", kernel_rows, self.coefficients) + self.bias


def fit_binary(train_kernel: np.ndarray, positive: np.ndarray) -> Machine:
    """Fit a machine that tells the training rows marked ``positive`` from the others."""
    fitted = SVC(kernel="precomputed", C=penalty(len(positive)), tol=TOLERANCE)
    fitted.fit(train_kernel, positive)
    coefficients = np.zeros(len(positive))
    coefficients[fitted.support_] = fitted.dual_coef_[0]
    return Machine(coefficients, float(fitted.intercept_[0]))


def one_versus_all(kernel: Kernel, labels: np.ndarray) -> np.ndarray:
    """Each test row's score by each label's machine, in the labels' sorted order."""
    classes = np.unique(labels)
    train = kernel.train.astype(np.float64)  # Once, or libsvm copies it for each machine.
    scores = parallel_map(lambda one: fit_binary(train, labels == one).scores(kernel.test), classes)
    return np.column_stack(list(scores))
