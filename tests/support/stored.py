"""Where the samples of every released format lie."""

from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples"
