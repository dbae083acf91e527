import numpy as np
import pytest

from steadface.protocols.audit.axes import AXES, EYE_DISTANCE, SIZE
from steadface.protocols.audit.levels import DESIGNS, Design, Levels
from steadface.protocols.audit.matching import Matching, match
from steadface.protocols.audit.subjects import CONTROL
from steadface.protocols.audit.suite import tabulate

SMALL = Design((2,), ("natural",), (8,), train=1, test=1)


@pytest.fixture(scope="module")
def matching():
    return Matching(faces=4)


def along(matching, axis):
    return [matching.examples[one] for one in matching.conditions if one.axis == axis]


def pixels(pictures):
    return np.array([picture.pixels() for picture in pictures])


def test_the_paper_suite_has_the_papers_67_200_pictures():
    suite = Levels(DESIGNS["paper"])
    scenes = {(condition.level, condition.background) for condition in suite.conditions}
    assert (len(suite.conditions), len(scenes) * suite.pictures_a_condition) == (112, 67_200)


def test_a_conditions_pictures_depend_on_it_and_the_seed_alone():
    alone = pixels(Levels(SMALL).pictures(2, ["natural"])["natural"])
    kinds = ["noise", "natural"]
    among_others = Levels(SMALL, levels=[0, 2], kinds=kinds, faces=[2]).pictures(2, kinds)
    np.testing.assert_array_equal(pixels(among_others["natural"]), alone)
    assert len(np.unique(alone[:, :20], axis=0)) == 16  # No background comes twice.
    other_seed = pixels(Levels(SMALL, seed=1).pictures(2, ["natural"])["natural"])
    assert (other_seed != alone).any(axis=(1, 2)).all()


def test_the_control_sees_the_head_and_not_the_background():
    black, noise = Levels(SMALL, kinds=["none", "noise"]).pictures(2, ["none", "noise"]).values()
    assert [one.columns for one in black] == [one.columns for one in noise]


@pytest.mark.parametrize("axis", AXES)
def test_each_axis_starts_at_the_enrolled_picture_and_moves_away(matching, axis):
    first, *others = (picture.pixels().astype(float) for picture in along(matching, axis))
    head = list(AXES).index(axis) % 4
    np.testing.assert_array_equal(first, matching._enrolled[head].pixels())
    distances = [np.abs(other - first).mean() for other in others]
    assert 0 < distances[0] < distances[-1]


def test_units_are_real(matching):
    def eyes(picture):
        right, left = picture.landmarks[:2] @ (1, 1j)
        return left - right, (left + right) / 2

    (line, _), *_, (rolled, _) = map(eyes, along(matching, "roll"))
    assert abs(line) == pytest.approx(EYE_DISTANCE, rel=0.12)
    assert abs(np.angle(rolled / line, deg=True)) == pytest.approx(90, abs=0.1)
    (_, middle), *_, (_, moved) = map(eyes, along(matching, "position"))
    assert abs(moved - middle) == pytest.approx(0.2 * SIZE, abs=0.1)
    (line, _), *_, (scaled, _) = map(eyes, along(matching, "scale"))
    assert abs(scaled / line) == pytest.approx(2, abs=0.01)


def test_a_match_is_missed_if_the_probe_or_its_enrolment_was():
    gallery, probes = np.array([[0], [0], [20], [30]]), np.array([[1], [10], [0], [21]])
    rows = match(CONTROL, probes, np.arange(4) == 2, gallery, np.arange(4) == 1)
    best = tabulate(rows).best_matches()
    assert best.missed.tolist() == [False, True, True, False]
    assert best.people[[0, 3], 1].tolist() == [0, 2]
