"""Print the tables of docs/background/unlabelled.md, and the last one of signatures.md.

    python tools/measure_unlabelled.py gain|v3|harm|thresholds DATA_FOLDER

The folder holds lfw, orl and videos. On LFW, books learn from View 1's training people, and score
all pairs among the pictures of its test pairs. On ORL, they learn from half of the people.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import steadface
from steadface.readouts.learning import training_people
from steadface.scores.rates import roc
from steadface.scores.table import Scores

Albums = list[list[Path]]

SPLITS = 5
MOST_OF_A_PERSON = 20


def lfw_albums(data: Path, seed: int = 0) -> tuple[Albums, list[Path]]:
    """The training people in a drawn order, and the test pictures."""
    view = steadface.Dataset.open(data / "lfw", protocol="view1")
    albums = list(training_people(view, *view.pairs.test_folds).values())
    order = np.random.default_rng(seed).permutation(len(albums))
    tested = view.select(view.pairs.tested().rows()).pictures
    return [[view.pictures[row] for row in albums[number]] for number in order], tested


def orl_albums(data: Path, seed: int = 0) -> tuple[Albums, list[Path]]:
    albums = [sorted(folder.iterdir()) for folder in sorted((data / "orl").glob("*/"))]
    albums = [albums[number] for number in np.random.default_rng(seed).permutation(len(albums))]
    return albums[::2], [path for album in albums[1::2] for path in album]


def first(albums: Albums, pictures: int, most: int | None = None) -> steadface.Dataset:
    paths = [path for album in albums for path in album[:most]][:pictures]
    return steadface.Dataset(paths, [path.parent.name for path in paths])


def learn(source: object, **options: object) -> tuple[steadface.Representation, steadface.Learned]:
    with tempfile.TemporaryDirectory() as folder:
        result = steadface.learn(source, Path(folder) / "a.book", face="central", **options)
        return steadface.load(result.out), result


def scores_of(model: steadface.Representation, pictures: list[Path]) -> Scores:
    vectors = steadface.embed(pictures, model, face="central").vectors
    return Scores.among(model.similarity(vectors, vectors), [path.parent.name for path in pictures])


def eer(model: steadface.Representation, pictures: list[Path]) -> str:
    scores = scores_of(model, pictures)
    return f"{100 * roc(scores.genuine, scores.impostor).equal_error_rate():.2f}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def gain(data: Path) -> None:
    row("Set", "Pictures", "People", "Groups found", "signatures", "No labels", "Labels")
    for name, sizes in ("ORL", [200]), ("LFW", [500, 2000, 8000]):
        albums, tested = (orl_albums if name == "ORL" else lfw_albums)(data)
        for pictures in sizes:
            source = first(albums, pictures, MOST_OF_A_PERSON)
            found, result = learn(source, unlabelled=True)
            models = steadface.load("signatures"), found, learn(source)[0]
            counts = pictures, len(source.by_person()), result.groups
            row(name, *counts, *(eer(model, tested) for model in models))


def v3(data: Path) -> None:
    albums, tested = lfw_albums(data)
    book, _ = learn(first(albums, 8000, MOST_OF_A_PERSON), features="multiscale-v3")
    row("multiscale-v3, with labels", eer(book, tested))


def harm(data: Path) -> None:
    albums, tested = lfw_albums(data)
    row("signatures", eer(steadface.load("signatures"), tested))
    row("two videos", eer(learn(data / "videos")[0], tested))
    ten = [album for album in albums if len(album) >= 4][:10]
    row("10 people, 4 pictures each", eer(learn(first(ten, 40, 4))[0], tested))
    row("10 people of ORL", eer(learn(first(orl_albums(data)[0], 100))[0], tested))
    uneven = first([*albums[:50], max(albums, key=len)], 500)
    row("500 pictures, most of them of one person", eer(learn(uneven)[0], tested))
    for unlabelled in False, True:
        book, result = learn(first(albums, 1000, 1), unlabelled=unlabelled)
        row(f"1,000 people, one picture each, in {result.groups} groups", eer(book, tested))


def thresholds(data: Path) -> None:
    """The share of other people's impostor pairs that thresholds for 1% and 0.1% accept."""
    for name, open_albums in ("ORL", orl_albums), ("LFW", lfw_albums):
        accepted = []
        for seed in range(SPLITS):
            albums, tested = open_albums(data, seed)
            book, _ = learn(first(albums, 1500), unlabelled=True, seed=seed)
            impostor = scores_of(book, tested).impostor
            at = map(book.calibration.threshold, (0.01, 0.001))
            accepted.append([100 * np.mean(impostor >= threshold) for threshold in at])
        row(name, *(f"{rates.mean():.2f} ({rates.round(2)})" for rates in np.transpose(accepted)))


if __name__ == "__main__":
    tables = {"gain": gain, "v3": v3, "harm": harm, "thresholds": thresholds}
    tables[sys.argv[1]](Path(sys.argv[2]))
