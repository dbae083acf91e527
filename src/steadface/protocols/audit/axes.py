"""The axes: each changes one thing about a frontal picture, in real units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from steadface.stimuli import degrade
from steadface.stimuli.heads import EXPRESSIONS
from steadface.stimuli.renderer import Rendering
from steadface.stimuli.view import View

SIZE = 320
EYE_DISTANCE = 41  # In pixels, at that size, for the mean head.
BACKDROP = 128  # Mid grey, since black would hide dark skin and hair.
# The light is at the camera, so that an angle on a light's axis is the true one.
FRONTAL = View(light_azimuth=0, light_elevation=0)


@dataclass(frozen=True)
class Probe:
    """What an axis needs to know to change one head's picture."""

    head: int
    level: float
    rng: np.random.Generator  # The same at every level, so a curve follows one growing change.

    @property
    def signed(self) -> float:
        """The level, negative for half of the women and half of the men."""
        return -self.level if self.head // 2 % 2 else self.level


@dataclass(frozen=True)
class Axis:
    title: str
    unit: str
    form: str  # Prints an amount.
    steps: tuple[float, ...]  # The first is the enrolled picture's.
    about: str
    view: Callable[[Probe], dict[str, Any]] = lambda probe: {}
    spoil: Callable[[np.ndarray, Rendering, Probe], np.ndarray] = lambda pixels, *_: pixels
    needs_face: bool = False

    def view_of(self, probe: Probe) -> View:
        return replace(FRONTAL, **self.view(probe))


def _shift(probe: Probe) -> dict[str, Any]:
    angle = probe.rng.uniform(0, 2 * np.pi)
    return {"x": probe.level / 100 * np.cos(angle), "y": probe.level / 100 * np.sin(angle)}


def _expression(probe: Probe) -> dict[str, Any]:
    choices = [name for name in EXPRESSIONS if name != "neutral"]
    name = choices[probe.head % len(choices)]
    return {"expression": name, "expression_strength": probe.level / 100}


def _occlude(pixels: np.ndarray, rendering: Rendering, probe: Probe) -> np.ndarray:
    if len(rendering.landmarks):
        x, y = rendering.landmarks[:2].mean(axis=0)
        box = EYE_DISTANCE * np.array([-1.1, -0.8, 1.1, 1.8]) + (x, y, x, y)
    else:
        box = np.array(cv2.boundingRect(rendering.rgba[..., 3]), float)
        box[2:] += box[:2]
    left, top, right, bottom = box
    return degrade.occlude(pixels, probe.level / 100, probe.rng, (left, top, right, bottom))


AXES = {
    "yaw": Axis(
        "Yaw",
        "degrees",
        "{}°",
        (0, 10, 20, 30, 45, 60, 90),
        "The head turns left or right.",
        view=lambda probe: {"yaw": probe.signed},
    ),
    "pitch": Axis(
        "Pitch",
        "degrees",
        "{}°",
        (0, 10, 20, 30, 45, 60),
        "The head tips up or down.",
        view=lambda probe: {"pitch": probe.signed},
    ),
    "roll": Axis(
        "Roll",
        "degrees",
        "{}°",
        (0, 5, 15, 30, 60, 90),
        "The head tilts in the picture's plane, either way.",
        view=lambda probe: {"roll": probe.signed},
    ),
    "position": Axis(
        "Position",
        "% of the frame",
        "{}%",
        (0, 1, 2, 5, 10, 20),
        "The head moves by this share of the frame, in a random direction.",
        view=_shift,
    ),
    "scale": Axis(
        "Scale",
        "factor",
        "×{}",
        (1, 1.05, 1.1, 1.25, 1.5, 2),
        "The head grows or shrinks by this factor.",
        view=lambda probe: {"scale": probe.level if probe.signed > 0 else 1 / probe.level},
    ),
    "light-side": Axis(
        "Light from the side",
        "degrees",
        "{}°",
        (0, 15, 30, 50, 70, 90),
        "The lamp moves from the camera to the left or right.",
        view=lambda probe: {"light_azimuth": probe.signed},
    ),
    "light-above": Axis(
        "Light from above",
        "degrees",
        "{}°",
        (0, 15, 30, 50, 70, 90),
        "The lamp rises from the camera to overhead.",
        view=lambda probe: {"light_elevation": probe.level},
    ),
    "expression": Axis(
        "Expression",
        "% of full strength",
        "{}%",
        (0, 25, 50, 75, 100),
        "Each head smiles, frowns, blinks or makes another face, at this strength.",
        view=_expression,
        needs_face=True,
    ),
    "blur": Axis(
        "Blur",
        "pixels",
        "{} px",
        (0, 1, 2, 4, 8, 12),
        f"Gaussian blur of this deviation. The eyes are {EYE_DISTANCE} pixels apart.",
        spoil=lambda pixels, _, probe: degrade.blur(pixels, probe.level),
    ),
    "noise": Axis(
        "Noise",
        "grey levels",
        "σ {}",
        (0, 10, 20, 40, 80, 120),
        "Gaussian noise of this deviation, in grey levels out of 255.",
        spoil=lambda pixels, _, probe: degrade.add_noise(pixels, probe.level, probe.rng),
    ),
    "resolution": Axis(
        "Resolution",
        "pixels between the eyes",
        "{} px",
        (EYE_DISTANCE, 20, 12, 8, 5, 3),
        "A coarser sensor leaves this many pixels between the eyes. Fewer is harder.",
        spoil=lambda pixels, _, probe: degrade.lower_resolution(
            pixels, round(SIZE * probe.level / EYE_DISTANCE)
        ),
        needs_face=True,
    ),
    "occlusion": Axis(
        "Occlusion",
        "% of the face",
        "{}%",
        (0, 10, 20, 40, 60, 80),
        "A patch of random place and grey hides this share of the face.",
        spoil=_occlude,
    ),
    "background": Axis(
        "Background",
        "% of full contrast",
        "{}%",
        (0, 10, 25, 50, 100),
        "A photograph fades in behind the head, up to its full contrast.",
    ),
}
