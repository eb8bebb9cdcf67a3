"""Decisions as CSV."""

import csv
import io
from functools import lru_cache

from ..files import PathLike
from ..records import Decision
from .lines import Appender
from .table import printable

_FLAGS = {None: "", True: "true", False: "false"}


@lru_cache(1024)
def _text(text: str) -> str:
    """A spreadsheet would run a class name that starts like a formula."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)


def csv_rows(decisions: list[Decision]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        d._replace(
            label=_text(d.label),
            attacked=_FLAGS[d.attacked],  # type: ignore[arg-type]
            best_labels=_text(" ".join(f"{name}:{p}" for name, p in d.best_labels)),  # type: ignore[arg-type]
        )
        for d in decisions
    )
    return text.getvalue()


def csv_file(path: PathLike) -> Appender:
    return Appender(path, csv_rows, ",".join(Decision._fields) + "\n")
