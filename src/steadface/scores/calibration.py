"""From a false-accept rate to a threshold, by the scores of pairs of different people."""

from collections.abc import Sequence
from pathlib import Path
from statistics import NormalDist
from typing import Any

import msgspec
import numpy as np

from steadface.base.errors import InputError

SHIPPED = Path(__file__).with_name("calibrations.json")

_RATES = [0.9, 0.7, 0.5, 0.3, 0.2, 0.15] + [10 ** (-step / 4) for step in range(4, 25)]
_LEAST_ACCEPTED = 5  # A quantile counts as measured if this many pairs lie beyond it.


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Thresholds for false-accept rates that fall, with the true-accept rates."""

    measured_on: str
    same_pairs: int
    different_pairs: int
    rates: list[float]
    thresholds: list[float]
    true_accepts: list[float]

    def __post_init__(self) -> None:
        if not len(self.rates) == len(self.thresholds) == len(self.true_accepts) >= 2:
            raise ValueError("the calibration's lists differ in length")
        if not (np.diff([1, *self.rates, 0]) < 0).all():
            raise ValueError("the calibration's rates must fall from 1 to 0")

    def covers(self, rate: float) -> bool:
        """Whether enough pairs were scored to measure so low a rate."""
        return rate >= self.rates[-1]

    def threshold(self, rate: float) -> float:
        """The score that a share ``rate`` of different people's pairs reach.

        Between and beyond the measured rates, the scores are taken to be normal.
        """
        known = [-NormalDist().inv_cdf(known_rate) for known_rate in self.rates]
        scores = self.thresholds
        wanted = -NormalDist().inv_cdf(rate)
        middle = len(known) // 2 - 1
        slope = (scores[-1] - scores[middle]) / (known[-1] - known[middle])
        beyond = wanted - np.clip(wanted, known[0], known[-1])
        return float(np.interp(wanted, known, scores) + slope * beyond)


class Shipped(msgspec.Struct, frozen=True):
    """A named model's calibration. It holds for the model with this fingerprint alone."""

    fingerprint: str
    calibration: Calibration


class ShippedFile(msgspec.Struct, frozen=True):
    version: int
    models: dict[str, Shipped]


def calibrate(scores: np.ndarray, people: Sequence[Any], measured_on: str) -> Calibration | None:
    """Calibrate on a square matrix of all pairs' scores. None if the pairs are too few.

    Each pair of people counts equally, however many pictures they have.
    """
    _, person, pictures = np.unique(np.asarray(people), return_inverse=True, return_counts=True)
    first, second = np.triu_indices(len(person), 1)
    same = person[first] == person[second]
    weights = 1 / (pictures[person[first]] * pictures[person[second]])
    paired = scores[first, second]
    rates = [rate for rate in _RATES if rate * (~same).sum() >= _LEAST_ACCEPTED]
    if len(rates) < 2 or not same.any():
        return None
    thresholds = np.quantile(
        paired[~same], 1 - np.array(rates), weights=weights[~same], method="inverted_cdf"
    )
    true_accepts = np.average(paired[same] >= thresholds[:, None], axis=1, weights=weights[same])
    return Calibration(
        measured_on,
        int(same.sum()),
        int((~same).sum()),
        [float(f"{rate:.4g}") for rate in rates],
        thresholds.astype(float).round(7).tolist(),
        true_accepts.round(4).tolist(),
    )


def read_shipped() -> ShippedFile:
    return msgspec.json.decode(SHIPPED.read_bytes(), type=ShippedFile)


def shipped_calibration(fingerprint: str | None) -> Calibration | None:
    """The calibration measured on LFW View 1 for exactly this model, if there is one."""
    entries = read_shipped().models.values()
    return next((entry.calibration for entry in entries if entry.fingerprint == fingerprint), None)


def rate_per_comparison(far: float, comparisons: int) -> float:
    """The rate at which one of ``comparisons`` independent ones is accepted with chance ``far``."""
    if not 1e-12 <= far < 1:
        raise InputError(f"far is a fraction between 0 and 1, such as 0.01 for 1%, not {far:g}")
    return float(-np.expm1(np.log1p(-far) / comparisons))
