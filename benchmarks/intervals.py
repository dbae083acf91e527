"""How often intervals hold, and the gate fails by chance: python benchmarks/intervals.py

People are simulated. Some vary more than others from picture to picture, and some look like
everyone. The gate compares two models that add equally much noise to the same vectors.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from steadface.scores import comparison
from steadface.scores.intervals import RISK
from steadface.scores.operating import OperatingPoint, curve_of, equal_error_rate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.crowds import crowd, table, truth

UNEVEN = np.exp(np.random.default_rng(0).normal(1, 0.9, 50)).astype(int) + 1
CASES = {
    "50 people, 5 pictures each": ([5] * 50, 0.001, {}),
    "12 people, 4 each": ([4] * 12, 0.01, {}),
    "100 people, 2 each": ([2] * 100, 0.001, {}),
    f"50 people, {UNEVEN.min()} to {UNEVEN.max()} each": (UNEVEN, 0.001, {}),
    "50 people, all as hard": ([5] * 50, 0.001, {"spread": 0, "common": 0}),
    "40 people, wildly unlike": ([6] * 40, 0.001, {"spread": 0.6, "common": 1.2}),
    "50 people, few errors": ([5] * 50, 0.01, {"noise": 0.5}),
}


def trial(seed: int, sizes: list[int], fmr: float, kind: dict, true: tuple) -> list[bool]:
    rng, persons = np.random.default_rng(seed), len(sizes)
    vectors, people = crowd(rng, sizes, **kind)
    scores = table(vectors, people)
    point = OperatingPoint(scores, persons, fmr)
    estimates = point.fnmr, equal_error_rate(scores, persons, curve_of(scores)), point.fmr
    truths = *true[:2], 1 - np.searchsorted(true[2], point.threshold) / len(true[2])
    intervals = zip((one.interval() for one in estimates), truths, strict=True)

    def model() -> tuple:
        noise = (0.01, 0.1, 0.4)[seed % 3] * rng.standard_normal(vectors.shape, np.float32)
        scores = table(vectors + noise, people)
        curve = curve_of(scores)
        fnmr = comparison.smoothed_fnmr(scores, persons, curve, fmr)
        return fnmr, comparison.smoothed_eer(scores, persons, curve)

    rises = [
        comparison.paired_difference(*two, RISK / 2) for two in zip(model(), model(), strict=True)
    ]
    return [
        *(i.low <= value <= i.high for i, value in intervals),
        any(one.low > 0 for one in rises),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    trials = parser.parse_args().trials
    print(f"{'':30}{'FNMR':>8}{'EER':>8}{'FMR':>8}{'gate':>8}")
    for name, (sizes, fmr, kind) in CASES.items():
        true = truth(fmr, **kind)
        shares = np.mean([trial(seed, sizes, fmr, kind, true) for seed in range(trials)], axis=0)
        print(f"{name:30}" + "".join(f"{share:8.1%}" for share in shares), flush=True)


if __name__ == "__main__":
    main()
