"""Gathers the subcommands, runs one, and turns the errors that users can mend into one kind."""

import functools
import glob
import os
import sys
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

import steadface
from steadface.base.errors import SteadfaceError

_SHELL_EXPANDS_WILDCARDS = os.name != "nt"

COMMANDS_BY_JOB = {
    "Choose and ship a model": ("evaluate", "audit", "calibrate", "export"),
    "Recognise faces": ("verify", "identify", "align", "embed"),
    "Make stimuli": ("render", "equate"),
    "Build and compare models": ("learn", "screen", "benchmark", "reproduce"),
    "List and download": ("models", "layers", "fetch"),
}

RATES = (
    "--fmr and --far name the same rate: the share of impostor pairs that a threshold accepts. "
    "evaluate, audit and export take --fmr, and verify takes --far. identify compares with a whole "
    "gallery, so its --far is the share of impostors who get a name, which evaluate calls --fpir."
)


class _CommandsByJob(typer.core.TyperGroup):
    """Lists the commands under their jobs, each with the whole first paragraph of its help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, names in COMMANDS_BY_JOB.items():
            helps = {name.ljust(width): self.commands[name].help or "" for name in names}
            with formatter.section(job):
                formatter.write_dl([(name, text.split("\n\n")[0]) for name, text in helps.items()])


def _print_version(asked: bool) -> None:
    if asked:
        print(f"steadface {steadface.__version__}")
        raise typer.Exit


def _top_level(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Build face models that tolerate pose, size, light and background, and test any face model.

    Run `steadface COMMAND --help` to see what a command takes.
    """
    if context.invoked_subcommand is None:
        print(context.get_help())


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_CommandsByJob,
        epilog=RATES,
        callback=_top_level,
        invoke_without_command=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for names in COMMANDS_BY_JOB.values():
        for name in names:
            app.command(name)(_wrapped(import_module(f"steadface.cli.{name}").command))
    return app


def _wrapped(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        if not _SHELL_EXPANDS_WILDCARDS:
            lists = {name: one for name, one in arguments.items() if isinstance(one, list)}
            arguments |= {name: _with_matches(one) for name, one in lists.items()}
        try:
            command(**arguments)
        except (BrokenPipeError, EOFError) as error:  # Typer would take them for the terminal's.
            raise SteadfaceError(f"a file or connection ended early ({error!r})") from error

    return run_command


def _with_matches(values: list[Any]) -> list[Any]:
    """Expand the wildcards in a list of files, as a shell would.

    Click's own expansion would also undo a pattern such as ``photos/*/*``, which says where the
    folders of people are. An argument that may be one is text, and has no file's extension.
    """
    expanded = []
    for value in values:
        typed, matches = str(value), []
        if {"*", "?"} & set(typed) and (isinstance(value, Path) or Path(typed).suffix):
            literal_brackets = typed.replace("[", "[[]")
            matches = sorted(glob.glob(literal_brackets, recursive=True))  # noqa: PTH207
        if isinstance(value, str):
            matches = [match for match in matches if Path(match).is_file()]
        expanded += [type(value)(match) for match in matches] or [value]
    return expanded


def _describe_misuse(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "steadface"
    message = error.format_message().rstrip(".")
    return f"{message[:1].lower()}{message[1:]} (see `{command} --help`)"


def run(arguments: list[str] | None) -> int:
    """The exit status."""
    # Pillow warns about sizes that we accept, and about EXIF fields that we do not read.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        app = build_app()
        status = app(
            arguments, prog_name="steadface", standalone_mode=False, windows_expand_args=False
        )
        if sys.stdout:
            sys.stdout.flush()  # Here, a full disk gets its line.
        return status or 0
    except typer.TyperException as error:
        raise SteadfaceError(_describe_misuse(error)) from error
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise SteadfaceError(message) from error
    except MemoryError as error:
        raise SteadfaceError(
            "out of memory; use fewer --jobs, fewer pictures or a smaller model"
        ) from error
