"""What an evaluation reports. The fields are the keys of ``results.json``.

Rates are fractions, and ``_low`` and ``_high`` bound their 95% intervals.
"""

from collections import Counter
from collections.abc import Callable
from typing import Self

import msgspec
from msgspec.structs import replace

from steadface.base.provenance import Provenance
from steadface.base.results import Result
from steadface.samples.samples import Skipped
from steadface.scores.discarding import DiscardCurve
from steadface.scores.gate import GateSummary
from steadface.scores.stored import Stored
from steadface.scores.thresholds import LEAST_DIGITS

VERSION = 2
ALL_PAIRS = "all"
DUPLICATE, MISLABELLED = "duplicate", "mislabelled"
EDITED_COPY, SAME_PERSON = "edited_copy", "same_person"


class Difference(msgspec.Struct, frozen=True):
    difference: float
    low: float
    high: float
    real: bool  # Whether the interval, which allows for the other tests made, leaves out 0.


class Group(msgspec.Struct, frozen=True, kw_only=True):
    """The pairs whose two pictures have these ``values``, at the model's one threshold."""

    column: str
    group: str
    values: tuple[str, str]
    people: int | None = None  # None for a mix, or where they are not known.
    pictures: int | None
    failed_to_acquire: int | None
    genuine: int
    impostor: int
    fnmr: float | None = None  # None without such pairs.
    fnmr_low: float | None = None
    fnmr_high: float | None = None
    fnmr_gap: Difference | None = None  # Less the rate of the column's other pairs.
    fmr: float | None = None
    fmr_low: float | None = None
    fmr_high: float | None = None
    fmr_gap: Difference | None = None  # For one group, less that within the other groups.


class Ratio(msgspec.Struct, frozen=True):
    """The rate of the ``worst`` group over that of the ``best``. None stands for infinity."""

    worst: str
    best: str
    ratio: float | None
    low: float
    high: float | None


class Disparity(msgspec.Struct, frozen=True):
    """How the groups of a column differ, on the pairs whose two pictures are of one group."""

    column: str
    fnmr_ratio: Ratio | None  # None if there are no two groups, or no errors.
    fmr_ratio: Ratio | None
    fmr_within: float | None = None  # Of all those impostor pairs together.
    threshold: float | None = None  # The most lenient that holds the target FMR in every group.
    fnmr: float | None = None  # Of all genuine pairs, at that threshold.


class SearchPoint(msgspec.Struct, frozen=True, kw_only=True):
    """The threshold of a search among so many people, for at most that FPIR."""

    enrolled: int
    fpir: float
    threshold: float
    fnir: float
    fnir_low: float | None = None  # An estimate has no interval.
    fnir_high: float | None = None
    extrapolated: bool = False  # Whether too few strangers scored near the threshold.


class SearchRates(msgspec.Struct, frozen=True, kw_only=True):
    """One against many. A probe that was not acquired is a search, and a miss."""

    enrolled: int  # People.
    pictures: int | None = None  # In the gallery.
    searches: int  # For enrolled people.
    strangers: int = 0  # Searches for others.
    left_out: bool = True  # Whether searches with the right person taken out count as strangers'.
    rank1: float
    rank1_low: float
    rank1_high: float
    rank5: float
    rank5_low: float
    rank5_high: float
    target_fpir: float | None = None  # None, with the rest, if searches are too few.
    threshold: float | None = None
    fpir: float | None = None  # False alarms.
    fpir_low: float | None = None
    fpir_high: float | None = None
    fnir: float | None = None  # Misses.
    fnir_low: float | None = None
    fnir_high: float | None = None
    fpir_at_pair_threshold: float | None = None  # If the one-to-one threshold were used to search.
    curve: list[SearchPoint] = []  # At other FPIRs.
    estimates: list[SearchPoint] = []  # For larger galleries.


class ScoredPair(msgspec.Struct, frozen=True):
    first: str
    second: str
    same: bool
    score: float


class DetCurve(msgspec.Struct, frozen=True):
    """Other operating points, down to the lowest rate that the pairs support."""

    fmr: list[float]
    fnmr: list[float]
    threshold: list[float]


class ModelResult(msgspec.Struct, frozen=True, kw_only=True):
    model: str
    card: str | None = None  # Its file's name, beside the results.
    distance: bool  # Whether scores are distances, accepted at the threshold or *under*.
    heading: str | None = None  # Of its column, in a table of scores.
    input: str | None = None  # The picture's size, and the flags that prepare it.
    similarity: str | None = None  # "cosine", or "own". None where scores were given.
    dimensions: int | None = None
    file_bytes: int | None = None
    genuine: int
    impostor: int
    threshold: float
    target_threshold: float | None = None  # For the target FMR, if `threshold` was given instead.
    digits: int = LEAST_DIGITS  # Significant ones, that the threshold needs when printed.
    fmr: float
    fmr_low: float
    fmr_high: float
    fnmr: float
    fnmr_low: float
    fnmr_high: float
    # Genuine pairs rejected, failures to acquire included. Results of version 1 lack it.
    frr: float | None = None
    frr_low: float | None = None
    frr_high: float | None = None
    eer: float
    eer_low: float
    eer_high: float
    auc: float
    failed_to_acquire: int  # Pictures; or pairs, where only scores were given.
    failed_to_acquire_rate: float
    identification: SearchRates | None
    groups: list[Group]
    disparities: list[Disparity] = []
    discards: list[DiscardCurve] = []
    worst_pairs: list[ScoredPair]
    curve: DetCurve
    fingerprint: str | None
    pairing: dict[str, Stored]

    @property
    def fnir(self) -> float | None:
        """The FNIR of its search. Where too few searches set no threshold, it is that at rank 1."""
        if (found := self.identification) is None:
            return None
        return 1 - found.rank1 if found.fnir is None else found.fnir

    def accepts(self, score: float) -> bool:
        return score <= self.threshold if self.distance else score >= self.threshold


