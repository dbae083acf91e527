import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.photos import noise

from steadface.base.errors import InputError
from steadface.samples import crops


@pytest.mark.parametrize(
    "typed",
    ["face", " FACE ", "80,60,170,190", "80 60 170 190", "(80; 60; 170; 190)", [80, 60, 170, 190]],
)
def test_ways_to_type_a_crop(typed):
    assert crops.parse_crop(typed) == (80, 60, 170, 190)


@pytest.mark.parametrize("typed", ["", "head", "1,2,3", "9,9,9,20", "0,0,251,9", "nan,0,9,9", 5])
def test_bad_crops_are_refused(typed):
    with pytest.raises(InputError, match="crop"):
        crops.parse_crop(typed)


def test_a_box_scales_with_the_picture():
    canvas, large = noise(0, (250, 250, 3)), noise(1, (500, 750))
    assert np.array_equal(crops.cut(canvas, crops.NAMED_CROPS["face"]), canvas[60:190, 80:170])
    assert np.array_equal(crops.cut(large, crops.NAMED_CROPS["face"]), large[120:380, 240:510])


def test_nothing_outside_the_box_is_blended_in():
    canvas = np.full((250, 250), 255, np.uint8)
    canvas[60:190, 80:170] = 40
    assert (crops.cut(canvas, crops.NAMED_CROPS["face"], (31, 47)) == 40).all()


def test_a_square_keeps_the_proportions():
    expected = np.zeros((100, 100), np.uint8)
    expected[:, 25:75] = 200
    tall = np.full((80, 40), 200, np.uint8)
    assert np.array_equal(crops.cut_to_square(tall, crops.WHOLE, 100), expected)


@given(st.integers(2, 300), st.integers(2, 300), st.floats(0, 240), st.floats(1.5, 10))
def test_any_box_of_any_picture_can_be_cut(height, width, start, length):
    box = crops.parse_crop((start, start, start + length, start + length))
    cut = crops.cut(np.full((height, width), 77, np.uint8), box, (5, 7))
    assert np.array_equal(cut, np.full((7, 5), 77))
