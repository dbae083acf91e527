import subprocess
import sys

import pytest

from steadface.base.postponing import postponed


@pytest.fixture
def slow_module(tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text("print('imported')\nANSWER = 42")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("slow_module", None)


def test_a_module_is_imported_at_its_first_use_and_only_once(slow_module, capsys):
    with postponed("slow_module"):
        import slow_module as early
    assert "slow_module" not in sys.modules and not capsys.readouterr().out
    assert early.ANSWER == 42
    import slow_module as late

    assert late.ANSWER == 42 and capsys.readouterr().out == "imported\n"


def test_it_may_be_used_inside_the_block_and_then_stays(slow_module):
    with postponed("slow_module"):
        from slow_module import ANSWER
    assert ANSWER == vars(sys.modules["slow_module"])["ANSWER"] == 42


def test_a_model_needs_neither_pandas_nor_statistics_but_scikit_learn_still_gets_them():
    script = (
        "import sys, steadface; steadface.load('pixels')\n"
        "print({'pandas', 'scipy.stats'} & set(sys.modules))\n"
        "from sklearn.impute import SimpleImputer\n"
        "print(SimpleImputer(strategy='most_frequent').fit([[1], [2], [2]]).statistics_)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["set()", "[2.]"]
