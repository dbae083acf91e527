import json
import shutil
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

import steadface
from steadface.papers.evidence import agreement, experiment, real
from steadface.papers.evidence.experiment import EXPERIMENT
from steadface.scores.intervals import Estimate

ROWS = "unchanged", "mask", "sunglasses", "occlusion 40%", "light-side 90°"
GOOD = {
    "Rank correlation of EER": {
        "all shared axes, LFW": {
            agreement.ALL: 0.96,
            agreement.NETWORKS: 0.91,
            agreement.WITHIN: 0.8,
        }
    },
    "The networks' mean EER": {"all shared axes, LFW": {"heads": 0.13, "photographs": 0.1}},
    "Pairs of networks": {"yaw, Pointing": {"real gaps": 4, "in the same order on heads": 4}},
    "EER with a book of masked heads": {"net": {"MFR2's masks": 0.1, "MFR2's masks, mended": 0.08}},
    "EER on heads": {
        row: {"net": 0.02 if row == "unchanged" else 0.1, "lbp": 0.3, "pixels": 0.4} for row in ROWS
    },
}


@pytest.mark.parametrize(
    ("table", "row", "column", "value", "words"),
    [
        (0, 0, 0, 0.94, "all cells"),
        (0, 0, 1, 0.89, "networks' cells"),
        (0, 0, 2, 0.7, "one condition"),
        (1, 0, 0, 0.05, "within 4 points"),
        (2, 0, 1, 3, "order the networks"),
        (3, 0, 1, 0.09, "real masks"),
        (4, 2, 1, 0.09, "beat no network"),
        (4, 4, 0, 0.04, "side light"),
    ],
)
def test_each_claim_can_fail(table, row, column, value, words):
    values = deepcopy(GOOD)
    cells = list(list(values.values())[table].values())[row]
    cells[list(cells)[column]] = value
    (claim,) = (check.claim for check in EXPERIMENT.check(values) if not check.holds)
    assert words in claim


@pytest.mark.filterwarnings("ignore:An input array is constant")
def test_correlations_are_spearmans_and_leave_out_a_row_of_ties():
    heads, photographs = np.random.default_rng(0).random((2, 6, 4)).round(1)
    tables = [
        {str(row): dict(zip("abcd", cells, strict=True)) for row, cells in enumerate(matrix)}
        for matrix in (heads, photographs)
    ]
    within = [spearmanr(a[:3], b[:3])[0] for a, b in zip(heads, photographs, strict=True)]
    assert list(agreement.correlations(*tables, "abc").values()) == pytest.approx(
        [
            spearmanr(heads.ravel(), photographs.ravel())[0],
            spearmanr(heads[:, :3].ravel(), photographs[:, :3].ravel())[0],
            np.nanmean(within),
        ]
    )


def test_only_real_gaps_are_asked_for_their_order():
    influences = np.random.default_rng(0).normal(0, 0.001, (3, 50))
    rates = zip("abc", (0.1, 0.101, 0.3), influences, strict=True)
    estimates = {name: Estimate(rate, influence, 49) for name, rate, influence in rates}
    assert agreement.orders({"a": 0.3, "b": 0.1, "c": 0.2}, estimates) == (2, 1)


@pytest.mark.parametrize(
    ("name", "kind", "place"),
    [
        ("04_masked.jpg", "MFR2", ("mask", 1)),
        ("azimuth-095_elevation+00.jpg", "Yale B", ("light-side", 90)),
        ("yaleB01_P00A+000E+45.pgm", "Yale B", ("light-above", 50)),
        ("series2_tilt+00_pan+00.jpg", "Pointing", real.ENROLLED),
        ("series1_tilt-30_pan+00.jpg", "Pointing", ("pitch", 30)),
    ],
)
def test_sets_are_known_by_the_names_of_their_files(name, kind, place):
    people = {"somebody": [Path(name)]}
    assert real.recognise(people) == kind
    assert [one.columns["place"] for one in real._listed(kind, people)] == [place]
    assert real.recognise({"Ann Lee": [Path("Ann_Lee_0001.jpg")]}) is None


def test_the_quick_version_runs_on_real_data(shared, detector, tmp_path, monkeypatch):
    monkeypatch.setattr(experiment, "_QUICK_FACES", 4)
    for name, most in ("mfr2", 6), ("orl", 3):
        for person in sorted(path for path in (shared / "data" / name).iterdir() if path.is_dir())[
            :10
        ]:
            (folder := tmp_path / name / person.name).mkdir(parents=True)
            for path in sorted(person.iterdir())[:most]:
                shutil.copy(path, folder)
    card = {"model": str(shared / "models" / "mobileface.onnx"), "value_range": [0, 255]}
    (network := tmp_path / "net.card.json").write_text(json.dumps(card))
    options = {"dataset": [tmp_path / "mfr2", tmp_path / "orl"], "model": network, "quick": True}
    (outcome,) = steadface.reproduce("audit-evidence", out=tmp_path / "out", **options).experiments
    masks = outcome.ours["EER on MFR2"]["mask"]
    assert 0 < masks["net"] < masks["pixels"]
    assert outcome.ours["EER with a book of masked heads"]["net"]["MFR2's masks"] == masks["net"]
