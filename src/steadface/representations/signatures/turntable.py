"""Orbits of rendered objects, each turned from one side to the other."""

from functools import partial

import numpy as np

from steadface.base.errors import InputError
from steadface.representations.signatures.orbits import Orbit
from steadface.stimuli.cast import Cast

_YAWS = range(-90, 91, 10)
_GENERATED = range(1_000_000, 1_000_100)  # Far from those on which the audit tests a model.
_MAX_MESHES = 1000


def object_orbits(cast: Cast) -> list[Orbit]:
    if len(cast.paths) > _MAX_MESHES:
        raise InputError(f"a book takes at most {_MAX_MESHES:,} meshes, not {len(cast.paths):,}")
    numbers = range(len(cast.paths)) or _GENERATED
    return [Orbit(cast.name(one), len(_YAWS), partial(_turned, cast, one)) for one in numbers]


def _turned(cast: Cast, number: int) -> list[np.ndarray]:
    thing, rng = cast.make(number), np.random.default_rng([number, cast.seed])
    return [
        thing.render(
            yaw=yaw,
            pitch=rng.uniform(-20, 20),
            scale=rng.uniform(0.9, 1.4),
            light_azimuth=rng.uniform(-45, 45),
        ).pixels
        for yaw in _YAWS
    ]
