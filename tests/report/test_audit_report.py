import csv

import pytest
from msgspec.structs import replace
from support import browser
from support.audits import ALIGNED, THUMBNAIL, row, shrink_suites
from support.stored import SAMPLES

import steadface
from steadface.experiments.audit.baseline import read_results
from steadface.experiments.audit.report.findings import caveats, findings
from steadface.experiments.audit.report.tables import evidence_table
from steadface.experiments.audit.results import SkinTone, Tolerance

SAMPLE = SAMPLES / "audit-results-1.json"
HOSTILE = {"<script>alert(1)</script>": THUMBNAIL, "=1+1": ALIGNED, "_$\\顔{" + "x" * 80: THUMBNAIL}


def said(*rows, **fields):
    return " ".join(map(" ".join, findings(replace(read_results(SAMPLE), rows=rows, **fields))))


@pytest.mark.parametrize(
    ("options", "strips"),
    [
        ({"levels": [0, 2]}, [2]),
        ({"suite": "axes", "axes": ["background", "blur"], "faces": 3}, [6, 5]),
    ],
)
def test_the_page_is_self_contained_fits_a_phone_and_keeps_names_as_text(
    tmp_path, monkeypatch, options, strips
):
    shrink_suites(monkeypatch)
    steadface.audit(HOSTILE, out=tmp_path, **options)
    with browser.opened(tmp_path / "report.html", width=360) as page:
        for part in ".findings", "#curves", "#tolerance":
            assert all(name in page.text_content(part) for name in HOSTILE)
        assert page.locator("script").count() == 0
        assert page.evaluate("[...document.images].every(one => one.naturalWidth && one.alt)")
        assert [one.locator("img").count() for one in page.locator(".strip").all()] == strips
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert ("no proof of fairness" in page.inner_text("main")) == ("axes" in options)
    with (tmp_path / "results.csv").open(newline="", encoding="utf-8") as file:
        names = list(dict.fromkeys(line["model"] for line in csv.DictReader(file)))
    assert names[:2] == ["<script>alert(1)</script>", "'=1+1"]


def test_findings_name_the_leader_and_where_each_model_gives_way():
    curves = {"weak": (1, 0.6, 0.15), "strong": (1, 0.996, 0.7)}
    text = said(
        *(
            row(accuracy, level, model, std=0.02)
            for model, curve in curves.items()
            for level, accuracy in zip((0, 2, 4), curve, strict=True)
        )
    )
    assert text.startswith("strong is the most accurate.")
    assert "At level 4 it leads weak by 55 points" in text
    assert "strong keeps an accuracy of 90% up to level 2. That level varies yaw ±30°" in text
    assert "pitch ±24°" in text
    assert "99.6% at level 2" in text
    assert "weak has an accuracy under 90% at level 2" in text
    assert text.count("no better than brightness") == text.count("At level 4 it is no better") == 1


def test_findings_say_which_models_had_aligned_faces():
    plain = row(0.8, model="plain")
    assert "aligned" not in said(plain)
    text = said(plain, replace(plain, model="helped", align="truth"))
    assert "Faces are aligned first for helped." in text


def test_the_report_says_which_axes_were_checked_against_photographs():
    sittings = read_results(SAMPLES / "audit-results-2.json")
    rows = [
        *sittings.rows,
        *(replace(one, axis="expression", level=25) for one in sittings.rows[1:]),
    ]
    text = " ".join(map(" ".join, caveats(replace(sittings, rows=rows))))
    assert "against photographs for mask." in text and "not been checked for expression." in text
    assert [line[1].text for line in evidence_table(sittings).rows] == ["LFW", "MFR2"]
    sittings.provenance.settings["design"] = "same-sitting"
    assert "have not been checked" in caveats(sittings)[0].headline
    assert evidence_table(sittings) is None


def test_a_lead_within_the_error_bars_is_not_called_a_win():
    text = said(row(0.80, model="one", std=0.03), row(0.81, model="other", std=0.03))
    assert "most accurate" not in text
    assert "by no more than the error bars" in text


@pytest.mark.parametrize(("darker_high", "differs"), [(0.75, True), (0.85, False)])
def test_a_gap_in_skin_tone_is_stated_only_beyond_the_intervals(darker_high, differs):
    text = said(
        row(1, 0, axis="yaw"),
        row(0.5, 10, axis="yaw"),
        suite="axes",
        tolerances=[Tolerance("mine", "yaw", "degrees", "none", 2.0, 1.0, 3.0, False)],
        skin_tones=[
            SkinTone("mine", "lighter", 17, 0.9, 0.8, 0.95, {}),
            SkinTone("mine", "darker", 17, 0.7, 0.6, darker_high, {}),
        ],
    )
    assert "It loses a tenth of that accuracy past yaw 2°" in text
    assert ("90% of the lighter heads and 70% of the darker" in text) == differs
    assert "no proof of fairness on people" in text