class ModelComparison(msgspec.Struct, frozen=True):
    """The ``first`` model's smoothed rates less the ``second``'s. People weigh the same."""

    first: str
    second: str
    fnmr: Difference
    eer: Difference
    better: str | None  # None for a tie.
    frr: Difference | None = None
    # What shows it to be better: "frr", or with a gallery "fnir", or failing that "eer".
    measure: str | None = None
    fnir: Difference | None = None  # Only with a gallery.


class GateCheck(msgspec.Struct, frozen=True):
    """One test of the gate."""

    model: str
    baseline_model: str
    measure: str  # "fnir", "fnmr", "fmr", "eer", "frr" or "failed_to_acquire_rate".
    before: float
    after: float
    change: Difference  # People weigh the same, and rates at a target FMR are smoothed.
    worse: bool


class Suspect(msgspec.Struct, frozen=True):
    path: str
    kind: str
    person: str
    other: str | None  # The original of a copy, or a picture of whom it resembles.
    other_person: str | None
    peer: str | None = None  # Another picture of `person`, to hold a mislabelled one against.
    score: float | None = None  # Of `path` with `other`, where that shows the fault.


class Evaluation(Result, frozen=True, kw_only=True):
    """The result of :func:`steadface.evaluate`. Its table has a row for each model.

    Attributes
    ----------
    models : list
        Each model's ``threshold``, ``fmr``, ``fnmr``, ``frr`` and ``eer``, with 95% intervals in
        ``_low`` and ``_high``, and its ``identification``, ``groups`` and ``disparities``.
    comparisons : list
        For each two models, the differences of their rates, and which is ``better``.
    passed : bool
        False if a model is worse than the baseline. ``baseline`` lists the tests, and ``gate``
        what they leave open.
    suspects : list
        Pictures that may be copies, or filed under the wrong person.

    Examples
    --------
    >>> import numpy as np, steadface
    >>> people = np.repeat(range(20), 3)
    >>> vectors = np.eye(20)[people] + np.random.default_rng(0).normal(0, 0.05, (60, 20))
    >>> result = steadface.evaluate(steadface.Dataset(vectors=vectors, people=people), fmr=0.01)
    >>> result.to_frame()[["genuine", "impostor", "fnmr"]]
       genuine  impostor  fnmr
    0       60      1710   0.0
    """

    _headline = "source", "target_fmr", "passed"
    _rows = "models"

    version: int = VERSION
    source: str
    protocol: str  # "all" for every pair, or else whose pairs were scored.
    pictures: int | None  # None where only scores were given.
    people: int | None  # None where they are not known.
    target_fmr: float
    threshold: float | None = None  # One that was given, at which the rates are then taken.
    fmr_moved: bool  # Whether the usual rate was too low for these pairs.
    models: list[ModelResult]
    comparisons: list[ModelComparison]
    passed: bool
    baseline: list[GateCheck] | None
    gate: list[GateSummary] = []  # For each model, if there is a baseline.
    suspects: list[Suspect]
    no_face: list[str]
    skipped: list[Skipped]
    provenance: Provenance

    @property
    def gallery(self) -> str | None:
        """The ``COLUMN=VALUE`` that was enrolled, if a gallery was asked for."""
        return self.provenance.settings.get("gallery")

    @property
    def ranked(self) -> list[ModelResult]:
        """The models by their false-reject rates, or with a gallery by their FNIRs, lowest first.

        One that is shown to reject more, person by person, falls behind. So a person with very
        many pictures cannot make a model the best.
        """
        defeats = Counter(
            one.second if one.better == one.first else one.first
            for one in self.comparisons
            if one.measure in ("frr", "fnir")
        )

        def rejected(one: ModelResult) -> float:
            if self.gallery:
                return one.fnir or 0
            # At a given threshold their FMRs differ, and the most lenient would come first.
            return (one.frr or one.fnmr) if self.threshold is None else one.pairing["frr"].value

        return sorted(self.models, key=lambda one: (defeats[one.model], rejected(one), one.eer))

    @property
    def best(self) -> ModelResult:
        """The first of :attr:`ranked`, if only by chance."""
        return self.ranked[0]

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """With other names for the pictures."""

        def pair(one: ScoredPair) -> ScoredPair:
            return replace(one, first=rename(one.first), second=rename(one.second))

        return replace(
            self,
            models=[replace(m, worst_pairs=list(map(pair, m.worst_pairs))) for m in self.models],
            suspects=[
                replace(
                    one,
                    path=rename(one.path),
                    other=one.other and rename(one.other),
                    peer=one.peer and rename(one.peer),
                )
                for one in self.suspects
            ],
            no_face=list(map(rename, self.no_face)),
            skipped=[replace(one, path=rename(one.path)) for one in self.skipped],
        )
