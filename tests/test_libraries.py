"""Short trips through our dependencies. CI also takes them at the lowest versions."""

import numpy as np
import pytest
from support.graphs import save_graph
from support.photos import save_head, write_video
from support.screening import write_people, write_space

import steadface
from steadface.datasets.frames import read_frames


def test_a_rendered_face_is_found(run, detector, tmp_path):
    assert run("align", save_head(tmp_path / "a.png"), "--out", tmp_path / "out").status == 0
    assert (tmp_path / "out" / "a.png").is_file()


def test_a_screen_compiles_searches_and_reports(run, tmp_path):
    write_people(tmp_path / "people", people=6, pictures=3)
    write_space(tmp_path / "space.json")
    search = "--layers", 2, "--candidates", 2, "--strategy", "tpe", "--align", "none"
    files = "--space", tmp_path / "space.json", "--out", tmp_path / "out"
    outcome = run("screen", tmp_path / "people", *search, *files)
    assert outcome.status == 0, outcome.err
    assert "<img" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_network_runs(tmp_path):
    pytest.importorskip("onnxruntime")
    save_graph(tmp_path / "net.onnx", ["N", 3, 16, 16])
    model = steadface.load(tmp_path / "net.onnx", value_range=(0, 255))
    assert model.transform([np.full((16, 16, 3), 7, np.uint8)]).tolist() == [[7] * 768]


def test_a_video_is_read(tmp_path):
    write_video(tmp_path / "a.mp4", [np.full((32, 32, 3), 200, np.uint8)] * 3)
    first, *_ = read_frames(tmp_path / "a.mp4")
    assert np.abs(first.pixels.astype(int) - 200).max() <= 3
