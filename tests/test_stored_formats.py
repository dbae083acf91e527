"""Files that steadface only writes still have the layout of their first version.

Those that it reads back (specs, spaces, books, screens, baselines) are opened beside their readers.
"""

import json
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from support.stored import SAMPLES

import steadface
from steadface.experiments.screening.results import ScreenResult
from steadface.operations.render import RenderResult
from steadface.papers.results import Reproduction


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("render-1", RenderResult),
        ("screen-results-1", ScreenResult),
        ("screen-results-rdm-1", ScreenResult),
        ("screen-results-function-1", ScreenResult),
        ("reproduce-results-2", Reproduction),
    ],
)
def test_a_stored_result_opens_whole(name, kind):
    content = (SAMPLES / f"{name}.json").read_bytes()
    result = msgspec.json.decode(content, type=kind)
    assert result.version == int(name.split("-")[-1])
    assert json.loads(msgspec.json.encode(result)) == json.loads(content)


def test_the_first_zarr_store_opens_whole():
    data = steadface.Dataset.open(SAMPLES / "vectors-1.zarr")
    with np.load(SAMPLES / "vectors-1.npz") as old:
        np.testing.assert_allclose(data.vectors, old["vectors"], atol=0.01)
    assert data.names == ["pictures-1/0.png", "pictures-1/1.png"]
    assert (data.people, data.columns) == (["Ann", "Bob"], {"mask": ["no", "yes"]})
    assert [one.path for one in data.skipped] == ["pictures-1/2.png"]
    assert data.made_by["model"] == "spec-v1.json"


def test_manifests_and_vectors_are_written_as_in_their_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steadface.render("heads", identities=2, size=64, background=128, grey=True)
    written, stored = Path("heads/manifest.csv"), SAMPLES / "manifest-1.csv"
    assert written.read_text().splitlines()[0] == stored.read_text().splitlines()[0]

    model = shutil.copy(SAMPLES / "spec-v1.json", "spec-v1.json")
    steadface.embed(SAMPLES / "pictures-1", model, "vectors.npz", align="none")
    with np.load("vectors.npz") as new, np.load(SAMPLES / "vectors-1.npz") as old:
        assert set(new) == set(old)
        assert (new["version"], list(new["shape"])) == (old["version"], list(old["shape"]))
        np.testing.assert_allclose(new["vectors"], old["vectors"], atol=0.01)
