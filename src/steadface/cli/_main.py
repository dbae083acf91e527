"""The entry point: gathers the subcommands, and turns errors into one line and a status."""

import pkgutil
import sys
import warnings
from importlib import import_module
from typing import Annotated, NoReturn

import typer

import steadface
from steadface import cli
from steadface.errors import SteadfaceError

BAD_INPUT = 2


def _print_version(asked: bool) -> None:
    if asked:
        print(f"steadface {steadface.__version__}")
        raise typer.Exit


def _top_level(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Face representations that hold steady, and instruments that measure how steady they are."""


def _build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_top_level,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(cli.__path__):
        if not module.name.startswith("_"):
            app.command(module.name)(import_module(f"steadface.cli.{module.name}").command)
    return app


def _refuse(message: str) -> NoReturn:
    print("steadface:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(BAD_INPUT)


def main(arguments: list[str] | None = None) -> None:
    # Pillow warns about sizes that we accept, and about EXIF fields that we do not read.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        _build_app()(arguments, prog_name="steadface")
    except SteadfaceError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _refuse("out of memory; use fewer --jobs, fewer pictures or a smaller model")
