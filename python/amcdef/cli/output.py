"""Showing and saving the results of the evaluating commands."""

import json
import sys
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from ..evaluation.page import Page
from ..formats.files import write_text


def publish(results: Any, page: Page, folder: Path, as_json: bool) -> None:
    text = json.dumps(results, allow_nan=False)
    write_text(folder / "results.json", text + "\n")
    page.save(folder / "report.html")
    if as_json:
        print(text)
    else:
        console = Console(markup=False, highlight=False, emoji=False)
        console.width = max(console.width, 120)  # a squeezed table would lose digits
        for table in page.tables:
            shown = Table(box=box.SIMPLE_HEAD, pad_edge=False)
            for index, name in enumerate(table.header):
                shown.add_column(name, justify="right" if index else "left")
            for row in table.rows:
                shown.add_row(*map(str, row))
            console.print(table.title, shown, sep="\n")
    print(f"Wrote {folder / 'report.html'} and {folder / 'results.json'}", file=sys.stderr)
