"""Saved audits and template books rest on these heads, so a release may not change them."""

import numpy as np
from PIL import Image
from support.stored import SAMPLES

from steadface.stimuli.backgrounds import Backgrounds
from steadface.stimuli.heads import ALBEDOS, make_head
from steadface.stimuli.renderer import render_head
from steadface.stimuli.variation import draw_view

SAMPLE = SAMPLES / "heads.png"


def draw_sample():
    pictures = []
    for number in range(6):
        head = make_head(number, ALBEDOS[number % 3])
        view = draw_view(2, np.random.default_rng(number))
        pictures.append(render_head(head, view, 64).over(Backgrounds("natural").draw(number, 64)))
    return np.hstack(pictures)


def test_heads_views_and_backgrounds_are_those_of_the_first_release():
    change = np.abs(draw_sample().astype(int) - np.asarray(Image.open(SAMPLE)))
    assert np.mean(change > 3) < 0.001  # Other processors and decoders round differently.
