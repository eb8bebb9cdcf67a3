"""The current labels in large type, above a table of recent signals."""

import time
from collections.abc import Callable

from PyQt5 import QtCore, QtGui, QtWidgets

from ...formats.records import Decision
from ..recent import RecentSignals
from .panel import Panel, plain_label

_RED, _GREEN, _GREY = "#c62828", "#2e7d32", "#8a8a8a"
_VERDICTS = {None: "", True: "ATTACK", False: "no"}


def _scaled(value: float | None, unit: str, digits: int) -> str:
    if value is None:
        return ""
    size, prefix = next((s for s in ((1e6, "M"), (1e3, "k")) if abs(value) >= s[0]), (1, ""))
    return f"{float(f'{value / size:.{digits}g}'):.{digits + 3}g} {prefix}{unit}"


_COLUMNS: dict[str, Callable[[Decision], str]] = {
    "Label": lambda d: d.label,
    "Confidence": lambda d: f"{d.confidence:.0%}",
    "Attack": lambda d: _VERDICTS[d.attacked],
    "Frequency": lambda d: _scaled(d.frequency_hz and round(d.frequency_hz), "Hz", 7),
    "Bandwidth": lambda d: _scaled(d.bandwidth_hz, "Hz", 3),
    "Symbol rate": lambda d: _scaled(d.symbol_rate_hz, "Bd", 3),
    "SNR": lambda d: "" if d.snr_db is None else f"{d.snr_db:.0f} dB",
    "Runner-up": lambda d: next(
        (
            f"{name} {share:.0%}"
            for name, share in d.best_labels
            if name != d.label and share > 0.01
        ),
        "",
    ),
}


class SignalPanel(Panel):
    def __init__(
        self, title: str, signals: RecentSignals, fail: Callable[[BaseException], None]
    ) -> None:
        super().__init__(title, fail)
        self._signals, self._drawn = signals, signals.at(0)
        self.headline = plain_label("Waiting for a signal", 2.2, bold=True)
        self.verdict = plain_label("", 1.2, bold=True)
        self.headline.setStyleSheet(f"color: {_GREY}")
        for label in (self.headline, self.verdict):
            label.setAlignment(QtCore.Qt.AlignmentFlag.AlignCenter)
            # A long label must not resize the window.
            label.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
            self.column.addWidget(label)
        self.table = table = QtWidgets.QTableWidget(0, len(_COLUMNS))
        table.setHorizontalHeaderLabels(list(_COLUMNS))
        table.horizontalHeader().setSectionResizeMode(QtWidgets.QHeaderView.ResizeToContents)
        table.horizontalHeader().setStretchLastSection(True)
        table.horizontalHeader().setDefaultAlignment(QtCore.Qt.AlignmentFlag.AlignLeft)
        table.verticalHeader().hide()
        table.setEditTriggers(QtWidgets.QAbstractItemView.NoEditTriggers)
        table.setSelectionMode(QtWidgets.QAbstractItemView.NoSelection)
        table.setSizePolicy(QtWidgets.QSizePolicy.Expanding, QtWidgets.QSizePolicy.Ignored)
        table.setMinimumHeight(6 * table.fontMetrics().height())
        self.column.addWidget(table, 1)
        self.status, self._status_line = "", plain_label("", 1.2)
        self._status_line.setWordWrap(True)
        self.column.addWidget(self._status_line)

    def redraw(self) -> None:
        self._status_line.setText(self.status)
        self._status_line.setVisible(bool(self.status))
        current, past = news = self._signals.at(time.monotonic())
        if news == self._drawn:
            return
        self._drawn = news
        named = current or past[:1]
        self.headline.setText(" + ".join(dict.fromkeys(decision.label for decision in named)))
        self.headline.setStyleSheet("" if current else f"color: {_GREY}")
        verdicts = {decision.attacked for decision in current}
        if not current:
            self._say("No signal now", _GREY)
        elif True in verdicts:
            self._say("Attack detected", _RED)
        else:
            self._say("No attack detected" if False in verdicts else "", _GREEN)

        rows = [*current, *past]
        self.table.setRowCount(len(rows))
        for column, text_of in enumerate(_COLUMNS.values()):
            texts = [text_of(decision) for decision in rows]
            self.table.setColumnHidden(column, not any(texts))
            for row, text in enumerate(texts):
                item = QtWidgets.QTableWidgetItem(text)
                if row >= len(current) or rows[row].attacked:
                    item.setForeground(QtGui.QColor(_RED if row < len(current) else _GREY))
                self.table.setItem(row, column, item)
        if sum(map(self.table.columnWidth, range(len(_COLUMNS)))) > self.table.width():
            self.table.hideColumn(len(_COLUMNS) - 1)  # the least needed

    def _say(self, text: str, colour: str) -> None:
        self.verdict.setText(text)
        self.verdict.setStyleSheet(f"color: {colour}")
