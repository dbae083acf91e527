"""Vectors of made-up people who differ in difficulty, for which the true rates can be had."""

import numpy as np

from steadface.scores.table import Scores


def cosine(first, second):
    first, second = (one / np.linalg.norm(one, axis=1, keepdims=True) for one in (first, second))
    return first @ second.T


def crowd(rng, sizes, noise=0.7, spread=0.3, common=0.5, dimensions=32):
    """Vectors and their people. Some people vary more than others, and some look like everyone."""
    people = np.repeat(np.arange(len(sizes)), sizes)
    centres = rng.normal(size=(len(sizes), dimensions))
    centres[:, 0] += common * dimensions**0.5 * rng.random(len(sizes))
    difficulty = noise * np.exp(spread * rng.normal(size=len(sizes)))
    scatter = rng.normal(size=(len(people), dimensions))
    return (centres[people] + difficulty[people, None] * scatter).astype(np.float32), people


def table(vectors, people):
    return Scores.among(cosine(vectors, vectors), people)


def truth(fmr, pairs=200_000, **kind):
    """The FNMR at ``fmr``, the EER and the impostor scores, from pairs that share nobody."""
    vectors, _ = crowd(np.random.default_rng(99), [2] * pairs, **kind)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    first, second = vectors[::2], vectors[1::2]
    genuine = np.sort(np.einsum("ij,ij->i", first, second))
    shifted = [np.einsum("ij,ij->i", first, np.roll(second, step, 0)) for step in range(1, 9)]
    impostor = np.sort(np.concatenate(shifted))
    false_matches = 1 - np.searchsorted(impostor, genuine) / len(impostor)
    eer = np.argmax(np.arange(pairs) / pairs >= false_matches) / pairs
    return np.mean(genuine < np.quantile(impostor, 1 - fmr)), eer, impostor
