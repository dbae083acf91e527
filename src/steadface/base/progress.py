"""Progress bars and notes. They go to standard error, and only when asked for."""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn

from steadface.base import runtime
from steadface.base.terminal import printable

Item = TypeVar("Item")

_SECONDS_BETWEEN_LOG_LINES = 20
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_display = Progress(
    TextColumn("{task.description}", markup=False),
    *Progress.get_default_columns()[1:],
    MofNCompleteColumn(),
    console=_console,
    transient=True,
    redirect_stdout=False,
    redirect_stderr=False,  # Rich would obey the escape codes in whatever is printed there.
    speed_estimate_period=300,
)


def note(message: str) -> None:
    """Tell the user what is going on."""
    if runtime.current().progress:
        _console.print(printable(message))


@contextmanager
def bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left. Yields the function that advances it by an amount."""
    description = printable(description)
    if not runtime.current().progress:
        yield lambda amount: None
    elif _console.is_terminal:
        task = _display.add_task(description, total=total)
        _display.start()
        try:
            yield lambda amount: _display.advance(task, amount)
        finally:
            _display.remove_task(task)
            if not _display.tasks:
                _display.stop()
    else:
        yield _log_lines(description, total)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield ``items`` under a bar."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with bar(description, total) as advance:
        for item in items:
            yield item
            advance(1)


def _log_lines(description: str, total: float | None) -> Callable[[float], None]:
    """A log file cannot redraw a bar, so it gets a line now and then."""
    started = logged = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, logged
        done += amount
        now = time.monotonic()
        if total and done and now - logged > _SECONDS_BETWEEN_LOG_LINES:
            left = timedelta(seconds=round((now - started) * max(total / done - 1, 0)))
            _console.print(f"{description}: {done / total:.0%}, {left} left")
            logged = now

    return advance
