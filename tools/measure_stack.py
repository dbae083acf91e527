"""Print the table of stacks in docs/how-to/building.md: python tools/measure_stack.py

The layers' settings were chosen on other chairs.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import steadface
from steadface.stimuli.camera.movies import write_movie
from steadface.stimuli.cast import Cast

SIZE, WIDEST_YAW, WIDEST_SHIFT = 100, 60, 0.15
CLIPS, FRAMES = 40, 13
NEW_CHAIRS, VIEWS = 80, 5
SEEDS = range(3)  # Each has its own clips and its own patches.


def pictures(chair: int, yaws: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
    solid = Cast("chairs").make(chair)
    return [
        solid.render(yaw=yaw, pitch=-10, x=x, y=y, size=SIZE, background=128).pixels
        for yaw, (x, y) in zip(yaws, places, strict=True)
    ]


def clip(chair: int) -> list[np.ndarray]:
    """It drifts as it turns, so that a model with no layers sees shifts too."""
    start, end = np.random.default_rng(chair).uniform(-WIDEST_SHIFT, WIDEST_SHIFT, (2, 2))
    yaws = np.linspace(-WIDEST_YAW, WIDEST_YAW, FRAMES)
    return pictures(chair, yaws, np.linspace(start, end, FRAMES))


def album(chair: int) -> list[np.ndarray]:
    drawn = np.random.default_rng(chair).uniform(-1, 1, (VIEWS, 3))
    return pictures(chair, WIDEST_YAW * drawn[:, 0], WIDEST_SHIFT * drawn[:, 1:])


def models(seed: int) -> dict[str, steadface.Representation]:
    pixels = steadface.load("pixels")
    layer = partial(steadface.TemplateLayer, seed=seed)
    top = partial(layer, templates=128, patch_size=4, pool_size=None)
    first = layer(
        pixels, templates=8, patch_size=3, frames=1, pooling="l2", pool_size=4, pool_stride=3
    )
    second = partial(top, response="gaussian", width=0.3, normalise=True, pooling="mean")
    return {
        "None": pixels,
        "The first alone": first,
        "The second alone, on pixels": second(pixels),
        "Both": second(first),
        "Both, with orbits of one frame": second(first, frames=1),
        "One layer of 4×4 patches, with L2 pooling": top(pixels, pooling="l2"),
        "One layer of 15×15 patches, with max pooling": top(pixels, patch_size=15, stride=2),
    }


def area(model: steadface.Representation, tested: list[np.ndarray]) -> float:
    vectors, chairs = model.transform(tested), np.arange(len(tested)) // VIEWS
    first, second = np.triu_indices(len(tested), 1)
    scores = model.similarity(vectors, vectors)[first, second]
    return roc_auc_score(chairs[first] == chairs[second], scores)


if __name__ == "__main__":
    tested = [picture for chair in range(NEW_CHAIRS) for picture in album(chair)]
    areas: dict[str, list[float]] = {}
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            for chair in range(1000 + seed * CLIPS, 1000 + (seed + 1) * CLIPS):
                write_movie(Path(folder, f"{chair}.mp4"), clip(chair), SIZE, 25)
            for name, layers in models(seed).items():
                out = Path(folder, "stack.book")
                steadface.learn(folder, out, features=layers, method="paper", align="none")
                areas.setdefault(name, []).append(area(steadface.load(out), tested))
    for name, found in areas.items():
        print(f"| {name} | {np.mean(found):.3f} ± {np.std(found, ddof=1):.3f} |")
