"""Which way a head is turned, from its landmarks."""

import msgspec
import numpy as np
from scipy.spatial.transform import Rotation

from steadface.representations.landmarks.layout import PLACES


class Pose(msgspec.Struct, frozen=True):
    """In degrees, as seen in the picture, with the signs of a rendered head's."""

    yaw: float  # Positive turns the nose to the right.
    pitch: float  # Positive lifts the nose.
    roll: float  # Positive is anticlockwise.


def estimate_pose(landmarks: np.ndarray) -> Pose:
    """The turn of the base head whose flat projection comes nearest to ``landmarks``."""
    upwards = (landmarks - landmarks.mean(axis=0)) * (1, -1)
    projection = np.linalg.lstsq(PLACES - PLACES.mean(axis=0), upwards)[0].T
    left, _, right = np.linalg.svd(projection, full_matrices=False)
    across, up = left @ right  # The nearest rows that a rotation can have.
    turn = Rotation.from_matrix([across, up, np.cross(across, up)])
    nod, yaw, roll = turn.as_euler("xyz", degrees=True).tolist()
    return Pose(round(yaw, 1), round(-nod, 1), round(roll, 1))
