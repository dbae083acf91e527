"""The CPU time of `embed` with a network, beside a plain loop's. Both are whole processes.

python benchmarks/networks.py LFW NETWORK.onnx [--small 1000] [--large 100]  (Linux and macOS)

The network takes 112×112 RGB, with ImageNet's mean and deviation. The large photographs are made
from LFW's, enlarged and laid on a mosaic of others, with grain for a camera's size of file.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from steadface.datasets.folders import list_images
from steadface.samples.yunet import detector_file

PEER = Path(__file__).with_name("networks_peer.py")
WIDTH, HEIGHT = 4032, 3024


def copy_small(photographs, folder):
    for path in photographs:
        shutil.copy(path, folder)


def make_large(photographs, folder):
    """Faces are 200 to 1,200 pixels wide, and files hold about 3 MB."""
    rng = np.random.default_rng(0)
    grain = rng.normal(0, 4, (HEIGHT, WIDTH, 1)).astype(np.int16).repeat(3, axis=2)
    for path in photographs:
        bgr = cv2.imread(path)
        scene = cv2.resize(np.tile(bgr[:50], (12, 3, 1)), (WIDTH, HEIGHT))  # Above the face.
        side = rng.integers(500, HEIGHT)
        top, left = rng.integers(HEIGHT - side), rng.integers(WIDTH - side)
        scene[top : top + side, left : left + side] = cv2.resize(bgr, (side, side))
        grainy = cv2.add(scene, grain, dtype=cv2.CV_8U)
        cv2.imwrite(folder / path.name, grainy, [cv2.IMWRITE_JPEG_QUALITY, 92])


def cpu_seconds(*arguments):
    """Of a new Python process, with an empty cache. Its last argument is the file to write."""
    with tempfile.TemporaryDirectory() as home:
        process = subprocess.Popen(
            [sys.executable, *arguments, Path(home, "vectors.npz")],
            env=os.environ | {"STEADFACE_HOME": home, "OPENBLAS_NUM_THREADS": "1"},
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def compare(folder, network, rounds):
    """The two take turns, and each one's best time counts."""
    flags = "--value-range", "imagenet", "--jobs", "1", "--out"
    ours = "-m", "steadface", "embed", folder, "--model", network, *flags
    theirs = PEER, folder, detector_file(), network
    return np.min([(cpu_seconds(*ours), cpu_seconds(*theirs)) for _ in range(rounds)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw")
    parser.add_argument("network")
    parser.add_argument("--small", type=int, default=1000)
    parser.add_argument("--large", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    os.environ["STEADFACE_DETECTOR"] = str(detector_file())
    photographs = list_images(given.lfw)
    kinds = ("250×250", given.small, copy_small), ("12-megapixel", given.large, make_large)
    for name, count, write in kinds:
        if not count:
            continue
        with tempfile.TemporaryDirectory() as folder:
            write(photographs[:: len(photographs) // count][:count], Path(folder))
            ours, theirs = compare(folder, given.network, given.rounds)
        times = f"embed {ours:.1f} s, the loop {theirs:.1f} s, {ours / theirs:.2f} times"
        print(f"{count:,} {name} photographs: {times}")


if __name__ == "__main__":
    main()
