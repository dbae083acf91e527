"""Sittings: pictures of one head as if taken on different days.

Hair, skin, pose, light, expression, scene and camera all change, so only the face names the head.
"""

from dataclasses import replace

import cv2
import numpy as np

from steadface.samples.samples import Sample
from steadface.stimuli import degrade
from steadface.stimuli.backgrounds import Backgrounds
from steadface.stimuli.heads import EXPRESSIONS, Head
from steadface.stimuli.identity import Identity
from steadface.stimuli.looks import Looks, draw_looks
from steadface.stimuli.renderer import render_head
from steadface.stimuli.view import View

SITTINGS_VERSION = 1  # Raise it whenever a change would change a picture.

_FRAME, _SCALE = 280, 1.2  # The whole canvas, at about its own scale.
_OTHER_DAYS = 1 << 40  # Identities from here on only lend their hairstyles.


def sitting(identity: int, day: int, scenes: Backgrounds) -> Sample:
    """One picture, with landmarks that err as a detector's do. It depends on its numbers alone."""
    rng = np.random.default_rng([identity, day, scenes.seed])
    person = Identity(identity, 0)
    view = View(
        yaw=rng.normal(0, 13),
        pitch=rng.normal(0, 7),
        roll=rng.normal(0, 5),
        scale=_SCALE,
        light_azimuth=rng.normal(0, 35),
        light_elevation=rng.normal(20, 20),
        expression=str(rng.choice(EXPRESSIONS)),
    )
    rendering = render_head(Head._from_looks(person, _on_the_day(person, rng)), view, _FRAME)
    pixels = _photographed(rendering.over(scenes.draw(int(rng.integers(1 << 30)), _FRAME)), rng)
    return Sample(pixels, str(identity), landmarks=rendering.landmarks + rng.normal(0, 1.3, (5, 2)))


def _on_the_day(person: Identity, rng: np.random.Generator) -> Looks:
    looks = draw_looks(person)
    lenders = (Identity(_OTHER_DAYS + int(number), 0) for number in rng.integers(1 << 30, size=99))
    lender = next(one for one in lenders if (one.male > 0.5) == (person.male > 0.5))
    return replace(
        looks,
        hairstyle=draw_looks(lender).hairstyle,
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
