"""The axes: each changes one thing about a picture, in real units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from steadface.samples.geometry import apply
from steadface.stimuli.camera import degrade
from steadface.stimuli.heads.head import EXPRESSIONS

EYE_DISTANCE = 41  # Amounts in pixels are those of a face whose eyes lie this far apart.


class Picture(NamedTuple):
    pixels: np.ndarray
    landmarks: np.ndarray | None
    inside: np.ndarray  # The mask of the head.


@dataclass(frozen=True)
class Probe:
    """What an axis needs to know to change one picture."""

    number: int
    level: float
    rng: np.random.Generator  # The same at every level, so a curve follows one growing change.
    zoom: float = 1  # The picture's pixels in one of the axes'.

    @property
    def signed(self) -> float:
        """The level, negative for half of the women and half of the men."""
        return -self.level if self.number // 2 % 2 else self.level


@dataclass(frozen=True)
class Axis:
    title: str
    unit: str
    form: str  # Prints an amount.
    steps: tuple[float, ...]  # At the first, nothing is changed.
    about: str
    view: Callable[[Probe], dict[str, Any]] | None = None  # What the renderer changes.
    spoil: Callable[[Picture, Probe], np.ndarray] | None = None  # What is done to the pixels.
    imitate: Callable[[Picture, Probe], Picture] | None = None  # ``view``, on a photograph.
    needs_face: bool = False
    undone: bool = False  # By alignment.

    @property
    def needs_renderer(self) -> bool:
        return not (self.spoil or self.imitate)

    @property
    def graded(self) -> bool:
        return len(self.steps) > 2


def _shift(probe: Probe) -> dict[str, Any]:
    angle = probe.rng.uniform(0, 2 * np.pi)
    return {"x": probe.level / 100 * np.cos(angle), "y": probe.level / 100 * np.sin(angle)}


def _scale(probe: Probe) -> dict[str, Any]:
    return {"scale": probe.level if probe.signed > 0 else 1 / probe.level}


def _lamp(azimuth: float, elevation: float) -> dict[str, Any]:
    return {"lamp": "hard", "light_azimuth": azimuth, "light_elevation": elevation}


def _expression(probe: Probe) -> dict[str, Any]:
    choices = [name for name in EXPRESSIONS if name != "neutral"]
    name = choices[probe.number % len(choices)]
    return {"expression": name, "expression_strength": probe.level / 100}


def _moved(
    picture: Picture, roll: float = 0, x: float = 0, y: float = 0, scale: float = 1
) -> Picture:
    assert picture.landmarks is not None
    side = len(picture.pixels)
    move = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), roll, scale)
    move[:, 2] = move[:, 2] + np.multiply(side, (x, y))
    pixels, inside = (
        cv2.warpAffine(
            one, move, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        for one in (picture.pixels, picture.inside.astype(np.uint8))
    )
    return Picture(pixels, apply(move, picture.landmarks), inside > 0)


def _painting(paint: Callable[..., np.ndarray]) -> Callable[[Picture, Probe], Picture]:
    return lambda one, probe: one._replace(pixels=paint(one.pixels, one.landmarks, probe.rng))


def _coarsen(picture: Picture, probe: Probe) -> np.ndarray:
    width = len(picture.pixels) * probe.level / (EYE_DISTANCE * probe.zoom)
    return degrade.lower_resolution(picture.pixels, round(width))


def _occlude(picture: Picture, probe: Probe) -> np.ndarray:
    if picture.landmarks is not None:
        x, y = picture.landmarks[:2].mean(axis=0)
        box = EYE_DISTANCE * probe.zoom * np.array([-1.1, -0.8, 1.1, 1.8]) + (x, y, x, y)
    else:
        box = np.array(cv2.boundingRect(picture.inside.astype(np.uint8)), float)
        box[2:] += box[:2]
    left, top, right, bottom = box
    return degrade.occlude(picture.pixels, probe.level / 100, probe.rng, (left, top, right, bottom))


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
        "The head tilts in the plane of the image, either way.",
        view=lambda probe: {"roll": probe.signed},
        imitate=lambda picture, probe: _moved(picture, roll=probe.signed),
        undone=True,
    ),
    "position": Axis(
        "Position",
        "% of the frame",
        "{}%",
        (0, 1, 2, 5, 10, 20),
        "The head moves by this share of the frame, in a random direction.",
        view=_shift,
        imitate=lambda picture, probe: _moved(picture, **_shift(probe)),
        undone=True,
    ),
    "scale": Axis(
        "Scale",
        "factor",
        "×{}",
        (1, 1.05, 1.1, 1.25, 1.5, 2),
        "The head grows or shrinks by this factor.",
        view=_scale,
        imitate=lambda picture, probe: _moved(picture, **_scale(probe)),
        undone=True,
    ),
    "light-side": Axis(
        "Light from the side",
        "degrees",
        "{}°",
        (0, 15, 30, 50, 70, 90),
        "A hard lamp in a dark room moves from the camera to the left or right.",
        view=lambda probe: _lamp(probe.signed, 0),
    ),
    "light-above": Axis(
        "Light from above",
        "degrees",
        "{}°",
        (0, 15, 30, 50, 70, 90),
        "A hard lamp in a dark room rises from the camera to overhead.",
        view=lambda probe: _lamp(0, probe.level),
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
        f"A Gaussian of this deviation blurs the image. The eyes are {EYE_DISTANCE} pixels apart.",
        spoil=lambda picture, probe: degrade.blur(picture.pixels, probe.level * probe.zoom),
    ),
    "noise": Axis(
        "Noise",
        "grey levels",
        "σ {}",
        (0, 10, 20, 40, 80, 120),
        "Gaussian noise of this deviation is added, in grey levels out of 255.",
        spoil=lambda picture, probe: degrade.add_noise(picture.pixels, probe.level, probe.rng),
    ),
    "resolution": Axis(
        "Resolution",
        "pixels between the eyes",
        "{} px",
        (EYE_DISTANCE, 20, 12, 8, 5, 3),
        "A coarser sensor leaves this many pixels between the eyes. Fewer is harder.",
        spoil=_coarsen,
        needs_face=True,
    ),
    "occlusion": Axis(
        "Occlusion",
        "% of the face",
        "{}%",
        (0, 10, 20, 40, 60, 80),
        "A grey patch at a random place hides this share of the face.",
        spoil=_occlude,
    ),
    "background": Axis(
        "Background",
        "% of full contrast",
        "{}%",
        (0, 10, 25, 50, 100),
        "A new photograph fades in behind the head, up to its full contrast.",
    ),
    "mask": Axis(
        "Mask",
        "worn",
        "{}",
        (0, 1),
        "A mask covers the nose, the mouth and the chin.",
        view=lambda probe: {"wear": "mask"},
        imitate=_painting(degrade.paint_mask),
        needs_face=True,
    ),
    "sunglasses": Axis(
        "Sunglasses",
        "worn",
        "{}",
        (0, 1),
        "Dark glasses hide the eyes.",
        view=lambda probe: {"wear": "sunglasses"},
        imitate=_painting(degrade.paint_sunglasses),
        needs_face=True,
    ),
    "jpeg": Axis(
        "JPEG",
        "quality",
        "q {}",
        (100, 30, 15, 10, 5, 2),
        "The image is saved as a JPEG of this quality. Lower is harder.",
        spoil=lambda picture, probe: degrade.jpeg(picture.pixels, int(probe.level)),
    ),
    "darkness": Axis(
        "Darkness",
        "stops",
        "{} EV",
        (0, 2, 4, 5, 6, 8),
        "The light is halved this many times, and the sensor's noise shows.",
        spoil=lambda picture, probe: degrade.darken(picture.pixels, probe.level, probe.rng),
    ),
    "motion": Axis(
        "Motion blur",
        "pixels",
        "{} px",
        (0, 5, 10, 15, 20, 30),
        f"The streak is this long, in any direction. The eyes are {EYE_DISTANCE} pixels apart.",
        spoil=lambda picture, probe: degrade.motion_blur(
            picture.pixels, probe.level * probe.zoom, probe.rng
        ),
    ),
}


def is_unchanged(axis: str, level: float) -> bool:
    return axis in AXES and level == AXES[axis].steps[0]
