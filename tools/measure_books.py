"""Print the View 1 tables of docs/background/signatures.md.

    python tools/measure_books.py parts LFW_FOLDER
    python tools/measure_books.py sources LFW_FOLDER VIDEO_FOLDER
    python tools/measure_books.py components LFW_FOLDER

Books learn from View 1's training people, and score all pairs among its test pairs' pictures.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity

import steadface
from steadface.datasets.dataset import Dataset
from steadface.readouts.learning import training_people
from steadface.representations.descriptors import anchored
from steadface.representations.signatures.fitting import fold_signatures, group_rows
from steadface.representations.signatures.pooling import POOLINGS
from steadface.representations.signatures.recipe import make_recipe
from steadface.samples.samples import open_samples
from steadface.scores.rates import roc
from steadface.scores.table import Scores

# Where the parts of multiscale-v2 lie in its vector.
RIDGES, FRONTAL, BOTH_VIEWS = slice(3120, 6000), slice(17298), slice(28418)
CORTEX_WEIGHT = 0.25
PICTURES = 2000  # Of each source.
TRANSFORMS = "shift", "light", "turn", "turn,light", "turn,light,occlusion"

Row = tuple[str, np.ndarray]  # Its title, and the similarities of the test pictures.


class View1:
    def __init__(self, folder: str) -> None:
        data = Dataset.open(folder, protocol="view1")
        (fold,) = data.pairs.test_folds
        tested = data.select(data.pairs.tested().rows())
        self.tested, self.people = tested.pictures, tested.people
        self.albums = {
            name: [data.pictures[row] for row in rows]
            for name, rows in training_people(data, fold).items()
        }

    def report(self, title: str, similarities: np.ndarray) -> None:
        scores = Scores.among(similarities, self.people)
        curve = roc(scores.genuine, scores.impostor)
        print(f"| {title} | {100 * curve.equal_error_rate():.1f} |", flush=True)


def parts(view: View1) -> Iterator[Row]:
    names = view.people + [name for name, album in view.albums.items() for _ in album]
    learned = [path for album in view.albums.values() for path in album]
    photos = open_samples(view.tested + learned, pick="central")
    orbits = group_rows(names, range(len(view.tested), len(names)), 1)

    def compared(vectors: np.ndarray) -> np.ndarray:
        wanted = np.arange(len(view.tested))
        (signatures,) = fold_signatures(vectors, [orbits], wanted, make_recipe())
        return signatures @ signatures.T

    yield "multiscale", compared(photos.vectors(steadface.load("multiscale")))
    model = steadface.load("multiscale-v2")
    vectors = photos.vectors(model)
    yield "frontal view, no ridges", compared(np.delete(vectors[:, FRONTAL], RIDGES, axis=1))
    yield "+ ridges", compared(vectors[:, FRONTAL])
    yield "+ stiff view", compared(vectors[:, BOTH_VIEWS])
    yield "+ places", (whole := compared(vectors))
    with patch.object(anchored, "_TRUST", 0):
        yield "equal halves", compared(model.transform(list(photos.canvases())))
    cortex = compared(photos.vectors(steadface.load("ht-l3", "arcface")))
    yield "with ht-l3", whole + CORTEX_WEIGHT * cortex


def sources(view: View1, videos: str) -> Iterator[Row]:
    photos = open_samples(view.tested, pick="central")

    def compared(model: str | Path) -> np.ndarray:
        loaded = steadface.load(model)
        return loaded.similarity(*[photos.vectors(loaded)] * 2)

    vectors = photos.vectors(steadface.load("multiscale-v2"))
    yield "nothing", cosine_similarity(vectors)
    yield "heads", compared("signatures")
    singles = [album[0] for album in view.albums.values()][:PICTURES]
    grouped = [path for album in view.albums.values() if album[1:] for path in album[:5]]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for kind, paths in ("singles", singles), ("labelled", grouped[:PICTURES]):
            for path in paths:
                (folder := work / kind / path.parent.name).mkdir(parents=True, exist_ok=True)
                (folder / path.name).symlink_to(path.resolve())
        runs = [("tracks", videos, ()), ("labelled", work / "labelled", ())]
        for title, source, transform in runs + [(t, work / "singles", t) for t in TRANSFORMS]:
            # With a crop, a book does not start from the default one.
            alone = {"features": "multiscale-v2", "crop": "whole", "face": "central"}
            book = steadface.learn(source, work / "a.book", transform=transform, **alone)
            yield f"{title} | {book.groups:,} | {book.images:,}", compared(book.out)


def components(view: View1) -> Iterator[Row]:
    """The method ``paper`` on orbits of up to five pictures, with fewer and fewer of them."""
    albums = [album[:5] for album in view.albums.values() if len(album) >= 3]
    learned = [path for album in albums for path in album]
    names = [path.parent.name for path in learned]
    photos = open_samples(view.tested + learned, pick="central")
    tested, templates = np.split(photos.vectors(steadface.load("lbp")), [len(view.tested)])

    def compared(pictures: int, **choices: Any) -> np.ndarray:
        model = steadface.TemplateModel(None, method="paper", **choices)
        model.fit(templates[:pictures], names[:pictures])
        return cosine_similarity(model.transform(tested))

    for pictures in 130, 520, len(learned):
        for count in 50, 100, 250, 500, None:
            yield f"{pictures:,} | {count or 'default'}", compared(pictures, components=count)
    for pooling in POOLINGS:
        yield pooling, compared(len(learned), pooling=pooling)


if __name__ == "__main__":
    view = View1(sys.argv[2])
    tables = {"parts": parts, "sources": sources, "components": components}
    for row in tables[sys.argv[1]](view, *sys.argv[3:]):
        view.report(*row)
