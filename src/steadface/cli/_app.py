"""Gathers the subcommands, runs one, and turns the errors that users can mend into one kind."""

import pkgutil
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

import steadface
from steadface import cli
from steadface.base.errors import SteadfaceError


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
    """Face representations that hold steady, and instruments that measure how steady they are."""
    context.call_on_close(sys.stdout.flush)  # In there, Typer ends quietly at a closed pipe.
    if context.invoked_subcommand is None:
        print(context.get_help())


def _build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_top_level,
        invoke_without_command=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(cli.__path__):
        if not module.name.startswith("_"):
            app.command(module.name)(import_module(f"steadface.cli.{module.name}").command)
    return app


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
        return (
            _build_app()(
                arguments, prog_name="steadface", standalone_mode=False, windows_expand_args=False
            )
            or 0
        )
    except typer.TyperException as error:
        raise SteadfaceError(_describe_misuse(error)) from error
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise SteadfaceError(message) from error
    except MemoryError as error:
        raise SteadfaceError(
            "out of memory; use fewer --jobs, fewer pictures or a smaller model"
        ) from error
