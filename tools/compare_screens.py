"""Whether one screen's scores predict another's, over the same candidates.

python tools/compare_screens.py FOLDER FOLDER   (both by --strategy random, with one seed and space)
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap, spearmanr


def read_scores(folder: str) -> dict[tuple[str, ...], float]:
    """By a candidate's parameters, so that only equal models are paired."""
    with (Path(folder) / "scores.csv").open(encoding="utf-8-sig") as file:
        return {
            tuple(value for name, value in row.items() if "." in name): float(row["score"])
            for row in csv.DictReader(file)
            if row["score"]
        }


def correlation(first: np.ndarray, second: np.ndarray) -> str:
    def rho(*scores: np.ndarray) -> float:
        return spearmanr(*scores).statistic

    low, high = bootstrap((first, second), rho, paired=True, rng=0).confidence_interval
    return f"rank correlation {rho(first, second):.2f} (95%: {low:.2f} to {high:.2f})"


def main(predicting: str, predicted: str) -> None:
    known, wanted = read_scores(predicting), read_scores(predicted)
    both = sorted(known.keys() & wanted.keys(), key=lambda model: (-known[model], model))
    if len(both) < 20:
        sys.exit(f"the screens share only {len(both)} candidates with a full score")
    first, second = (np.array([scores[model] for model in both]) for scores in (known, wanted))
    half, tenth = len(both) // 2, len(both) // 10
    print(f"All {len(both)}: {correlation(first, second)}")
    print(f"The better half by {predicting}: {correlation(first[:half], second[:half])}")
    print(f"Mean score on {predicted}: all {second.mean():.1%}", end="; ")
    print(f"the best tenth by {predicting} {second[:tenth].mean():.1%}", end="; ")
    print(f"its own best tenth {np.sort(second)[-tenth:].mean():.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
