import cv2
import numpy as np
import pytest
from support.photos import portrait

from steadface.samples.measures import measure
from steadface.samples.samples import Sample, open_samples


def measured(pixels, landmarks):
    return measure(open_samples([Sample(pixels, landmarks=landmarks)], "truth").items[0])


def test_each_measure_follows_its_own_cause():
    pixels, landmarks = portrait(0, 192)
    plain = measured(pixels, landmarks)
    assert measured(*portrait(0, 96))["face_size"] == pytest.approx(
        plain["face_size"] / 2, rel=0.02
    )
    dim = measured(pixels // 2, landmarks)
    assert dim["brightness"] == pytest.approx(plain["brightness"] / 2, abs=1)
    assert dim["sharpness"] == pytest.approx(plain["sharpness"], rel=0.15)
    assert (
        measured(cv2.GaussianBlur(pixels, (0, 0), 2), landmarks)["sharpness"]
        < plain["sharpness"] / 2
    )


@pytest.mark.parametrize("yaw", [0, -20, 35])
def test_yaw_is_near_the_true_one_at_any_roll(yaw):
    assert measured(*portrait(0, 96, yaw=yaw, roll=15))["yaw"] == pytest.approx(abs(yaw), abs=9)


def test_a_missed_face_has_no_measures():
    assert np.isnan(list(measure(Sample(np.zeros((9, 9)), missed=True)).values())).all()
