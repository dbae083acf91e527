"""The ``axes`` suite: enrol one frontal picture of each head, then match changed pictures."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial

import numpy as np

from steadface.base.errors import InputError, check_choice
from steadface.base.runtime import parallel_map
from steadface.base.storage import PathLike
from steadface.protocols.audit.axes import AXES, BACKDROP, SIZE, Probe
from steadface.protocols.audit.results import Condition
from steadface.protocols.audit.studio import Studio, sample_of
from steadface.protocols.audit.subjects import Advance, Tested, show
from steadface.protocols.audit.suite import Suite, trial_rows
from steadface.samples.samples import Sample, Samples
from steadface.stimuli.cast import Cast

USUAL_HEADS = 50
MOST_HEADS = 500


class Matching(Suite):
    """Every axis, or those in ``axes``, with one probe of each head at each step."""

    def __init__(
        self,
        *,
        axes: Sequence[str] = (),
        faces: int | None = None,
        albedo: str = "own",
        objects: PathLike | None = None,
        folder: PathLike | None = None,
        seed: int = 0,
    ) -> None:
        offered = [name for name, axis in AXES.items() if objects is None or not axis.needs_face]
        for name in axes:
            check_choice("axis", name, offered)
        cast = Cast(objects, albedo)
        if faces is None:
            faces = cast.at_most(USUAL_HEADS)
        elif not 2 <= faces <= MOST_HEADS:
            raise InputError(f"faces must be from 2 to {MOST_HEADS}, not {faces}")
        conditions = [
            Condition(name, step, axis.unit, "natural" if name == "background" else "none", faces)
            for name, axis in AXES.items()
            if name in (axes or offered)
            for step in axis.steps
        ]
        super().__init__(conditions, Studio(faces, cast, SIZE), {}, folder, seed)
        self.pictures_a_condition = faces
        self._galleries: dict[Tested, tuple[np.ndarray, np.ndarray]] = {}

    def example(self, condition: Condition) -> Sample:
        return self._draw(condition, list(AXES).index(condition.axis) % condition.faces)

    def pictures(self, condition: Condition) -> list[Sample]:
        """One picture of each head."""
        return list(parallel_map(partial(self._draw, condition), range(condition.faces)))

    def _draw(self, condition: Condition, head: int) -> Sample:
        axis = AXES[condition.axis]
        rng = np.random.default_rng([*condition.axis.encode(), head, self.seed])
        probe = Probe(head, condition.level, rng)
        rendering = self.studio.render(head, axis.view_of(probe))
        scene = np.full((SIZE, SIZE, 3), BACKDROP, np.uint8)
        if condition.background == "natural":
            index = axis.steps.index(condition.level) * condition.faces + head
            photograph = self.backgrounds["natural"].draw(index, SIZE).astype(np.float32)
            scene = np.rint(scene + (photograph - scene) * condition.level / 100).astype(np.uint8)
        return sample_of(rendering, axis.spoil(rendering.over(scene), rendering, probe))

    @cached_property
    def _enrolled(self) -> list[Sample]:
        return self.pictures(self.conditions[0])  # Every axis starts from the same pictures.

    def _stages(self) -> Iterable[list[Condition]]:
        return ([condition] for condition in self.conditions)

    def _run_stage(self, missing: list[tuple[Tested, Condition]], advance: Advance) -> None:
        condition = missing[0][1]
        unchanged = condition.level == AXES[condition.axis].steps[0]
        pictures = self._enrolled if unchanged else self.pictures(condition)
        aligned = cache(partial(show, pictures))
        for tested, _ in missing:
            if tested not in self._galleries:
                self._galleries[tested] = _encode(tested, show(self._enrolled, tested.align))
            gallery = self._galleries[tested]
            probes = gallery if unchanged else _encode(tested, aligned(tested.align))
            self._keep(tested, condition, match(tested, *probes, *gallery))
            advance(condition.faces)


def match(
    tested: Tested, probes: np.ndarray, missed: np.ndarray, gallery: np.ndarray, absent: np.ndarray
) -> np.ndarray:
    """Each probe against each enrolled head. It is missed if its face or its enrolment was."""
    heads = np.arange(len(probes))
    votes = np.full((len(heads), len(heads)), np.nan)
    if (asked := ~(missed | absent)).any():
        votes[np.ix_(asked, ~absent)] = tested.similarity(probes[asked], gallery[~absent])
    return trial_rows(0, heads, heads, heads, votes)


def _encode(tested: Tested, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    return tested.vectors(samples, lambda count: None), samples.missed
