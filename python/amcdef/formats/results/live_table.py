"""A table that redraws itself on a terminal."""

import threading
from collections.abc import Callable

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ...constants import NOISE
from ..records import Decision
from .signals import join
from .table import columns_for, has_estimates

_KEPT_ROWS = 200
_OTHER_LINES = 6  # the header, the status and the prompt
_WIDE = 120  # columns that the whole tuned table needs


class LiveTable:
    """The latest signals, one row each however long they last, above a line of `status()`."""

    def __init__(self, tuned: bool = False, status: Callable[[], str] = str) -> None:
        self.status, self._tuned = status, tuned
        self._rows: list[Decision] = []
        self._lock = threading.Lock()
        self._console = Console(markup=False, highlight=False, emoji=False)
        self._live: Live | None = None

    def write(self, decisions: list[Decision]) -> None:
        with self._lock:
            self._tuned = self._tuned or has_estimates(decisions)
            for decision in decisions:
                join(self._rows, decision)
            del self._rows[:-_KEPT_ROWS]
        if self._live is None:
            self._live = Live(console=self._console, get_renderable=self._draw)
            self._live.start(refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
        self._live = None

    def _draw(self) -> Group:
        with self._lock:
            rows = self._rows[-max(1, self._console.height - _OTHER_LINES) :]
        columns = columns_for(rows[0], self._tuned)
        if self._tuned and self._console.width < _WIDE:
            spare = ("samples", "or else", "start" if rows[0].time_s is not None else "time (s)")
            columns = [column for column in columns if column.title not in spare]
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=0)
        for column in columns:
            table.add_column(column.title, justify="right" if ">" in column.layout else "left")
        for row in rows:
            style = "bold red" if row.attacked else "dim" if row.label == NOISE else None
            table.add_row(*(Text(str(column.cell(row))) for column in columns), style=style)
        return Group(table, Text(self.status()))
