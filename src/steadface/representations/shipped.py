"""The thresholds that ship with the named models."""

from steadface.base.digests import digest
from steadface.samples.align import ALIGNMENT_VERSION
from steadface.scores.calibration import Calibration, read_shipped


def shipped_key(fingerprint: str | None) -> str:
    """A calibration holds for one model, and for one way of aligning faces."""
    return digest(fingerprint, ALIGNMENT_VERSION)


def shipped_calibration(fingerprint: str | None) -> Calibration | None:
    key = shipped_key(fingerprint)
    return next((one.calibration for one in read_shipped().models.values() if one.key == key), None)
