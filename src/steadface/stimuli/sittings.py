"""Sittings: pictures of one head as if taken on different days.

Hair, skin, pose, light, expression, scene and camera all change, so only the face names the head.
"""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from steadface.samples.samples import Sample
from steadface.stimuli import degrade
from steadface.stimuli.backgrounds import Backgrounds
from steadface.stimuli.heads import EXPRESSIONS, Head
from steadface.stimuli.identity import Identity
from steadface.stimuli.looks import Looks
from steadface.stimuli.renderer import render_head
from steadface.stimuli.rendering import Rendering
from steadface.stimuli.solid import Solid
from steadface.stimuli.traits import looks_of
from steadface.stimuli.view import View

SITTINGS_VERSION = 2  # Raise it whenever a change would change a picture.

FRAME, SCALE = 280, 1.2  # The whole canvas, at about its own scale.
EYE_DISTANCE = 43  # In pixels, for the mean head.
_OTHER_DAYS = 1 << 40  # Identities from here on only lend their hairstyles.


class Sitting:
    """One head on one day, or ``solid`` in its place. It depends on its numbers alone."""

    def __init__(
        self,
        identity: int,
        day: int,
        scenes: Backgrounds,
        seed: int = 0,
        albedo: str = "own",
        solid: Solid | None = None,
    ) -> None:
        rng = np.random.default_rng([identity, day, scenes.seed])
        self.person = str(identity)
        self.view = View(
            yaw=rng.normal(0, 13),
            pitch=rng.normal(0, 7),
            roll=rng.normal(0, 5),
            scale=SCALE,
            light_azimuth=rng.normal(0, 35),
            light_elevation=rng.normal(20, 20),
            expression=str(rng.choice(EXPRESSIONS)),
            wear_style=int(rng.integers(1 << 30)),
        )
        self.scene = scenes.draw(int(rng.integers(1 << 30)), FRAME)
        self._camera = int(rng.integers(1 << 62))
        person = Identity(identity, seed)
        self.head = solid or Head._from_looks(person, _on_the_day(person, albedo, rng))

    def render(self, **changes: Any) -> Rendering:
        """The day's view, with ``changes`` to its fields."""
        return render_head(self.head, replace(self.view, **changes), FRAME)

    def photograph(self, rendering: Rendering, behind: np.ndarray | None = None) -> Sample:
        """Through the day's camera, with landmarks that err as a detector's do."""
        rng = np.random.default_rng(self._camera)
        pixels = _photographed(rendering.over(self.scene if behind is None else behind), rng)
        if not len(rendering.landmarks):
            return Sample(pixels, self.person)
        landmarks = rendering.landmarks + rng.normal(0, 1.3, (5, 2))
        return Sample(pixels, self.person, landmarks=landmarks)


def sitting(identity: int, day: int, scenes: Backgrounds) -> Sample:
    one = Sitting(identity, day, scenes)
    return one.photograph(one.render())


def _on_the_day(person: Identity, albedo: str, rng: np.random.Generator) -> Looks:
    looks = looks_of(person, albedo)
    lenders = (Identity(_OTHER_DAYS + int(number), 0) for number in rng.integers(1 << 30, size=99))
    lender = next(one for one in lenders if (one.male > 0.5) == (person.male > 0.5))
    return replace(
        looks,
        hairstyle=looks_of(lender, albedo).hairstyle,
        tone=float(np.clip(looks.tone + rng.normal(0, 0.04), 0, 1)),
        undertone=looks.undertone + rng.normal(0, 0.2),
        make_up=looks.make_up * rng.uniform(0.3, 1.2),
        beard=min(looks.beard * rng.uniform(0.5, 1.3), 1),
        texture_offset=(rng.random(), rng.random()),
    )


def _photographed(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Through a camera: its curve, exposure, colour cast, blur and noise."""
    gamma, gains = rng.lognormal(0, 0.2), rng.lognormal(0, 0.15) * rng.lognormal(0, 0.05, 3)
    curve = 255 * np.linspace(0, 1, 256)[:, None, None] ** gamma * gains
    exposed = cv2.LUT(pixels, curve.clip(0, 255).astype(np.uint8))
    return degrade.add_noise(cv2.GaussianBlur(exposed, (0, 0), rng.uniform(0.5, 1.3)), 2, rng)
