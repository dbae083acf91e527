"""The manual's commands and code fit the real interface. The site's build checks its links."""

import ast
import inspect
import re
from pathlib import Path

import pytest
import typer
from support.manual import BLOCK, blocks, commands_in

import steadface
from steadface.cli._app import build_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
SHORT_PAGES = [page for page in PAGES if page.parent.name in ("tutorials", "how-to")]
WORDS_A_MINUTE = 200
COMMANDS = typer.main.get_command(build_app()).commands

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def flags_of(command):
    return {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}


def check_command(name, *arguments):
    if "--help" in (name, *arguments) or name == "--version":
        return
    values = COMMANDS[name].make_context(name, list(arguments)).params
    # The parser leaves a choice among words to the library.
    for flag in COMMANDS[name].params:
        if re.fullmatch(r"[a-z]+(\|[a-z]+)+", flag.metavar or "") and values[flag.name]:
            assert values[flag.name] in flag.metavar.split("|")


def check_python(code):
    compile(code, "the manual", "exec")
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Attribute(ast.Name("steadface"), name):
                assert hasattr(steadface, name), name
            case ast.Call(ast.Attribute(ast.Name("steadface"), name), arguments, keywords):
                given = {keyword.arg: None for keyword in keywords if keyword.arg}
                inspect.signature(getattr(steadface, name)).bind_partial(*arguments, **given)


@each_page
def test_the_real_parser_takes_every_command(page):
    text = page.read_text("utf-8")
    for command in commands_in(text):
        check_command(*command)
    for script in re.findall(r"python3? ([\w-]+/[\w/-]+\.py)", text):
        assert (ROOT / script).is_file(), script


@each_page
def test_a_command_within_a_sentence_has_its_flags(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    assert set(re.findall(r"`steadface\s+([a-z]+)", prose)) <= COMMANDS.keys()
    for name, rest in re.findall(r"`(?:steadface\s+)?([a-z]+)\s([^`]*)`", prose):
        if name in COMMANDS:
            named = set(re.findall(r"--[a-z-]+", rest))
            assert named <= flags_of(COMMANDS[name]) | {"--help"}, f"{name} {rest}"


@each_page
def test_the_python_compiles_and_fits_the_signatures(page):
    for code in blocks(page.read_text("utf-8"), "python"):
        check_python(code)


@pytest.mark.parametrize("page", SHORT_PAGES, ids=lambda page: page.name)
def test_a_tutorial_or_how_to_page_takes_five_minutes_to_read(page):
    """Code counts too. Marks such as bars, the targets of links and images' alt text do not."""
    shown = re.sub(r"!\[.*?\)|\]\(.*?\)|<!--.*?-->", "", page.read_text("utf-8"))
    assert sum(bool(re.search(r"\w", word)) for word in shown.split()) <= 5 * WORDS_A_MINUTE


def test_the_checks_find_commands_and_refuse_wrong_ones():
    script = 'cd x && steadface audit \\\n --out a > log # b\nls "$(steadface fetch lfw)"'
    found = list(commands_in(f"```sh\n{script}\n```"))
    assert found == [["audit", "--out", "a"], ["fetch", "lfw"]]
    for wrong in "audit", "audit --out a --suit axes", "audit --out a --suite slow":
        with pytest.raises((typer.TyperException, AssertionError)):
            check_command(*wrong.split())
    for wrong in "steadface.lode", "steadface.load('hog', layers=1)", "return 1":
        with pytest.raises((AssertionError, TypeError, SyntaxError)):
            check_python(wrong)
