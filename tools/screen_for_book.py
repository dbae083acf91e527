"""Screen for the HT model that, beside multiscale-v2, serves a book best.

    python tools/screen_for_book.py DATA_FOLDER OUT

The folder holds lfw, of which only View 1's training people are read. The winner, OUT/best-1.json,
is the cortical part of `multiscale-v3`; another would belong under a new model's name.
"""

import sys
from pathlib import Path

import numpy as np
from measure_unlabelled import lfw_albums
from scipy.linalg import cholesky
from scipy.stats import norm

import steadface
from steadface.experiments.screening.space import wide_space
from steadface.representations.descriptors.cortical import frontal_square
from steadface.representations.landmarks.cascade import shipped_cascade
from steadface.samples.images import to_grey
from steadface.samples.samples import Sample, open_samples
from steadface.scores.rates import roc
from steadface.scores.table import Scores

PEOPLE, IMAGES_A_PERSON, FOLDS = 300, 4, 3
COMPONENTS = 500
FILTERS = 128  # In the last layer.
MOST_VALUES = 30_000  # About as many as multiscale-v2 has.
ROUNDS = 3


def gram(vectors: np.ndarray) -> np.ndarray:
    """All dot products of the centred vectors, scaled so that each kind of feature weighs alike."""
    centred = vectors - vectors.mean(axis=0)
    products = centred @ centred.T
    return products / products.diagonal().mean()


def separation(products: np.ndarray, people: np.ndarray) -> float:
    """How far a book sets other people's genuine pairs from impostors: d-prime, by the ROC area."""
    # Short vectors with the same dot products give the same book, for far less work.
    vectors = cholesky(products + 1e-4 * np.eye(len(products)), lower=True).astype(np.float32)
    areas = []
    for fold in range(FOLDS):
        held = people % FOLDS == fold
        book = steadface.TemplateModel(None, components=COMPONENTS)
        signatures = book.fit(vectors[~held], people[~held]).transform(vectors[held])
        scores = Scores.among(book.similarity(signatures, signatures), people[held])
        areas.append(roc(scores.genuine, scores.impostor).area())
    return float(np.sqrt(2) * norm.ppf(np.mean(areas)))


def main(data: Path, out: Path) -> None:
    albums = [album for album in lfw_albums(data)[0] if len(album) >= IMAGES_A_PERSON][:PEOPLE]
    paths = [path for album in albums for path in album[:IMAGES_A_PERSON]]
    people = np.arange(len(paths)) // IMAGES_A_PERSON
    samples = open_samples([Sample(path) for path in paths], pick="central")
    of_descriptors = gram(samples.vectors(steadface.load("multiscale-v2")))
    print(f"multiscale-v2 alone: {separation(of_descriptors, people):.4f}", flush=True)

    def beside_descriptors(vectors: np.ndarray) -> float:
        if vectors.shape[1] > MOST_VALUES:
            raise ValueError("the vectors are too long")
        faces, mirrored = np.split(vectors, 2)
        return separation(of_descriptors + gram(faces + mirrored), people)

    canvases = (to_grey(sample.model_input(True)) for sample in samples)
    faces = np.stack([frontal_square(grey, shipped_cascade().find(grey)) for grey in canvases])
    space = wide_space(2).layout()
    space["layers"][-1]["filter"]["n_filters"] = [FILTERS]
    result = steadface.screen(
        np.concatenate([faces, faces[:, :, ::-1]]),
        objective=beside_descriptors,
        layers=2,
        start=[f"ht-l2-{kind}{place}" for kind in ("best", "top") for place in range(1, 6)],
        space=space,
        refine=ROUNDS,
        out=out,
        progress=True,
    )
    print(result.to_frame())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
