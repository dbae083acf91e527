"""Tiny pictures of made-up people, who differ less than their own pictures do."""

import numpy as np

from steadface.representations.base import Representation


class Flat(Representation):
    """The pixels of a float array, as they are."""

    _kind = "flat"

    def _encode(self, image):
        return np.asarray(image, np.float32)


def made_up_people(people, pictures, side=12, seed=0):
    """Pictures in 0..1 and their labels. Five strong patterns, the same for all, hide identity."""
    nuisances = np.random.default_rng(99).normal(size=(5, side * side))
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(people), pictures)
    rows = rng.normal(size=(people, side * side))[groups]
    rows += 2 * rng.normal(size=(len(groups), 5)) @ nuisances + 0.3 * rng.normal(size=rows.shape)
    return list((0.5 + rows / 60).clip(0, 1).reshape(-1, side, side)), groups


def pair_auc(model, images, groups):
    from sklearn.metrics import roc_auc_score

    vectors, groups = model.transform(images), np.asarray(groups)
    first, second = np.triu_indices(len(groups), 1)
    scores = model.similarity(vectors, vectors)[first, second]
    return roc_auc_score(groups[first] == groups[second], scores)
