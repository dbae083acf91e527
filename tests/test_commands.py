import pkgutil
from importlib import import_module
from inspect import signature

import pytest

import steadface
import steadface.cli

COMMANDS = [
    module.name
    for module in pkgutil.iter_modules(steadface.cli.__path__)
    if module.name in steadface.__all__
]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_a_keyword_of_the_function(name):
    """Otherwise it would end in a TypeError."""
    flags = signature(import_module(f"steadface.cli.{name}").command).parameters
    assert flags.keys() - {"json"} <= signature(getattr(steadface, name)).parameters.keys()


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_gives_the_whole_summary_of_every_command(run, name):
    summary = import_module(f"steadface.cli.{name}").command.__doc__.split("\n\n")[0]
    assert f"{name} {summary}" in " ".join(run("--help").out.split())
