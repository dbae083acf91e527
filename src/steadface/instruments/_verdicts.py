"""What `verify` and `identify` share: which face to use, and the score that counts as a match."""

import math
from collections.abc import Sequence
from pathlib import Path

from steadface.base.errors import InputError, check_choice
from steadface.base.progress import note
from steadface.representations.base import Representation
from steadface.samples.align import Pick
from steadface.samples.samples import Sample, Samples, open_samples
from steadface.scores.calibration import rate_per_comparison, shipped_calibration

DEFAULT_FAR = 0.01


def threshold_for(
    model: Representation, far: float | None, threshold: float | None, comparisons: int = 1
) -> tuple[float, float | None, str | None]:
    """The score that a stranger reaches in any of ``comparisons`` with a chance of ``far``.

    That chance follows it, and then the data that it was measured on.
    """
    if threshold is not None:
        if far is not None:
            raise InputError("give --far or --threshold, not both")
        if not math.isfinite(threshold):
            raise InputError(f"the threshold must be a number, not {threshold}")
        return float(threshold), None, None
    far = DEFAULT_FAR if far is None else far
    rate = rate_per_comparison(far, comparisons)
    calibration = getattr(model, "calibration", None) or shipped_calibration(model._fingerprint())
    if calibration is None:
        raise InputError(
            "this model has no calibration, so give --threshold; named models have one with "
            "their own crop, and so have books learned from ten groups or more"
        )
    if not calibration.covers(rate):
        note(
            f"The threshold is extrapolated, so false accepts may differ from --far. It should "
            f"pass 1 stranger's picture in {1 / rate:,.0f}, and the model was calibrated on "
            f"only enough people to measure 1 in {1 / calibration.rates[-1]:,.0f}."
        )
    return calibration.threshold(rate), far, calibration.measured_on


def open_faces(
    paths: Sequence[Path | Sample], align: str, pick: Pick, strict: bool = True
) -> Samples:
    check_choice("align", align, ("detect", "none"))
    if align == "none" and pick != "largest":
        raise InputError("--face picks among detected faces, so it needs --align detect")
    return open_samples(paths, align=align, pick=pick, strict=strict)


def face_used(photo: Sample) -> tuple[int | None, int | None]:
    """How many faces were found, and which was used. Nothing is known if none was looked for."""
    return (None, None) if photo.face is None else (photo.face.faces_found, photo.face.number)
