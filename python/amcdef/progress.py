"""Progress of long jobs, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

_console = Console(stderr=True, markup=False, highlight=False)
_shown: ContextVar[Progress | None] = ContextVar("progress", default=None)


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
    bars = _shown.get()
    if bars is None:
        yield lambda amount: None
        return
    bar = bars.add_task(description.replace("[", r"\["), total=total)
    try:
        yield lambda amount: bars.advance(bar, amount)
    finally:
        bars.remove_task(bar)


def note(line: str) -> None:
    if _shown.get() is not None:
        _console.print(line, soft_wrap=True)
