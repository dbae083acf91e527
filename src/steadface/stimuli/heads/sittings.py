"""Sittings: pictures of one head as if taken on different days.

Hair, skin, pose, light, expression, scene and camera all change, so only the face names the head.
The amounts give three trained networks the error rates that they have on LFW's training people.
"""

import io
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from PIL import Image

from steadface.samples.samples import Sample
from steadface.stimuli.camera import degrade
from steadface.stimuli.camera.backgrounds import Backgrounds
from steadface.stimuli.heads.appearance import Appearance
from steadface.stimuli.heads.head import EXPRESSIONS, Head
from steadface.stimuli.heads.identity import Identity
from steadface.stimuli.heads.paint import skin_colour
from steadface.stimuli.heads.traits import appearance_of
from steadface.stimuli.rendering.picture import Rendering
from steadface.stimuli.rendering.renderer import render_head
from steadface.stimuli.rendering.solid import Solid
from steadface.stimuli.rendering.view import View

SITTINGS_VERSION = 4  # Raise it whenever a change would change a picture.

FRAME, SCALE = 280, 1.2  # The whole canvas, at about its own scale.
EYE_DISTANCE = 43  # In pixels, for the mean head.
_MID_SKIN = 0.42  # Its green, in linear light.
# A frontal head's landmarks about their mean, and YuNet's usual errors on it, as x + iy in pixels.
_FRONTAL = np.array([-21.9 - 26.2j, 21.9 - 26.2j, 4.6j, -16.6 + 23.9j, 16.6 + 23.9j])
_BIAS = np.array([-1 + 2j, 1 + 2j, -3j, -3 - 3j, 3 - 3j])
_PULL = 0.2  # It draws a turned head's points this far towards the frontal ones.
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
            yaw=rng.normal(0, 16),
            pitch=rng.normal(0, 7.5),
            roll=rng.normal(0, 5),
            scale=SCALE,
            light_azimuth=rng.normal(0, 30),
            light_elevation=rng.normal(20, 15),
            expression=str(rng.choice(EXPRESSIONS)),
            expression_strength=rng.random(),
            wear_style=int(rng.integers(1 << 30)),
        )
        self.scene = scenes.draw(int(rng.integers(1 << 30)), FRAME)
        self._camera = int(rng.integers(1 << 62))
        person = Identity(identity, seed)
        self.head = solid or Head._from_appearance(person, _on_the_day(person, albedo, rng))
        # A camera exposes for the face, in part.
        tone = self.head.skin_tone
        self._exposure = 1.0 if tone is None else (_MID_SKIN / skin_colour(tone, 0)[1]) ** 0.18

    def render(self, **changes: Any) -> Rendering:
        """The day's view, with ``changes`` to its fields."""
        return render_head(self.head, replace(self.view, **changes), FRAME)

    def photograph(
        self, rendering: Rendering, behind: np.ndarray | None = None, camera: int = 0
    ) -> Sample:
        """Through one of the day's cameras, with landmarks that err as a detector's do."""
        file, landmarks = self.jpeg(rendering, behind, camera)
        return Sample(np.array(Image.open(io.BytesIO(file))), self.person, landmarks=landmarks)

    def jpeg(
        self, rendering: Rendering, behind: np.ndarray | None = None, camera: int = 0
    ) -> tuple[bytes, np.ndarray | None]:
        """The :meth:`photograph` as the camera's file, and its landmarks."""
        rng = np.random.default_rng(self._camera + camera)
        pixels = rendering.over(self.scene if behind is None else behind)
        file = _photographed(pixels, self._exposure, rng)
        return file, _detected(rendering, rng) if len(rendering.landmarks) else None


def sitting(identity: int, day: int, scenes: Backgrounds) -> Sample:
    one = Sitting(identity, day, scenes)
    return one.photograph(one.render())


def _on_the_day(person: Identity, albedo: str, rng: np.random.Generator) -> Appearance:
    appearance = appearance_of(person, albedo)
    lenders = (Identity(_OTHER_DAYS + int(number), 0) for number in rng.integers(1 << 30, size=99))
    lender = next(one for one in lenders if (one.male > 0.5) == (person.male > 0.5))
    return replace(
        appearance,
        hairstyle=appearance_of(lender, albedo).hairstyle,
        tone=float(np.clip(appearance.tone + rng.normal(0, 0.04), 0, 1)),
        undertone=appearance.undertone + rng.normal(0, 0.2),
        make_up=appearance.make_up * rng.uniform(0.3, 1.2),
        texture_offset=(rng.random(), rng.random()),
        beard=min(appearance.beard * rng.uniform(0.5, 1.3), 1),
    )


def _photographed(pixels: np.ndarray, exposure: float, rng: np.random.Generator) -> bytes:
    """Under uneven light and through a camera: its curve, colour cast, blur, noise and JPEG."""
    knots = rng.normal(1, 0.06, (10, 10)).astype(np.float32)
    light = cv2.resize(knots, (FRAME, FRAME), interpolation=cv2.INTER_CUBIC)
    lit = cv2.multiply(pixels, cv2.merge([light] * 3), dtype=cv2.CV_8U)

    gamma = 1.2 * rng.lognormal(0, 0.16)
    gains = exposure * rng.lognormal(0, 0.12) * rng.lognormal(0, 0.032, 3)
    curve = 160 * (np.arange(256)[:, None, None] * gains / 160) ** gamma
    curve = np.where(curve > 200, 200 + 55 * np.tanh((curve - 200) / 55), curve)  # Soft highlights.
    exposed = cv2.LUT(lit, np.rint(curve).astype(np.uint8))

    soft = cv2.GaussianBlur(exposed, (0, 0), rng.uniform(0.3, 0.9))
    noisy = degrade.add_noise(soft, rng.uniform(0, 3), rng)
    return degrade.jpeg_file(noisy, int(rng.integers(70, 96)))


def _detected(rendering: Rendering, rng: np.random.Generator) -> np.ndarray:
    """Where a detector would put the landmarks. A profile's true ones fix no scale or tilt."""
    view, true = rendering._view, rendering.landmarks @ (1, 1j)
    errors = rng.normal(0, 1.9, (5, 2)) @ (1, 1j)
    errors[2:] *= 2.5 if "mask" in view.wear else 1
    errors[:2] *= 1.5 if "sunglasses" in view.wear else 1
    placed = view.scale / SCALE * np.exp(-1j * np.radians(view.roll + view.rotate))
    found = true + _PULL * (true.mean() + placed * _FRONTAL - true) + placed * (_BIAS + errors)
    return np.column_stack([found.real, found.imag])
