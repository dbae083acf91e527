import numpy as np
import pytest

from steadface import Head, InputError


def changed_at_landmarks(head, wear, **view):
    bare, worn = (head.render(size=160, scale=1.6, wear=one, **view) for one in ("nothing", wear))
    np.testing.assert_array_equal(worn.landmarks, bare.landmarks)
    columns, rows = np.rint(bare.landmarks).astype(int).T
    return (bare.depth - worn.depth)[rows, columns] > 0.005


@pytest.mark.parametrize(
    ("number", "view"),
    [
        (0, {}),
        (1, {"yaw": 25, "wear_style": 1}),
        (2, {"pitch": -15, "expression": "surprise", "wear_style": 5}),
        (7, {"yaw": -20, "roll": 40, "expression": "pucker", "wear_style": 8}),
    ],
)
def test_each_thing_hides_its_own_landmarks_in_any_pose(number, view):
    head = Head(number, "own")
    mask, dark, clear = (
        changed_at_landmarks(head, wear, **view) for wear in ("mask", "sunglasses", "glasses")
    )
    assert mask.tolist() == [False, False, True, True, True]
    assert dark.tolist() == [True, True, False, False, False]
    assert not clear.any()


@pytest.mark.parametrize("number", range(6))
def test_no_skin_breaks_through_a_mask(number):
    picture = Head(number).render(scale=2, wear="mask", expression="laugh")
    (_, top), (left, _), (right, bottom) = np.rint(picture.landmarks[2:]).astype(int)
    red, _, blue = picture.pixels[top - 4 : bottom + 14, left - 8 : right + 8].T
    assert (blue > red).all()


def test_glasses_reach_back_to_the_ears():
    head = Head(3, "shared")
    bare, worn = (head.render(yaw=90, scale=2, wear=one) for one in ("nothing", "glasses"))
    columns = np.flatnonzero((bare.depth - worn.depth > 0.005).any(axis=0))
    assert np.ptp(columns) > 0.7 * 200 * 2 / 4.8  # Over 7 cm, in a frame 48 cm wide at scale 1.


@pytest.mark.parametrize("solid", [Head(3, "shared"), Head.from_class("paperclips", 0)])
def test_a_hard_lamp_leaves_shadows_black(solid):
    soft, hard = (solid.render(lamp=one, light_azimuth=90, grey=True) for one in ("soft", "hard"))
    assert np.percentile(hard.pixels[hard.inner_face], 20) < 20
    assert np.percentile(soft.pixels[soft.inner_face], 20) > 60


def test_objects_wear_nothing():
    with pytest.raises(InputError, match="for heads"):
        Head.from_class("chairs", 0).render(wear="mask")
