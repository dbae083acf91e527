import pytest
from support.screening import write_people

from steadface.report import plots


def drawn(name, wrap):
    with plots.figure(4, 2) as figure:
        figure.suptitle(name, wrap=wrap)
        axes = figure.subplots()
        axes.plot([0, 1], label=name)
        axes.set_xticks([0], [name])
        axes.legend()
        return plots.figure_uri(figure)


@pytest.mark.parametrize("name", ["$A_$B", "$x^2$", r"a\$b$ $\frac$"])
def test_a_wrapped_title_shows_dollar_signs_as_a_plain_one_does(name):
    assert drawn(name, wrap=True) == drawn(name, wrap=False)


def test_a_data_set_with_dollar_signs_gets_its_picture(run, tmp_path):
    write_people(tmp_path / "$A_$B", people=6, pictures=3)
    options = "--model", "pixels", "--align", "none", "--out", tmp_path / "out"
    assert run("benchmark", tmp_path / "$A_$B", *options).status == 0
    assert (tmp_path / "out" / "roc.png").stat().st_size
