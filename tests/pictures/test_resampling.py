import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.photos import noise

from steadface.samples import geometry
from steadface.samples.resampling import reduce_by_area, resize_lanczos

sides = st.integers(2, 90)
channels = st.sampled_from([(), (3,)])
margins = st.floats(0, 0.75)


@given(sides, sides, sides, sides, channels)
def test_areas_are_opencvs(first, second, third, fourth, channels):
    (width, old_width), (height, old_height) = sorted([first, second]), sorted([third, fourth])
    pixels = noise(first, (old_height, old_width, *channels))
    expected = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    assert np.array_equal(reduce_by_area(pixels, (width, height)), expected)


@given(sides, sides, st.tuples(sides, sides), channels, st.tuples(*[margins] * 4))
def test_lanczos_is_pillows(width, height, size, channels, margins):
    pixels = noise(width, (height, width, *channels))
    left, top, right, bottom = margins[0], margins[1], width - margins[2], height - margins[3]
    # An axis at a time, since Pillow's releases differ in which comes first.
    picture, lanczos = Image.fromarray(pixels), Image.Resampling.LANCZOS
    across = picture.resize((size[0], height), lanczos, (left, 0, right, height))
    down = picture.resize((width, size[1]), lanczos, (0, top, width, bottom))
    expected = (
        across.resize(size, lanczos, (0, top, size[0], bottom)),
        down.resize(size, lanczos, (left, 0, right, size[1])),
    )
    found = resize_lanczos(pixels, size, (left, top, right, bottom))
    assert any(np.array_equal(found, one) for one in expected)


def test_halving_averages_squares():
    pixels = noise(0, (19, 26, 3))
    means = pixels[:16, :24].reshape(4, 4, 6, 4, 3).mean(axis=(1, 3))
    assert np.abs(geometry.halved(pixels, 2) - means).max() <= 1
