import csv

import numpy as np
import pytest
from msgspec.structs import replace
from support import browser
from support.photos import noise, save
from support.stored import SAMPLES

import steadface
from steadface.experiments.evaluation.baseline import read_results
from steadface.experiments.evaluation.report.findings import findings
from steadface.experiments.evaluation.results import Difference, ModelComparison
from steadface.report import wording

HOSTILE = {"<script>alert(1)<x>": "pixels", "=1+1": "hog", "_$A_$顔{" + "x" * 80: "lbp"}


@pytest.mark.parametrize("no_faces", [False, True])
def test_the_page_is_self_contained_fits_a_phone_and_keeps_names_as_text(tmp_path, no_faces):
    rows = [("path", "person", "<i>site"), ("0.png", "<b>0", "=cmd")]
    for number in range(24):
        save(tmp_path / f"{number}.png", noise(number // 3) // 2 + noise(50 + number) // 2)
        rows.append((f"{number}.png", f"<b>{number // 3}", ["=cmd", "<u>"][number % 2]))
    with (tmp_path / "list.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    models = HOSTILE if not no_faces else "pixels"
    options = {"by": "<i>site", "align": "none", "out": tmp_path / "out", "no_faces": no_faces}
    result = steadface.evaluate(tmp_path / "list.csv", models, **options)

    with browser.opened(tmp_path / "out/report.html", width=360) as page:
        assert wording.threshold(result.best.threshold) in page.inner_text(".answer > p >> nth=0")
        for part in "#models", "#det", "#histograms", "#identification":
            assert all(model.model in page.inner_text(part) for model in result.models)
        assert "<u> against =cmd" in page.inner_text("#groups")
        assert "Twice under <b>0" in page.inner_text("#suspects")
        assert page.locator("script, u").count() == 0
        assert page.evaluate("[...document.images].every(one => one.naturalWidth && one.alt)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert ("holds people’s faces" in page.inner_text("#privacy")) != no_faces
        assert (page.locator(".faces img").count() == 0) == no_faces
    assert ("image/jpeg" in (tmp_path / "out/report.html").read_text("utf-8")) != no_faces
    assert ",'=cmd," in (tmp_path / "out/groups.csv").read_text("utf-8")


def test_a_lead_is_quoted_in_the_measure_that_showed_it_and_a_tie_is_called_one():
    result = read_results(SAMPLES / "evaluate-results-2.json")
    rates = {"nets/poor": (0.5, 0.1), "nets/good": (0.2, 0.05), "nets/near": (0.21, 0.02)}
    models = [
        replace(result.best, model=n, frr=frr, fnmr=frr, eer=eer) for n, (frr, eer) in rates.items()
    ]
    real, chance = Difference(0.3, 0.2, 0.4, True), Difference(-0.01, -0.05, 0.03, False)
    comparisons = [
        ModelComparison("nets/poor", "nets/good", real, real, "nets/good", real, "frr"),
        ModelComparison("nets/good", "nets/near", chance, real, "nets/near", chance, "eer"),
    ]
    said = findings(replace(result, models=models, comparisons=comparisons))
    assert said[0].headline.startswith("good and near tie.")
    assert said[1:4] == [
        ("good leads poor by more than chance.", "The FNMR is 20% for good and 50% for poor."),
        (
            "The difference within the tie could be chance.",
            "The FNMR is 20% for good and 21% for near.",
        ),
        (
            "near has a lower equal error rate (EER) than good, by more than chance.",
            "It is 2%, against 5%.",
        ),
    ]
    said = findings(replace(result, models=models[:2], comparisons=comparisons[:1]))
    assert said[0].headline.startswith("good does best.")


def test_figures_are_rounded_without_flattering():
    rates = 0, 1e-6, 0.00099, 0.01, 0.0996, 0.1, 0.448, 0.9996, 1
    shown = "0% 0.0001% 0.099% 1% 10% 10% 45% 99.9% 100%"
    assert " ".join(map(wording.rate, rates)) == shown
    assert wording.threshold(np.nextafter(0.5, 1).item()) == "0.50001"
    assert wording.threshold(1.23459, distance=True) == "1.2345"
