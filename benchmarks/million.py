"""What a photograph costs the part of `embed` that no worker can take over.

python benchmarks/million.py COUNT OUT.zarr|OUT.npz [MODEL FOLDER]
python benchmarks/million.py COUNT OUT.zarr --no-decoding

That part is this process: the command, with the scheduler inside it. Without a model and a folder
of photographs, it makes tiny files, ten to a folder, and embeds them as they are with a model of
16 values. The figure holds all of the run, from listing the files to closing the output.

Dask's scheduler also burns CPU time while it waits, the more so the slower the worker. With
--no-decoding the worker only hashes each file and writes zeros, so it stands for a large cluster.
The command does and receives just what it otherwise would.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from distributed import LocalCluster
from PIL import Image

import steadface
from steadface.datasets.folders import list_images
from steadface.samples.yunet import detector_file

WARM_UP = 20  # Pictures, which load the libraries.


class Tiny(steadface.Representation):
    size = 4, 4

    def encode(self, pixels):
        return pixels


def make_files(folder, count, seed):
    rng = np.random.default_rng(seed)
    for number in range(count):
        (person := folder / f"person {number // 10}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(8, 8), dtype=np.uint8)).save(
            person / f"{number}.jpg"
        )
    return folder


def skip_decoding():
    from steadface.base.digests import file_digest
    from steadface.operations import embed_chunks

    def fill(writer, chunks):
        for number, data in chunks:
            writer.draft.write(number, np.zeros((len(data), 16), np.float32), b"")
            contents = list(map(file_digest, data.pictures))
            yield embed_chunks._Note(contents[0], [""] * len(data), contents, 0, None), False

    embed_chunks._Writer.fill = fill


@contextmanager
def one_worker(cluster):
    """LocalCluster's own would be watched from this process, at a cost that is no command's."""
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command += ["--nthreads", "1", "--no-nanny", "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as worker:
        try:
            yield
        finally:
            worker.kill()


def main(count, out, model=None, folder=None, *, decoding=True):
    count = int(count)
    os.environ["STEADFACE_DETECTOR"] = str(detector_file())
    os.environ["STEADFACE_HOME"] = (home := tempfile.TemporaryDirectory()).name
    if folder is None:
        os.environ["STEADFACE_CACHE_GB"] = "0"  # It would only slow the worker.
        few = make_files(Path(home.name, "few"), WARM_UP, 0)
        many = make_files(Path(home.name, "many"), count, 1)
        model, align = Tiny(), "none"
    else:
        photographs, align = list_images(folder), "detect"
        few, many = photographs[-WARM_UP:], photographs[:count]
    loopback = {"dashboard_address": None, "host": "127.0.0.1", "protocol": "tcp"}
    with home, LocalCluster(n_workers=0, **loopback) as cluster, one_worker(cluster):
        options = {"align": align, "scheduler": cluster.scheduler_address}
        steadface.embed(few, model, Path(home.name, f"few-{out}"), **options)
        with cluster.get_client() as client:

            def clocks():
                worker = sum(client.run(time.process_time).values())
                return np.array([time.process_time(), worker, time.monotonic()])

            if not decoding:
                client.run(skip_decoding)
            start = clocks()
            result = steadface.embed(many, model, Path(home.name, out), **options)
            command, worker, wall = (end := clocks()) - start
            time.sleep(10)
            waiting, _, waited = clocks() - end
    print(f"{result.images:,} photographs into {out}, in {wall:.0f} s. CPU time for each:")
    print(f"{1e3 * command / count:.3f} ms of the command and the scheduler")
    print(f"{1e3 * worker / count:.3f} ms of the worker")
    print(f"Of the first, about {1e3 * waiting / waited * wall / count:.3f} ms is Dask's idling")


if __name__ == "__main__":
    arguments = [one for one in sys.argv[1:] if one != "--no-decoding"]
    main(*arguments, decoding="--no-decoding" not in sys.argv)
