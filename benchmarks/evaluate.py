"""All pairs of many vectors, beside the bare matrix products: python benchmarks/evaluate.py

The whole of `evaluate` is timed, from reading the file to writing the report. The bare products
are those of each pair once, in the blocks that suit them best, on one thread. Times are CPU time,
which a busy neighbour hardly changes. The targets at 100,000 are a ratio of 3, and 2 GB.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import steadface
from steadface.base import runtime

SIDE = 2048


def make_vectors(count: int, dimensions: int, each: int) -> tuple[np.ndarray, np.ndarray]:
    """Of people who differ in difficulty, in no order."""
    rng = np.random.default_rng(0)
    people = rng.permutation(count) // each
    vectors = rng.standard_normal((count, dimensions), np.float32)
    vectors *= np.exp(rng.normal(0.5, 0.25, people.max() + 1), dtype=np.float32)[people, None]
    vectors += rng.standard_normal((people.max() + 1, dimensions), np.float32)[people]
    return vectors, people


def bare_products(vectors: np.ndarray) -> float:
    started, block = time.process_time(), np.empty((SIDE, SIDE), np.float32)
    with runtime.single_threaded_blas():
        for down in range(0, len(vectors), SIDE):
            for across in range(down, len(vectors), SIDE):
                first, second = vectors[down : down + SIDE], vectors[across : across + SIDE]
                np.matmul(first, second.T, out=block[: len(first), : len(second)])
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", type=int, default=100_000)
    parser.add_argument("--dimensions", type=int, default=512)
    parser.add_argument("--each", type=int, default=10, help="pictures of each person")
    parser.add_argument("--fmr", type=float)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "vectors.npz"
        vectors, people = make_vectors(options.vectors, options.dimensions, options.each)
        np.savez(source, vectors=vectors, people=people)
        bare = bare_products(vectors)
        del vectors
        started = time.process_time()
        result = steadface.evaluate(source, fmr=options.fmr, out=folder, jobs=options.jobs)
        whole = time.process_time() - started
        saved = (Path(folder) / "results.json").stat().st_size

    (model,) = result.models
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    print(f"{model.genuine + model.impostor:,} pairs; FNMR {model.fnmr:.2%} at FMR {model.fmr:.4%}")
    print(f"bare products {bare:.1f} s, evaluate {whole:.1f} s: {whole / bare:.2f} times as long")
    print(f"peak memory {peak / 1e9:.2f} GB; results.json {saved / 1e3:.0f} kB")


if __name__ == "__main__":
    main()
