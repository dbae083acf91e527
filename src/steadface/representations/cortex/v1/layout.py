"""The sizes that all versions of the model share, and where things lie in a map and a vector."""

from itertools import accumulate, pairwise

import numpy as np

from steadface.representations.cortex.v1.gabor import CHANNELS

INPUT_SIDE = 150
LUMA = np.array([0.2989, 0.5870, 0.1141])
EPSILON = 1e-5
POOL_SIDE = 17
POOLED_SIDE = 30
THUMBNAIL_SIDE = 100
COLOUR_BINS = 255
HISTOGRAM_LENGTH = 10_000
LEAST_SPAN = 1e-30  # A block with a narrower range is constant: dividing by it could overflow.

SECTIONS = {
    "pooled": POOLED_SIDE**2 * CHANNELS,
    "activation_hists": HISTOGRAM_LENGTH,
    "normalised_hists": HISTOGRAM_LENGTH,
    "pooled_hists": HISTOGRAM_LENGTH,
    "grey_pixels": THUMBNAIL_SIDE**2,
    "colour_hists": 3 * COLOUR_BINS,
}


def sections(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """Views of the six parts of the last axis."""
    edges = pairwise(accumulate(SECTIONS.values(), initial=0))
    return {name: vectors[..., slice(*ends)] for name, ends in zip(SECTIONS, edges, strict=True)}


def pool_centres(side: int) -> np.ndarray:
    """The rows, or columns, of a map at which it is pooled."""
    return np.rint(np.linspace(0, side - 1, POOLED_SIDE)).astype(np.int64)


def blocks(shape: tuple[int, ...], divisions: int) -> list[tuple[slice, slice]]:
    """The (rows, columns) of each histogram. The authors' code never counts the last of either."""

    def cuts(side: int) -> list[slice]:
        edges = [index * (side - 1) // divisions for index in range(divisions + 1)]
        return list(map(slice, edges, edges[1:]))

    return [(rows, columns) for columns in cuts(shape[1]) for rows in cuts(shape[0])]


def bins_per_block(divisions: int) -> int:
    return HISTOGRAM_LENGTH // (CHANNELS * divisions**2)
