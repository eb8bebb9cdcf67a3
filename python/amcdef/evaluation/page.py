"""One self-contained HTML page of tables and figures. Every text is escaped."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ..formats.files import PathLike, atomic_write, write_text

# Colours that colour-blind readers can tell apart; the markers do that in print.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#777777",
    "#8C510A",
    "#5E3C99",
)
MARKERS = "osD^v<>P*"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "svg.hashsalt": "amcdef",
    "text.parse_math": False,  # class and model names are users' text
}
_CSS = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
caption, figcaption { text-align: left; color: #444; padding: .3em 0 }
th, td { padding: .15em .8em; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
figure { margin: 1.5em 0 } img { max-width: 100% }
"""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


@contextmanager
def panels(
    rows: int, columns: int, size: tuple[float, float] = (3.3, 2.6), **sharing: Any
) -> Iterator[tuple[Figure, np.ndarray]]:
    """A figure whose every panel has this size in inches. Save it inside the block."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure((size[0] * columns + 0.6, size[1] * rows + 0.4), layout="constrained")
        yield figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def line_style(index: int) -> dict[str, str]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def shared_legend(figure: Figure, columns: int = 6) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    below: Any = "outside lower center"
    figure.legend(entries.values(), entries.keys(), loc=below, ncols=columns)


def draw_matrix(
    axes: Any, values: np.ndarray, rows: Sequence[str], columns: Sequence[str], signed: bool = False
) -> Any:
    """True classes down, the model's across. Small matrices get their numbers."""
    top = float(np.abs(values).max()) or 1
    image = axes.imshow(values, cmap="RdBu" if signed else "Blues", vmin=-top * signed, vmax=top)
    axes.set_xticks(range(len(columns)), columns, rotation=90, fontsize=7)
    axes.set_yticks(range(len(rows)), rows, fontsize=7)
    axes.grid(False)
    for (row, column), value in np.ndenumerate(values) if len(columns) <= 16 else ():
        if abs(value) >= 0.5:
            colour = "white" if abs(value) > 0.6 * top else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", size=6, color=colour)
    return image


def save_figure(figure: Figure, path: PathLike, kind: str) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=kind, dpi=150)


class Page:
    def __init__(self, title: str) -> None:
        self._title, self._parts = escape(title), [f"<h1>{escape(title)}</h1>"]
        self.tables: list[Table] = []
        self._figures = 0

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, table: Table) -> None:
        def row(tag: str, cells: Sequence[object]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(c))}</{tag}>" for c in cells) + "</tr>\n"

        self.tables.append(table)
        rows = row("th", table.header) + "".join(row("td", cells) for cells in table.rows)
        self._parts.append(f"<table><caption>{escape(table.title)}</caption>{rows}</table>")

    def figure(self, figure: Figure, caption: str) -> None:
        """As a vector picture, with a link that saves it."""
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None})
        address = f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
        self._figures += 1
        self._parts.append(
            f'<figure><img alt="{escape(caption)}" src="{address}"><figcaption>'
            f"Figure {self._figures}. {escape(caption)} "
            f'<a download="figure-{self._figures}.svg" href="{address}">Save as SVG</a>'
            "</figcaption></figure>"
        )

    def save(self, path: PathLike) -> None:
        head = f'<meta charset="utf-8"><title>{self._title}</title><style>{_CSS}</style>'
        write_text(path, f'<!doctype html>\n<html lang="en">{head}\n' + "\n".join(self._parts))
