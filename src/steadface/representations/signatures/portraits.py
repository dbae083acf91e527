"""Orbits of rendered heads, roughened until they vary as aligned photographs do.

A book learns to ignore whatever varies within an orbit, so everything that a camera, a light or the
detector does to a real face must vary here. The amounts were chosen on LFW View 1.
"""

from functools import partial

import cv2
import numpy as np

from steadface.base.errors import InputError
from steadface.representations.signatures.orbits import Orbit
from steadface.samples.crops import CANVAS_SIZE
from steadface.samples.geometry import CANVAS_LANDMARKS, fit_similarity
from steadface.samples.images import to_grey
from steadface.stimuli import degrade
from steadface.stimuli.backgrounds import Backgrounds
from steadface.stimuli.heads import EXPRESSIONS, make_head
from steadface.stimuli.renderer import Rendering, render_head
from steadface.stimuli.view import View

VIEWS = 6
COPIES = 2

_MAX_HEADS = 20_000 // (VIEWS * COPIES)
_FIRST_IDENTITY = 1_000_000  # Far from the heads on which the audit tests a model.
_SCENES = 200
_FRAME, _SCALE = 208, 1.5  # The whole head, at about the canvas's scale.
_PIXELS = np.dstack(np.meshgrid(*[np.arange(CANVAS_SIZE, dtype=np.float32)] * 2))


def head_orbits(count: int, seed: int) -> list[Orbit]:
    """Grey canvases of ``count`` heads. A head's orbit depends on the seed and its number alone."""
    if not 1 <= count <= _MAX_HEADS:
        raise InputError(f"heads must be from 1 to {_MAX_HEADS:,}, not {count:,}")
    backgrounds = Backgrounds("natural", seed=seed)
    scenes = [to_grey(backgrounds.draw(index, CANVAS_SIZE)) for index in range(_SCENES)]
    return [
        Orbit(f"head {number}", VIEWS * COPIES, partial(_portraits, number, seed, scenes))
        for number in range(count)
    ]


def _portraits(number: int, seed: int, scenes: list[np.ndarray]) -> list[np.ndarray]:
    head = make_head(_FIRST_IDENTITY + number, "own", seed)
    rng = np.random.default_rng([number, seed])
    # Each expression costs a head two renders' time, so it gets a glad one and one other.
    glad = ["smile", "laugh"]
    others = [name for name in EXPRESSIONS if name not in ("neutral", *glad)]
    expressions = str(rng.choice(glad)), str(rng.choice(others))
    portraits = []
    for index in range(VIEWS):
        view = View(
            yaw=rng.normal(0, 17),
            pitch=rng.normal(0, 9),
            scale=_SCALE,
            light_azimuth=rng.normal(0, 35),
            light_elevation=rng.normal(25, 22),
            expression=expressions[index % 2],
            expression_strength=rng.random(),
        )
        rendering = render_head(head, view, _FRAME)
        for _ in range(COPIES):  # Roughening is cheaper than rendering.
            portraits.append(_photographed(_staged(*_aligned(rendering, rng), scenes, rng), rng))
    return portraits


def _aligned(rendering: Rendering, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Grey and alpha on the canvas, misplaced as the detector would, and a little out of shape.

    The errors have the mean and spread of YuNet's on rendered heads, whose landmarks are known.
    """
    points = CANVAS_LANDMARKS @ (1, 1j)
    zoom_and_turn = np.exp(rng.normal(0.025, 0.03) + 1j * rng.normal(0, 0.03))
    shift = rng.normal(0, 1.1) + 1j * rng.normal(0.6, 1.1)
    points = points.mean() + (points - points.mean()) * zoom_and_turn + shift
    into_frame = fit_similarity(np.column_stack([points.real, points.imag]), rendering.landmarks)
    places = cv2.transform(_PIXELS + 0.7 * _smooth_noise(rng, 16, 2), into_frame)
    rgba = cv2.remap(rendering.rgba, places, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
    return cv2.cvtColor(rgba, cv2.COLOR_RGBA2GRAY), rgba[..., 3] / np.float32(255)


def _staged(
    grey: np.ndarray, alpha: np.ndarray, scenes: list[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """Under uneven light, before one scene, and sometimes partly behind a piece of another."""
    behind, before = (scenes[index] for index in rng.integers(len(scenes), size=2))
    light = np.exp(0.15 * _smooth_noise(rng, 8) + rng.uniform(0, 0.06) * _smooth_noise(rng, 50))
    picture = alpha * light * grey + (1 - alpha) * behind
    if rng.random() < 0.2:
        (top, left), (height, width) = rng.integers(50, 170, 2), rng.integers(15, 60, 2)
        picture[top : top + height, left : left + width] = before[:height, :width]
    return picture


def _photographed(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Through a camera: blur, exposure, noise and JPEG."""
    blurred = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 1.5))
    exposed = cv2.convertScaleAbs(blurred, alpha=rng.lognormal(0, 0.15))
    noisy = degrade.add_noise(exposed, rng.uniform(0, 6), rng)
    return degrade.jpeg(noisy, int(rng.integers(50, 95)))


def _smooth_noise(rng: np.random.Generator, knots: int, channels: int = 1) -> np.ndarray:
    noise = rng.standard_normal((knots, knots, channels), np.float32)
    return cv2.resize(noise, (CANVAS_SIZE, CANVAS_SIZE), interpolation=cv2.INTER_CUBIC)
