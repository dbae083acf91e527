"""Every public name has a docstring with an example, and each example runs as it is printed."""

import doctest
import inspect
import re

import pytest

import steadface
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.v1.model import V1Like
from steadface.stimuli.rendering.solid import Solid


def documented():
    """Each public name, and the public members that our own classes define."""
    public = {name: getattr(steadface, name) for name in steadface.__all__}
    yield from public.items()
    for name, thing in (public | {"HT": HT, "V1Like": V1Like, "Solid": Solid}).items():
        for member, value in vars(thing).items() if inspect.isclass(thing) else ():
            if not member.startswith("_") and ">>>" in (inspect.getdoc(value) or ""):
                yield f"{name}.{member}", value


DOCUMENTED = dict(documented())


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.cleandoc(DOCUMENTED[name].__doc__ or "")
    assert "\nExamples\n--------\n" in text
    if "import steadface, torch" in text:
        pytest.importorskip("torch")
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.DocTestRunner(optionflags=flags).run(example)
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize("name", DOCUMENTED)
def test_no_description_stands_in_the_place_of_a_type(name):
    """The site's reference would show it as raw code."""
    text = inspect.cleandoc(DOCUMENTED[name].__doc__).partition("\nExamples\n")[0]
    types = re.findall(r"^[\w*, ]+ : (.*)|(?<=^Returns\n-------\n)(.*)", text, re.MULTILINE)
    assert not [kind for kind in map("".join, types) if "`" in kind or kind.endswith(".")]
