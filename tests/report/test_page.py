import base64
import io

import matplotlib
import numpy as np
from jinja2 import ChoiceLoader, DictLoader
from PIL import Image

from steadface.report import page, plots


def opened(uri):
    return Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])))


def test_a_page_keeps_users_text_as_text(tmp_path, monkeypatch):
    child = (
        '{% extends "base.html" %}{% block title %}{{ name }}{% endblock %}'
        "{% block content %}{{ 0.8407 | percent }}{% endblock %}"
    )
    loader = ChoiceLoader([DictLoader({"child.html": child}), page._ENVIRONMENT.loader])
    monkeypatch.setattr(page._ENVIRONMENT, "loader", loader)
    page.write_page(tmp_path / "page.html", "child.html", name="<script>é")
    text = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<title>&lt;script&gt;é</title>" in text
    assert "<h1>&lt;script&gt;é</h1>" in text
    assert "84.1%" in text
    assert "<script" not in text


def test_a_plot_takes_any_label_and_leaves_matplotlib_as_it_was(recwarn):
    before = dict(matplotlib.rcParams)
    with plots.figure(3, 2) as figure:
        figure.subplots().set_title(r"$\unknown{$ 顔")
        assert opened(plots.figure_uri(figure)).size == (480, 320)
    assert dict(matplotlib.rcParams) == before
    assert not recwarn


def test_lines_stay_distinct_past_the_palette():
    assert len({tuple(plots.series(index).values()) for index in range(24)}) == 24


def test_an_inline_picture_keeps_its_pixels():
    ramp = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (20, 1))
    np.testing.assert_allclose(np.asarray(opened(plots.picture_uri(ramp)), int), ramp, atol=3)
