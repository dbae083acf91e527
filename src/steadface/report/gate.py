"""What a gate that has passed leaves open, in sentences."""

from steadface.report.wording import rate, threshold
from steadface.scores.gate import GateSummary

MEASURES = {
    "accuracy": "identification error rate",
    "fnmr": "FNMR",
    "fmr": "FMR",
    "frr": "FRR",
    "fnir": "FNIR",
    "eer": "EER",
    "failed_to_acquire_rate": "rate of failures to acquire",
}


def about_pass(found: GateSummary, distance: bool = False) -> str:
    """State the largest loss, both thresholds, and the rates at the old one."""
    loss = rate(found.largest_loss).removesuffix("%")
    said = f"A rise of {loss} points in the {MEASURES[found.measure]} cannot be ruled out."
    if not found.largest_loss:
        said = "Every error rate that was tested has fallen."
    said += about_thresholds(found, distance)
    if found.baseline_threshold is None:
        return said
    return (
        f"{said} At the baseline's threshold, its FMR is {rate(found.fmr_at_baseline_threshold)} "
        f"and its FNMR is {rate(found.fnmr_at_baseline_threshold)}."
    )


def about_thresholds(found: GateSummary, distance: bool) -> str:
    """Return a sentence to append, on whichever of the two thresholds are known."""
    if found.threshold is None:
        return ""
    said = f" Its one-to-one threshold is {threshold(found.threshold, distance, found.digits)}"
    if (old := found.baseline_threshold) is not None:
        said += f", and the baseline's is {threshold(old, distance, found.digits)}"
    return said + "."
