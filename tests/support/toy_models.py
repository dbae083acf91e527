"""Callables for ``python:support.toy_models:NAME``: sound ones, and each kind of faulty one."""

import hashlib

import numpy as np
from PIL import Image

import steadface


def declaring(**attributes):
    def declare(function):
        vars(function).update(attributes)
        return function

    return declare


def flat(images):
    return np.stack(images).reshape(len(images), -1)


def colour(images):
    return np.stack(images).mean(axis=(1, 2))


@declaring(size=(6, 4), grey=True, crop="face", aligned=True)
def declared(images):
    assert all(image.shape == (4, 6) and image.dtype == np.uint8 for image in images)
    return flat(images)


@declaring(size=24, grey=True, crop=(85, 70, 165, 180))
def thumbnail(images):
    """The middle of the picture, less its mean."""
    rows = flat(images).astype(float)
    return rows - rows.mean(axis=1, keepdims=True)


@declaring(size=24, grey=True, crop="face", aligned=True)
def aligned_thumbnail(images):
    return thumbnail(images)


def hashed(images):
    """Tells pictures apart, but knows nothing of what is in them."""
    return np.array([list(hashlib.sha512(image).digest()) for image in images]) - 127.5


def blind(images):
    return np.ones((len(images), 3))


def chatty(images):
    print("loading weights")
    return colour(images)


def scribbling(images):
    rows = colour(images)
    for image in images:
        image[:] = 0
    return rows


def wrapping(images):
    return steadface.load("python:support.toy_models:colour").transform(images)


def tensor(images):
    import torch

    return torch.tensor(colour(images), requires_grad=True)[:, :, None]


def noisy(images):
    return colour(images) * np.random.default_rng().uniform(0.1, 10, (len(images), 3))


def batch_normalised(images):
    return colour(images) - colour(images).mean(axis=0)


def sorted_rows(images):
    return np.sort(colour(images), axis=0)


def not_finite(images):
    return colour(images) * np.nan


def one_row(images):
    return colour(images)[:1]


def one_number(images):
    return colour(images)[:, 0]


def forgetful(images):
    colour(images)


def ragged(images):
    return [[0.0] * (index + 1) for index in range(len(images))]


def crashing(images):
    return Image.open("weights-that-are-missing.png")


@declaring(size="big")
def badly_declared(images):
    return colour(images)
