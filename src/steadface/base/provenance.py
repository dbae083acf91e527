"""What a saved result records about its own making."""

import platform
from importlib.metadata import version
from typing import Any

import msgspec

from steadface.base.sharing import shareable

_LIBRARIES = (
    "steadface",
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "pillow",
)


class Provenance(msgspec.Struct, frozen=True):
    settings: dict[str, Any]
    seed: int
    versions: dict[str, str]
    data_checksum: str


def record(settings: dict[str, Any], seed: int, data_checksum: str) -> Provenance:
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    return shareable(Provenance(settings, seed, versions, data_checksum))
