"""Pictures on real Dask workers, which are processes on loopback."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.graphs import save_graph
from support.photos import save_head
from support.processes import WORKER, wait_until

import steadface

# A worker whose second batch of pictures leaves a mark, and never ends.
STALLING = """
import itertools, pathlib, runpy, sys, threading
from steadface.representations.base import Representation
mark, transform, count = pathlib.Path(sys.argv.pop(1)), Representation.transform, itertools.count()
def stall(model, images):
    if next(count) == 1:
        mark.touch()
        threading.Event().wait()
    return transform(model, images)
Representation.transform = stall
runpy.run_module("distributed.cli.dask_worker", run_name="__main__")
"""


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.setenv("STEADFACE_CACHE_GB", "0")


def test_a_worker_dies_during_embed(start, scheduler, tmp_path):
    address, mark = scheduler.scheduler_address, tmp_path / "stalled"
    doomed = start("-c", STALLING, mark, address, *WORKER)
    (photos := tmp_path / "photos").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(256, size=(100, 40, 40))):
        Image.fromarray(pixels.astype(np.uint8)).save(photos / f"{number}.png")
    (photos / "broken.png").write_text("no picture")

    def embed(out, **options):
        result = steadface.embed(photos, "pixels", tmp_path / out, align="none", **options)
        return result.skipped, np.load(tmp_path / out)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(embed, "far.npz", scheduler=address)
        try:
            wait_until(lambda: mark.exists() or running.done())
            doomed.kill()
            start("-m", "distributed.cli.dask_worker", address, *WORKER)
            skipped, far = running.result(300)
            assert mark.exists()
            assert not scheduler.scheduler.worker_plugins.keys() - {"shuffle"}
        finally:
            scheduler.close()
    skipped_here, near = embed("near.npz")
    assert skipped == skipped_here and len(skipped) == 1
    assert far["vectors"].shape[0] == 100
    assert np.array_equal(far["vectors"], near["vectors"])
    assert np.array_equal(far["paths"], near["paths"])


def test_workers_follow_the_commands_paths(run, start, scheduler, detector, tmp_path, monkeypatch):
    start("-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *WORKER)
    monkeypatch.chdir(tmp_path)
    for person in range(8):
        for shot in range(2):
            save_head(Path("people", f"person {person}", f"{shot}.jpg"), person, shot)
    save_graph("net.onnx", ["N", 3, 16, 16])
    options = "--model", "net.onnx", "--value-range=-1,1", "--json"
    cluster = "--scheduler", scheduler.scheduler_address
    far = run("evaluate", "people", *options, *cluster, "--out", "far")
    assert far.json["models"] == run("evaluate", "people", *options, "--out", "near").json["models"]

    # Each process has its own /proc/self, so this stands for a disk that the worker lacks.
    with Path(shutil.copy("people/person 0/0.jpg", "own.jpg")).open("rb") as file:
        unshared = Path(f"/proc/self/fd/{os.dup2(file.fileno(), 900)}")
    if unshared.exists():
        Path("link.jpg").symlink_to(unshared)
        ended = run("embed", "link.jpg", "own.jpg", *options, *cluster, "--out", "out.npz")
        assert ended.refused("link.jpg", "shared disk")
    os.close(900)
