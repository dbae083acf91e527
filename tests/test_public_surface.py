"""What programs may rely on. Lines may be added to the pinned list, but none may change or go.

`python tests/test_public_surface.py` prints the present list.
"""

import inspect
import subprocess
import sys
import typing

import msgspec
import typer
from support.stored import SAMPLES

import steadface
from steadface.cli._app import build_app

PINNED = SAMPLES / "public-surface.txt"
METHODS = ("fit", "transform", "similarity", "paired_similarity", "save")


def arguments(name, function):
    parameters = inspect.signature(function).parameters.values()
    for place, parameter in enumerate(parameters):
        position = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{place}: "
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name}({position}{parameter.name}{default})"


def fields(name, kind):
    """A result's keys, down through lists and nested results."""
    if inspect.isclass(kind) and issubclass(kind, msgspec.Struct):
        for field in msgspec.structs.fields(kind):
            yield f"{name}.{field.encode_name}"
            if field.name != "provenance":
                yield from fields(f"{name}.{field.encode_name}", field.type)
    for inner in typing.get_args(kind):
        yield from fields(name, inner)


def surface():
    for name in steadface.__all__:
        thing = getattr(steadface, name)
        yield name
        if inspect.isfunction(thing):
            yield from arguments(name, thing)
            yield from fields(f"{name} -> ", thing.__annotations__["return"])
        elif issubclass(thing, steadface.Representation):
            yield from arguments(name, thing)
            for method in filter(lambda method, thing=thing: hasattr(thing, method), METHODS):
                yield from arguments(f"{name}.{method}", getattr(thing, method))
    for name, command in typer.main.get_command(build_app()).commands.items():
        for parameter in command.params:
            yield from (f"steadface {name} {flag}" for flag in parameter.opts)


def test_the_public_surface_is_the_pinned_one():
    assert set(surface()) == set(PINNED.read_text(encoding="utf-8").splitlines())


def test_each_command_has_a_function_and_takes_json():
    for name, command in typer.main.get_command(build_app()).commands.items():
        assert getattr(steadface, name).__doc__
        assert any("--json" in parameter.opts for parameter in command.params), name


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from steadface.cli._app import build_app; build_app();"
        "print([name for name in ('numpy', 'numba', 'sklearn', 'PIL') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


if __name__ == "__main__":
    print(*dict.fromkeys(surface()), sep="\n")
