"""Pictures on real Dask workers, which are processes on loopback."""

import os
import re
import shutil
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.audits import shrink_suites
from support.graphs import save_graph
from support.photos import noise, save, save_head
from support.processes import WORKER, wait_until, with_a_worker_killed

import steadface
from steadface.base import cluster, devices
from steadface.datasets import folders
from steadface.datasets.tables import store
from steadface.experiments.audit.albums import Albums, Sittings
from steadface.experiments.audit.studio import Studio
from steadface.representations.adapters.foreign import ForeignModel
from steadface.samples import align
from steadface.stimuli.camera import backgrounds

# A worker whose second batch of pictures leaves a mark, and never ends.
STALLING = """
import itertools, pathlib, runpy, sys, threading
from steadface.representations.base import Representation
mark, count = pathlib.Path(sys.argv.pop(1)), itertools.count()
transform = Representation._transform
def stall(model, images):
    if next(count) == 1:
        mark.touch()
        threading.Event().wait()
    return transform(model, images)
Representation._transform = stall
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

    work = partial(embed, "far.npz", scheduler=address)
    skipped, far = with_a_worker_killed(work, doomed, mark, start, scheduler)
    skipped_here, near = embed("near.npz")
    assert skipped == skipped_here and len(skipped) == 1
    assert far["vectors"].shape[0] == 100
    assert np.array_equal(far["vectors"], near["vectors"])
    assert np.array_equal(far["paths"], near["paths"])


# A worker whose third batch leaves a mark, and goes on only when that is deleted.
PAUSING = STALLING.replace("== 1", "== 2").replace(
    "threading.Event().wait()", "while mark.exists(): threading.Event().wait(0.02)"
)
COMMAND_WITH_SMALL_CHUNKS = """
from steadface.cli._main import main
from steadface.datasets.tables import store
store._MOST_ROWS = 8
main()
"""


def test_a_worker_is_killed_and_then_the_command(run, start, scheduler, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(store, "_MOST_ROWS", 8)
    for number in range(60):
        save(Path("photos", f"person {number // 3}", f"{number}.png"), noise(number))
    Path("photos/person 9/broken.png").write_text("no picture")
    address, first, second = scheduler.scheduler_address, tmp_path / "first", tmp_path / "second"
    embed = "embed", "photos", "--model", "pixels", "--align", "none", "--json", "--out"
    far = *embed, "far.zarr", "--scheduler", address

    doomed = start("-c", PAUSING, first, address, *WORKER)
    command = start("-c", COMMAND_WITH_SMALL_CHUNKS, *far)
    wait_until(lambda: first.exists() or command.poll() is not None)
    doomed.kill()
    start("-c", PAUSING, second, address, *WORKER)
    wait_until(lambda: second.exists() or command.poll() is not None)
    command.kill()
    assert command.wait() and not Path("far.zarr").exists()
    assert run("evaluate", "far.zarr", "--out", "report").refused("far.zarr", "unfinished")

    second.unlink()
    resumed, local = run(*far), run(*embed, "near.npz")
    assert int(re.search(r"an earlier run had done (\d+) of 61", resumed.err)[1]) >= 24
    assert resumed.json == local.json | {"out": "far.zarr"} and len(local.json["skipped"]) == 1
    stored, expected = steadface.Dataset.open("far.zarr"), np.load("near.npz")
    assert np.array_equal(stored.vectors, expected["vectors"])
    assert stored.names == expected["paths"].tolist()
    assert not Path("far.zarr.unfinished").exists()


def save_people_and_network(count):
    for person in range(count):
        for shot in range(2):
            save_head(Path("people", f"person {person}", f"{shot}.jpg"), person, shot)
    save_graph("net.onnx", ["N", 3, 16, 16])


def test_workers_follow_the_commands_paths(run, start, scheduler, detector, tmp_path, monkeypatch):
    start("-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *WORKER)
    monkeypatch.chdir(tmp_path)
    save_people_and_network(8)
    options = "--model", "net.onnx", "--value-range=-1,1", "--json"
    cluster = "--scheduler", scheduler.scheduler_address
    far = run("evaluate", "people", *options, *cluster, "--out", "far")
    assert far.json["models"] == run("evaluate", "people", *options, "--out", "near").json["models"]


# Each process has its own /proc/self, so a link to it leads a worker to the worker's own folder.
OWN_FOLDER = Path("/proc/self/fd/900")
WITH_OWN_FOLDER = """
import os, runpy, sys
os.dup2(os.open(sys.argv.pop(1), os.O_RDONLY), 900)
runpy.run_module("distributed.cli.dask_worker", run_name="__main__")
"""


@pytest.fixture
def two_disks(start, scheduler, tmp_path, monkeypatch):
    """The folder `disk` is `ours` to this process, and `theirs` to the worker."""
    if not OWN_FOLDER.parent.is_dir():
        pytest.skip("needs Linux")
    monkeypatch.chdir(tmp_path)
    for number in range(6):
        save(Path("ours", f"person {number // 2}", f"{number}.png"), noise(number))
    shutil.copytree("ours", "theirs")
    start("-c", WITH_OWN_FOLDER, "theirs", scheduler.scheduler_address, *WORKER)
    os.dup2(opened := os.open("ours", os.O_RDONLY), 900)
    os.close(opened)
    Path("disk").symlink_to(OWN_FOLDER)
    yield
    os.close(900)


def test_workers_may_have_copies_but_no_other_files(run, scheduler, two_disks, monkeypatch):
    monkeypatch.setattr(folders, "_FOLDERS_A_TASK", 2)  # So that the worker lists them.
    embed = "embed", "disk", "--model", "pixels", "--align", "none", "--out"
    there = "--scheduler", scheduler.scheduler_address
    save(Path("theirs/person 0/extra.png"), noise(10))
    assert run(*embed, "far.npz", *there).status == run(*embed, "near.npz").status == 0
    assert Path("far.npz").read_bytes() == Path("near.npz").read_bytes()

    save(Path("theirs/person 2/4.png"), noise(11))
    assert run(*embed, "no.npz", *there).refused("4.png", "a worker has another file")
    Path("theirs/person 2/4.png").unlink()
    assert run(*embed, "no.npz", *there).refused("4.png", "cannot read it", "shared disk")
    assert run(*embed, "no.zarr", *there).refused("4.png", "cannot read it", "shared disk")
    assert not Path("no.npz").exists() and not Path("no.zarr").exists()

    # Pictures in memory travel with their tasks.
    options = {"align": "none", "scheduler": scheduler.scheduler_address}
    pictures = [noise(1), steadface.Head(1).render(size=64)]
    near = steadface.embed(pictures, "pixels", align="none")
    for out in None, "memory.zarr":
        far = steadface.embed(pictures, "pixels", out, **options)
        assert far.images == 2 and np.array_equal(far.vectors, near.vectors)

    for side, number in ("ours", 1), ("theirs", 2):
        Path(side, "mine.py").write_text(f"embed = lambda images: [[{number}, 0]] * len(images)")
    mine = "embed", "ours", "--model", "python:disk/mine.py:embed", "--align", "none"
    assert run(*mine, "--out", "no.npz", *there).refused("another file for the model")


@pytest.fixture
def done_here(monkeypatch):
    """Counts the dear steps that this process takes itself."""
    counts = Counter()

    def count(step, owner, name):
        original = getattr(owner, name)

        def counted(*arguments):
            counts[step] += 1
            return original(*arguments)

        monkeypatch.setattr(owner, name, counted)

    count("render", Studio, "_render")
    count("enrol", Sittings, "enrolled")
    count("change", Albums, "changed")
    count("detect", align, "find_face")
    count("model", steadface.Representation, "_transform")
    count("model", ForeignModel, "_transform")
    return counts


def test_workers_align_benchmark_and_learn(
    start, scheduler, detector, done_here, tmp_path, monkeypatch
):
    start("-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *WORKER)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folders, "_FOLDERS_A_TASK", 2)
    save_people_and_network(4)
    for number in range(36):
        save(Path("noise", str(number // 3), f"{number}.png"), noise(number))

    def results(out, **where):
        files = steadface.align("people", out, **where).files
        options = {"readout": "cosine", "mirror": True, "align": "none"}
        scored = steadface.benchmark("noise", "pixels", **options, **where)
        steadface.learn(["people", "heads"], f"{out}.book", features="hog", heads=2, **where)
        faces = [(Path(one.path).read_bytes(), one.photo, one.landmarks) for one in files]
        return faces, scored, Path(f"{out}.book").read_bytes()

    far = results("far", scheduler=scheduler.scheduler_address)
    assert not done_here["detect"] and done_here["model"] <= 1  # A book probes its model.
    assert far == results("near") and len(far[0]) == 8


def test_a_worker_dies_during_an_audit(start, scheduler, done_here, tmp_path, monkeypatch):
    shrink_suites(monkeypatch)
    address, mark = scheduler.scheduler_address, tmp_path / "stalled"
    doomed = start("-c", STALLING, mark, address, *WORKER)
    options = {"levels": [0, 4], "background": ["noise", "natural"], "faces": [2, 8]}
    work = partial(steadface.audit, "pixels", scheduler=address, **options)
    far = with_a_worker_killed(work, doomed, mark, start, scheduler)
    assert done_here.keys() == {"render"} and done_here["render"] <= len(far.rows)  # The examples.
    assert far == steadface.audit("pixels", **options)


def test_workers_audit_the_axes_of_heads_and_objects(start, scheduler, done_here, monkeypatch):
    address = scheduler.scheduler_address
    start("-m", "distributed.cli.dask_worker", address, *WORKER)
    models = ["pixels", "hog"]
    for options in (
        {"faces": 2, "axes": "pitch"},
        {"faces": 2, "axes": "blur", "same_sitting": True},
        {"faces": 11, "axes": "blur", "objects": "chairs"},  # They take two parts to enrol.
    ):
        options["suite"] = "axes"
        done_here.clear()
        far = steadface.audit(models, scheduler=address, **options)
        assert done_here.keys() <= {"render", "change"}
        assert done_here["change"] == 5  # An example of each step.
        assert far == steadface.audit(models, **options)

    monkeypatch.delitem(backgrounds._BUNDLED, "sklearn")
    with pytest.raises(steadface.SteadfaceError, match="a worker has other backgrounds"):
        steadface.audit(models, scheduler=address, suite="axes", faces=2, axes="mask")


def test_workers_audit_photographs(
    run, start, scheduler, detector, done_here, tmp_path, monkeypatch
):
    start("-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *WORKER)
    monkeypatch.chdir(tmp_path)
    save_people_and_network(4)
    audit = "audit", "net.onnx", "--value-range=-1,1", "--photos", "people", "--json"
    audit += "--axes", "blur,mask", "--align", "detect"
    far = run(*audit, "--scheduler", scheduler.scheduler_address, "--out", "far").json
    assert done_here == {"change": 6, "detect": 1}  # The examples, and one to check the model.
    assert far == run(*audit, "--out", "near").json
    assert done_here["detect"] > 8 * 4 and done_here["model"]


def test_a_running_worker_runs_a_functions_new_code_on_the_workers_device(
    start, scheduler, tmp_path, monkeypatch
):
    start("-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *WORKER)
    monkeypatch.chdir(tmp_path)
    Image.new("L", (40, 40)).save("a.png")
    Path("mine.py").write_text(
        "import helper\n"
        "from steadface.base import runtime\n"
        "embed = lambda images: [[helper.N, runtime.current().device == 'cuda']] * len(images)\n"
    )
    options = {"align": "none", "device": "cuda", "scheduler": scheduler.scheduler_address}
    for number in 1, 2:
        Path("helper.py").write_text(f"N = {number}")
        steadface.embed("a.png", "python:mine:embed", "a.npz", **options)
        assert np.load("a.npz")["vectors"].tolist() == [[number, 1]]
    with steadface.settings(device="cuda"), cluster.using(scheduler.scheduler_address):
        assert devices.torch_device() is None  # This machine needs no GPU.
