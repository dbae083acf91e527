"""Ten folds' SVMs solved together, beside one solved alone: python benchmarks/readout.py

The vectors are random, and by default of the size that ht-l3 gives on LFW's View 2.
"""

import argparse
import time

import numpy as np

from steadface.base import runtime
from steadface.readouts.cross_svm import svm_scores
from steadface.readouts.kernels import Member


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=6000)
    parser.add_argument("--dimensions", type=int, default=25_600)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()

    rng = np.random.default_rng(0)
    vectors = rng.random((options.pairs * 9 // 7, options.dimensions), np.float32)
    pairs = np.array([rng.choice(len(vectors), 2, replace=False) for _ in range(options.pairs)])
    same = rng.random(options.pairs) < 0.5
    training = np.arange(options.pairs) % 10 != np.arange(10)[:, None]
    svm_scores([Member(vectors[:, :200])], pairs[:50], same[:50], training[:, :50])  # Compiles.

    first_fold = []
    for label, folds in ("ten folds together", training), ("one fold alone", training[:1]):
        started = time.perf_counter()
        with runtime.settings(jobs=options.jobs):
            first_fold.append(svm_scores([Member(vectors)], pairs, same, folds)[0])
        print(f"{label:20}{time.perf_counter() - started:6.1f} s", flush=True)
    print(f"largest difference in a score: {np.nanmax(abs(np.subtract(*first_fold))):.0e}")


if __name__ == "__main__":
    main()
