"""Vectors in a Zarr store, without a cluster: its layout, resuming, and who opens it."""

import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import zarr
from filelock import FileLock
from support.photos import noise, save, save_head

import steadface
from steadface import InputError
from steadface.base import storage
from steadface.datasets.tables import store
from steadface.operations import embed_chunks

EMBED = "embed", "photos", "--model", "pixels", "--align", "none", "--out"


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    """Twelve people of three pictures, in chunks of eight. No cache hides what is computed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STEADFACE_CACHE_GB", "0")
    monkeypatch.setattr(store, "_MOST_ROWS", 8)
    for number in range(36):
        pixels = noise(100 + number // 3) // 2 + noise(number) // 2
        save(Path("photos", f"person {number // 3}", f"{number}.png"), pixels)


def embed(out="v.zarr", model="pixels", source="photos", **options):
    return steadface.embed(source, model, out, **{"align": "none", **options})


@pytest.fixture
def written(monkeypatch):
    """The numbers of the chunks that are written."""
    numbers, write = [], store.Draft.write

    def counted(draft, chunk, *content):
        numbers.append(chunk)
        write(draft, chunk, *content)

    monkeypatch.setattr(store.Draft, "write", counted)
    return numbers


@pytest.fixture
def stop(written):
    """Runs `embed` up to its last step."""

    def interrupt(*_):
        raise KeyboardInterrupt

    def stopped(**options):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(store.Draft, "finish", interrupt)
            embed(**options)
        written.clear()

    return stopped


def test_zarr_itself_reads_what_an_npz_holds():
    paths = [str(path) for path in sorted(Path("photos").glob("*/*"))]
    for path in paths[:16]:  # So that whole chunks have no vector.
        Path(path).write_text("no picture")
    table = pd.DataFrame({"path": paths, "person": np.arange(36) // 3, "left/right": "é"})
    result, plain = embed(source=table, jobs=2), embed("v.npz", source=table, jobs=1)
    group, archive = zarr.open_group("v.zarr", mode="r"), np.load("v.npz")
    assert np.isnan(group["vectors"][:16]).all()
    assert np.array_equal(group["vectors"][16:], archive["vectors"])
    assert np.array_equal(result.vectors, plain.vectors) and result.skipped == plain.skipped
    assert result.data.names == plain.data.names
    assert group["paths"][:].tolist() == paths
    assert group["skipped"][:].tolist() == [one.reason for one in plain.skipped] + [""] * 20
    assert group["people"][16:].tolist() == archive["people"].tolist()
    facts = group.attrs["steadface"]
    assert facts["columns"] == ["left/right"] and group["columns"][35, 0] == "é"
    assert facts["provenance"] == json.loads(str(archive["provenance"]))
    assert facts["shape"] == archive["shape"].tolist()
    opened = steadface.Dataset.open("v.zarr")
    assert opened.to_frame().equals(steadface.Dataset.open("v.npz").to_frame())
    assert opened.skipped == plain.skipped


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_in_an_old_encoding_is_found_again():
    name = save(Path("photos/person 0", os.fsdecode(b"caf\xe9.png")), noise(999))
    embed()
    assert name in steadface.Dataset.open("v.zarr").pictures


def test_no_usable_picture_leaves_nothing(run):
    for path in Path("photos").glob("*/*"):
        path.write_text("no picture")
    assert run(*EMBED, "v.zarr").refused("0.png", "no other file is usable")
    assert not list(Path().glob("v.*"))


def change_a_picture_but_not_its_times():
    before = (path := Path("photos/person 3/9.png")).stat()
    save(path, noise(999))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def damage_chunks():
    chunks = Path("v.zarr.unfinished/store/vectors")
    shutil.copy(chunks / "c.0.0", chunks / "c.1.0")
    (chunks / "c.4.0").write_bytes(b"half")
    (chunks / "c.2.0").unlink()
    Path("v.zarr.unfinished/notes/3").write_text("")


@pytest.mark.parametrize(
    ("change", "options", "again"),
    [
        (change_a_picture_but_not_its_times, {}, [1]),
        (lambda: Path("photos/person 11").rename("photos/person 99"), {}, []),
        (lambda: save(Path("photos/person 11/new.png"), noise(999)), {}, [4]),
        (lambda: [shutil.rmtree(f"photos/person {n}") for n in (10, 11)], {}, [3]),
        (damage_chunks, {}, [1, 2, 3, 4]),
        (lambda: None, {"crop": (0, 0, 125, 125)}, [0, 1, 2, 3, 4]),
        (lambda: None, {"model": "hog"}, [0, 1, 2, 3, 4]),
    ],
)
def test_a_resumed_run_does_just_what_has_changed(stop, written, change, options, again):
    stop()
    change()
    result, fresh = embed(**options), embed(None, **options)
    assert written == again
    assert np.array_equal(result.vectors, fresh.vectors)
    assert steadface.Dataset.open("v.zarr").names == fresh.data.names
    assert len(list(Path("v.zarr/vectors").iterdir())) == 1 + -(-fresh.images // 8)


def test_a_resumed_run_notices_what_a_function_loads(stop, written):
    Path("mine.py").write_text(
        "import numpy as np\n"
        "weights = np.loadtxt('weights.txt')\n"
        "embed = lambda images: [weights * one.mean() for one in images]\n"
    )
    for weights, again in ("1 2", []), ("1 2.01", [0, 1, 2, 3, 4]):
        Path("weights.txt").write_text("1 2")
        stop(model="python:mine:embed")
        Path("weights.txt").write_text(weights)
        result = embed(model="python:mine:embed")
        assert written == again
        assert np.array_equal(result.vectors, embed(None, "python:mine:embed").vectors)


def test_a_resumed_run_notices_another_choice_of_face_or_detector(
    stop, written, detector, monkeypatch
):
    options = {"source": save_head(Path("head.png")), "align": "detect"}
    stop(**options)
    embed(**options, face="central")
    assert written == [0]
    stop(**options)
    monkeypatch.setattr(embed_chunks, "detector_digest", lambda: "another")
    embed(**options)
    assert written == [0]


def test_a_resumed_run_is_as_strict_as_it_is_told(stop):
    Path("photos/person 5/15.png").write_text("no picture")
    stop()
    with pytest.raises(InputError, match=r"15\.png"):
        embed(strict=True)


def test_an_earlier_store_stays_until_the_new_one_is_whole(stop):
    earlier = embed(model="hog").vectors
    Path("v.zarr").chmod(0o700)
    stop()
    assert np.array_equal(steadface.Dataset.open("v.zarr").vectors, earlier)
    assert embed().vectors.shape == (36, 10_000)
    assert list(Path().glob("v.*")) == [Path("v.zarr")]
    assert os.name == "nt" or Path("v.zarr").stat().st_mode & 0o777 == 0o700


def test_what_is_not_ours_is_never_replaced(run):
    zarr.create_group("theirs.zarr").create_array("vectors", data=np.eye(2))
    Path("file.zarr").write_text("mine")
    save(Path("busy.zarr.unfinished/store/mine.png"), noise(0))
    embed("added.zarr")
    zarr.open_group("added.zarr").create_array("labels", data=np.arange(36))
    before = {path: path.is_dir() or path.read_bytes() for path in Path().rglob("*")}
    for out in "theirs.zarr", "file.zarr", "busy.zarr", "added.zarr":
        assert run(*EMBED, out).refused(out, "`embed` did not write it")
    assert before == {path: path.is_dir() or path.read_bytes() for path in Path().rglob("*")}
    assert run("evaluate", "theirs.zarr", "--out", "report").refused(
        "not a whole store that `embed` wrote"
    )


def test_one_run_writes_at_a_time(run, stop):
    stop()
    with FileLock(Path("v.zarr.unfinished", storage.LOCK)):
        assert run(*EMBED, "v.zarr").refused("another command is writing")


def test_a_worker_that_lacks_the_folder_or_outlives_its_command_writes_nothing():
    with suppress(KeyboardInterrupt), store.drafting(Path("v.zarr")) as draft:
        draft = draft.with_shape(8, 2)
        raise KeyboardInterrupt
    with pytest.raises(steadface.SteadfaceError, match="on a shared disk"):
        draft.write(0, np.ones((8, 2)), b"")
    assert not list(Path().glob("v.*"))


@pytest.mark.parametrize("name", ["vectors/c.2.0", "skipped/c.0", "paths/zarr.json", "zarr.json"])
def test_a_store_that_was_not_copied_whole_is_refused(run, name):
    embed()
    (file := Path("v.zarr", name)).write_bytes(file.read_bytes()[:-9])
    assert run("evaluate", "v.zarr", "--out", "report").refused("v.zarr", "whole")
    file.unlink()
    assert run("evaluate", "v.zarr", "--out", "report").refused("v.zarr", "whole")


def test_a_newer_store_is_neither_read_nor_replaced(run):
    embed()
    zarr.open_group("v.zarr").attrs["steadface"] = {"version": 2}
    assert run("evaluate", "v.zarr", "--out", "report").refused("newer steadface")
    assert run(*EMBED, "v.zarr").refused("newer steadface")


def test_evaluate_takes_a_store_as_it_takes_an_npz():
    results = [steadface.evaluate(embed(out).out).models[0] for out in ("v.zarr", "v.npz")]
    assert (results[0].eer, results[0].threshold) == (results[1].eer, results[1].threshold)


@pytest.mark.parametrize("out", ["v.zarr", "v.npz"])
def test_vectors_teach_what_their_pictures_do(out):
    shutil.copy("photos/person 0/0.png", "photos/person 0/0 copy.png")
    embed(out, "hog")
    direct = steadface.learn("photos", "direct.book", features="hog", align="none")
    expected = steadface.load("direct.book").transform([noise(500)])
    learned = steadface.learn(out, "stored.book")
    assert (learned.images, learned.held_out, learned.eer) == (36, direct.held_out, direct.eer)
    assert np.array_equal(steadface.load("stored.book").transform([noise(500)]), expected)
    with pytest.raises(InputError, match="would flatter it"):
        steadface.evaluate("photos", "stored.book", align="none")

    shutil.rmtree("photos")
    assert steadface.learn([out, embed_copy(out)], "alone.book").images == 36


def embed_copy(out):
    return (shutil.copytree if Path(out).is_dir() else shutil.copy)(out, f"copy-{out}")


def test_vectors_teach_no_other_model_and_start_no_code(run):
    Path("mine.py").write_text("embed = lambda images: [one.ravel()[:9] for one in images]\n")
    embed("mine.zarr", "python:mine:embed")
    embed()
    learn = "learn", "--out", "a.book"
    assert run(*learn, "mine.zarr").refused("name that model with --features")
    assert run(*learn, "v.zarr", "--features", "hog").refused("come from pixels, not from hog")
    assert run(*learn, "v.zarr", "photos").refused("--align none")
    assert run(*learn, "v.zarr", "--transform", "shift").refused("need pictures")
    assert run(*learn, "v.zarr", "--unlabelled").refused("multiscale-v2")
    Path("mine.py").write_text("embed = lambda images: [one.ravel()[-9:] for one in images]\n")
    assert run(*learn, "mine.zarr", "--features", "python:mine:embed").refused("as it is now")


@pytest.mark.parametrize("out", ["v.zarr", "v.npz"])
def test_vectors_of_nobody_open_but_are_not_evaluated(run, out):
    embed(out, source="photos/person 0")
    assert steadface.Dataset.open(out).vectors.shape == (3, 10_000)
    assert run("evaluate", out, "--out", "report").refused("does not tell who is who")
    assert run("learn", out, "--out", "a.book").refused("add --unlabelled")
