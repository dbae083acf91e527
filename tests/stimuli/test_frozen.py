"""Saved audits and template books rest on these heads, so they change only with their version."""

import numpy as np
from PIL import Image
from support.stored import SAMPLES

from steadface.representations import validation
from steadface.samples.samples import open_samples
from steadface.stimuli.camera.backgrounds import Backgrounds
from steadface.stimuli.heads.head import HEADS_VERSION, Head
from steadface.stimuli.heads.sittings import SITTINGS_VERSION, Sitting, sitting
from steadface.stimuli.heads.traits import ALBEDOS
from steadface.stimuli.rendering.renderer import render_head
from steadface.stimuli.variation import draw_view

SAMPLE = SAMPLES / f"heads-{HEADS_VERSION}.png"


def draw_sample():
    pictures = []
    for number in range(6):
        head = Head(number, ALBEDOS[number % 3])
        view = draw_view(2, np.random.default_rng(number))
        pictures.append(render_head(head, view, 64).over(Backgrounds("natural").draw(number, 64)))
    return np.hstack(pictures)


def draw_sittings():
    days = [Sitting(number, 0, Backgrounds("natural")) for number in range(3)]
    changes = {"wear": "mask"}, {"wear": "sunglasses"}, {"lamp": "hard", "yaw": 60}
    samples = [day.photograph(day.render(**one)) for day, one in zip(days, changes, strict=True)]
    canvases = np.hstack([sample.canvas() for sample in samples])
    return np.asarray(Image.fromarray(canvases).reduce(5))


def test_the_sittings_that_ship_are_those_that_would_be_rendered():
    """If not, run tools/render_sittings.py."""
    canvases, people = validation._sittings(2)
    fresh = open_samples([sitting(int(people[-1]), 2, Backgrounds("natural"))], "truth")
    assert len(canvases) == 48 and len(set(people)) == 16
    assert np.abs(next(fresh.canvases()).astype(int) - canvases[-1]).mean() < 0.7
    with np.load(validation.SITTINGS) as stored:
        assert stored["versions"].tolist() == [HEADS_VERSION, SITTINGS_VERSION]


def test_sittings_are_those_of_their_version():
    stored = np.asarray(Image.open(SAMPLES / f"sittings-{SITTINGS_VERSION}.png"))
    assert np.abs(draw_sittings().astype(int) - stored).mean() < 0.7  # JPEG magnifies rounding.


def test_heads_views_and_backgrounds_are_those_of_their_version():
    change = np.abs(draw_sample().astype(int) - np.asarray(Image.open(SAMPLE)))
    assert np.mean(change > 3) < 0.001  # Other processors and decoders round differently.


def test_a_seed_keeps_the_outline_and_colouring_of_the_first_release():
    change = np.abs(draw_sample().astype(int) - np.asarray(Image.open(SAMPLES / "heads-1.png")))
    assert np.mean(change > 30) < 0.02
