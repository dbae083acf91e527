"""Who a head is: sex, age, ancestry and build, and the shape of the face that follows."""

import zlib
from dataclasses import dataclass

import numpy as np

from steadface.stimuli.mesh import Part, base_mesh


@dataclass(frozen=True)
class Identity:
    number: int
    seed: int

    def stream(self, attribute: str) -> np.random.Generator:
        """Each attribute has its own random numbers, so that changing one changes no other."""
        return np.random.default_rng([zlib.crc32(attribute.encode()), self.number, self.seed])

    @property
    def male(self) -> float:
        """0 to 1. Even numbers are women and odd ones men, so that a few heads hold both."""
        blend = 0.35 * self.stream("sex").beta(1, 3)
        return 1 - blend if self.number % 2 else blend

    @property
    def old(self) -> float:
        """0 is about 25 years and 1 about 90."""
        return 0.8 * self.stream("age").beta(0.9, 1.4)

    @property
    def ancestry(self) -> np.ndarray:
        """Shares of MakeHuman's African, Asian and European shapes."""
        return self.stream("ancestry").dirichlet([0.35] * 3)

    @property
    def fat(self) -> float:
        return float(np.clip(self.stream("build").normal(0, 0.45), -1, 1))


def shape_cage(identity: Identity) -> np.ndarray:
    """The cage of one person, in the base head's place and size so that neither tells who it is."""
    mesh = base_mesh()
    male, old, fat = identity.male, identity.old, identity.fat
    sex_and_age = np.outer([1 - male, male], [1 - old, old]).ravel()
    local = identity.stream("features").normal(size=len(mesh.spreads)).clip(-2.5, 2.5)
    ends = np.maximum(np.outer(local * mesh.spreads, [-1, 1]), 0)

    shift = np.einsum("ak,akvc->vc", np.outer(identity.ancestry, sex_and_age), mesh.ancestries)
    shift += np.einsum("k,kvc->vc", abs(fat) * sex_and_age, mesh.weights[int(fat > 0)])
    shift += (mesh.axes @ ends.ravel().astype(np.float32)).reshape(-1, 3)
    cage = mesh.cage + shift / 1000

    eyes = np.isin(mesh.parts, (Part.RIGHT_EYE, Part.LEFT_EYE))
    above_neck = mesh.cage[:, 1] > 6.3
    scale = np.prod(mesh.cage[above_neck].std(axis=0) / cage[above_neck].std(axis=0)) ** (1 / 3)
    placed = (cage - cage[eyes].mean(axis=0)) * scale + mesh.cage[eyes].mean(axis=0)
    return placed.astype(np.float32)
