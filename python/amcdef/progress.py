"""Progress of long jobs, on standard error."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

_console = Console(stderr=True, markup=False, highlight=False)
_shown: ContextVar[Progress | None] = ContextVar("progress", default=None)
_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


class Cancelled(Exception):
    """Raised from inside a job, at its next step, once its event is set."""


def cancel_on(event: threading.Event) -> None:
    """Let `event` end the jobs of this thread."""
    _cancel.set(event)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Library calls are silent, except inside this block."""
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    bars = Progress(
        *columns,
        console=_console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not _console.is_terminal,
    )
    token = _shown.set(bars)
    try:
        with bars:
            yield
    finally:
        _shown.reset(token)


@contextmanager
def task(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """A bar for the length of the block; yields the function that advances it."""
    bars, cancel = _shown.get() or Progress(console=_console, disable=True), _cancel.get()
    bar = bars.add_task(description.replace("[", r"\["), total=total)

    def advance(amount: float) -> None:
        if cancel is not None and cancel.is_set():
            raise Cancelled
        bars.advance(bar, amount)

    try:
        yield advance
    finally:
        bars.remove_task(bar)


def note(line: str) -> None:
    if _shown.get() is not None:
        _console.print(line, soft_wrap=True)
