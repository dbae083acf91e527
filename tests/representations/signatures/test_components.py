import numpy as np
from scipy.linalg import subspace_angles

from steadface.representations.signatures.components import Decomposer


def test_another_processors_rounding_does_not_change_the_components():
    """The variances span as wide a range as those of face features."""
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(400, 600)) / np.arange(1, 601) ** 0.75).astype(np.float32)
    reordered = vectors[:, rng.permutation(600)]  # The same products, summed in another order.
    one, other = (
        Decomposer(matrix).components(np.arange(400), 150).coordinates
        for matrix in (vectors, reordered)
    )
    assert subspace_angles(one, other).max() < 0.01
