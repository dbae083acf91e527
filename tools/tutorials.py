"""Run the tutorials straight from their Markdown, and redraw their pictures.

    python tools/tutorials.py [PAGE...]

The blocks of a page run in order, in an empty folder, as a reader would paste them:

- The ``python`` blocks share one session. One whose first line is ``# name.py`` is saved instead.
- Each line of an ``sh`` block is a command. It must succeed, unless ``echo $?`` follows it.
- A ``text`` block holds lines that the block before it prints. A line may stop early, at ``…``.
"""

import contextlib
import io
import re
import runpy
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import matplotlib.pyplot as plt
from PIL import Image

from steadface.cli._main import main

PAGES = sorted((Path(__file__).parents[1] / "docs" / "tutorials").glob("*.md"))

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_FIGURE = re.compile(r"(-?\d+\.\d+%?|\d+%)")


def run_page(page: Path) -> tuple[dict[str, Any], list[str]]:
    """Run a page in the working folder. Return its variables, and the output that differs."""
    plt.switch_backend("agg")
    variables: dict[str, Any] = {}
    differences, printed = [], ""
    for language, code in _BLOCK.findall(page.read_text("utf-8")):
        if language == "text":
            if not is_excerpt(code, printed):
                differences.append(f"{page.name} shows\n{code}but its code prints\n{printed}")
            continue
        with contextlib.redirect_stdout(io.StringIO()) as output:
            if language == "sh":
                _run_commands(code, variables)
            elif file := re.match(r"# (\w+\.py)\n", code):
                Path(file[1]).write_text(code, "utf-8")
            else:
                exec(compile(code, page.name, "exec"), variables)
        printed = output.getvalue()
    plt.close("all")
    return variables, differences


def pictures_of(page: Path) -> list[Path]:
    """The files that a page shows. Its code saves each under the same name."""
    return [
        page.parent / link for link in re.findall(r"!\[.*?\]\((.*?)\)", page.read_text("utf-8"))
    ]


def is_excerpt(shown: str, printed: str) -> bool:
    """Whether the lines that are shown were all printed, and in that order."""
    remaining = iter(printed.splitlines())
    return all(any(_agree(line, other) for other in remaining) for line in shown.splitlines())


def _agree(shown: str, printed: str) -> bool:
    """Words and counts must be equal. Measurements need only be near, since processors differ."""
    if shown.endswith("…"):
        shown = shown.removesuffix("…")
        printed = " ".join(printed.split()[: len(shown.split())])
    ours, theirs = (_FIGURE.split(" ".join(line.split())) for line in (shown, printed))
    return ours[::2] == theirs[::2] and all(map(_is_near, ours[1::2], theirs[1::2]))


def _is_near(shown: str, printed: str) -> bool:
    ours, theirs = (float(figure.rstrip("%")) for figure in (shown, printed))
    last_digit = 10 ** -len(shown.rstrip("%").partition(".")[2])
    return abs(ours - theirs) <= max(0.03 * abs(ours), 2.5 * last_digit)


def _run_commands(code: str, variables: dict[str, Any]) -> None:
    """Run them in this process, which saves each the seconds of its imports."""
    commands = [shlex.split(line) for line in code.replace("\\\n", " ").splitlines()]
    status = 0
    for command, following in zip(commands, [*commands[1:], None], strict=True):
        if command == ["echo", "$?"]:
            print(status)
        elif (status := _run_command(command, variables)) and following != ["echo", "$?"]:
            raise RuntimeError(f"{shlex.join(command)}: ended with status {status}")


def _run_command(command: list[str], variables: dict[str, Any]) -> int | str | None:
    try:
        match command:
            case ["steadface", *arguments]:
                main(arguments)
            case ["python", script, *arguments]:
                with mock.patch("sys.argv", [script, *arguments]):
                    variables |= runpy.run_path(script, run_name="__main__")
            case _:
                raise ValueError(f"{shlex.join(command)}: expected steadface or python")
    except SystemExit as stop:
        return stop.code or 0
    return 0


if __name__ == "__main__":
    has_failed = False
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        with TemporaryDirectory() as folder, contextlib.chdir(folder):
            for difference in run_page(page)[1]:
                print(difference, flush=True)
                has_failed = True
            for picture in pictures_of(page):
                picture.parent.mkdir(exist_ok=True)
                Image.open(picture.name).convert("RGB").save(picture, optimize=True)
    sys.exit(has_failed)
