"""The entry point: gathers the subcommands, and turns errors into one line and a status."""

import atexit
import gc
import io
import pkgutil
import sys
import warnings
from importlib import import_module
from typing import Annotated, NoReturn

import typer

import steadface
from steadface import cli
from steadface.base.errors import SteadfaceError
from steadface.cli._output import printable

BAD_INPUT = 2
INTERRUPTED = 130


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


def _stop(message: str, status: int = BAD_INPUT) -> NoReturn:
    print("steadface:", printable(" ".join(message.splitlines())), file=sys.stderr)
    sys.exit(status)


def _describe_misuse(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "steadface"
    message = error.format_message().rstrip(".")
    return f"{message[:1].lower()}{message[1:]} (see `{command} --help`)"


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # The process is ours, and collecting among imports costs it 0.2 s.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    # Pillow warns about sizes that we accept, and about EXIF fields that we do not read.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal can show every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _build_app()(arguments, prog_name="steadface", standalone_mode=False)
    except KeyboardInterrupt:  # Once it runs, Typer turns this into the status itself.
        status = INTERRUPTED
    except typer.TyperException as error:
        _stop(_describe_misuse(error))
    except SteadfaceError as error:
        _stop(str(error))
    except OSError as error:
        _stop(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _stop("out of memory; use fewer --jobs, fewer pictures or a smaller model")
    if status == INTERRUPTED:
        _stop("interrupted", INTERRUPTED)
    sys.exit(status or 0)
