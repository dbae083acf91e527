"""How often intervals hold, and the gates fail by chance: python benchmarks/intervals.py

People are simulated. Some vary more than others from picture to picture, and some look like
everyone. Each trial draws new people, and two new models that add equally much noise to their
vectors, so trials are independent.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from steadface.scores import comparison, gate
from steadface.scores.balance import balanced
from steadface.scores.identification import USUAL_FPIR, search
from steadface.scores.intervals import Estimate
from steadface.scores.operating import OperatingPoint, curve_of, equal_error_rate, supported_rate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.audits import equal_models_fail
from support.crowds import cosine, crowd, table, truth

UNEVEN = np.exp(np.random.default_rng(0).normal(1, 0.9, 50)).astype(int) + 1
CASES = {
    "50 people, 5 pictures each": ([5] * 50, 0.001, {}),
    "12 people, 4 each": ([4] * 12, 0.01, {}),
    "100 people, 2 each": ([2] * 100, 0.001, {}),
    f"50 people, {UNEVEN.min()} to {UNEVEN.max()} each": (UNEVEN, 0.001, {}),
    "30 with 4 each, 1 with 30": ([4] * 30 + [30], 0.001, {}),
    "50 people, all as hard": ([5] * 50, 0.001, {"spread": 0, "common": 0}),
    "40 people, wildly unlike": ([6] * 40, 0.001, {"spread": 0.6, "common": 1.2}),
    "50 people, few errors": ([5] * 50, 0.01, {"noise": 0.5}),
}
GALLERIES = (20, 0), (30, 10), (100, 0), (100, 300)  # Enrolled people, and strangers.
AUDITS = {  # Each person's probes.
    "100 heads": [1] * 100,
    "20 heads": [1] * 20,
    "30 with 2 probes, 1 with 20": [2] * 30 + [20],
}


def trial(seed: int, sizes: list[int], fmr: float, kind: dict, true: tuple) -> list[bool]:
    rng, persons = np.random.default_rng(seed), len(sizes)
    vectors, people = crowd(rng, sizes, **kind)
    scores = table(vectors, people)
    point = OperatingPoint(scores, persons, fmr)
    estimates = point.fnmr, equal_error_rate(scores, persons, curve_of(scores)), point.fmr
    truths = *true[:2], 1 - np.searchsorted(true[2], point.threshold) / len(true[2])
    intervals = zip((one.interval() for one in estimates), truths, strict=True)

    def model() -> dict:
        noise = (0.01, 0.1, 0.4)[seed % 3] * rng.standard_normal(vectors.shape, np.float32)
        return comparison.smoothed_rates(balanced(table(vectors + noise, people)), persons, fmr)

    new, old = model(), model()
    losses = gate.losses({measure: (new[measure], old[measure]) for measure in new})
    covered = [interval.low <= value <= interval.high for interval, value in intervals]
    return [*covered, any(map(gate.fails, losses.values()))]


def searches_fail(seed: int, enrolled: int, strangers: int) -> bool:
    """Whether the FNIR alone, at the whole risk, fails an equally good model."""
    rng = np.random.default_rng(seed)
    vectors, people = crowd(rng, [4] * (enrolled + strangers))
    in_gallery = (people < enrolled) & (np.arange(len(people)) % 4 == 0)

    def model() -> Estimate:
        noise = (0.01, 0.1, 0.4)[seed % 3] * rng.standard_normal(vectors.shape, np.float32)
        found = search(vectors + noise, people, np.zeros(len(people), bool), in_gallery, cosine)
        return found.tested_fnir(max(USUAL_FPIR, supported_rate(found.scores.count(False))))

    return gate.fails(gate.losses({"fnir": (model(), model())})["fnir"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500, help="for each row of evaluate")
    parser.add_argument("--audits", type=int, default=200, help="for each row of audit")
    options = parser.parse_args()
    print(f"{'evaluate':30}{'FNMR':>8}{'EER':>8}{'FMR':>8}{'gate':>8}")
    for name, (sizes, fmr, kind) in CASES.items() if options.trials else ():
        true = truth(fmr, **kind)
        found = [trial(seed, sizes, fmr, kind, true) for seed in range(options.trials)]
        print(f"{name:30}" + "".join(f"{one:8.1%}" for one in np.mean(found, axis=0)), flush=True)
    print(f"\n{'evaluate --gallery':54}{'gate':>8}")
    for enrolled, strangers in GALLERIES if options.trials else ():
        failed = [searches_fail(seed, enrolled, strangers) for seed in range(options.trials)]
        print(
            f"{f'{enrolled} enrolled, {strangers} strangers':54}{np.mean(failed):8.1%}", flush=True
        )
    print(f"\n{'audit':54}{'gate':>8}")
    for name, probes in AUDITS.items() if options.audits else ():
        failed = [equal_models_fail(seed, probes) for seed in range(options.audits)]
        print(f"{name:54}{np.mean(failed):8.1%}", flush=True)


if __name__ == "__main__":
    main()
