"""A named bar for each class."""

from collections.abc import Callable, Sequence

import numpy as np
from PyQt5 import QtWidgets

from .panel import Panel, plain_label

_MOST_BARS = 16


class BarPanel(Panel):
    """Shows `shares`. Of more classes than fit, it shows the likeliest."""

    def __init__(
        self, title: str, classes: Sequence[str], fail: Callable[[BaseException], None]
    ) -> None:
        super().__init__(title, fail)
        self._classes, self.shares = classes, np.zeros(len(classes))
        self.rows = [(plain_label(), QtWidgets.QProgressBar()) for _ in classes[:_MOST_BARS]]
        grid = QtWidgets.QGridLayout()
        grid.setVerticalSpacing(1)
        for row, (name, bar) in enumerate(self.rows):
            bar.setMaximumHeight(name.fontMetrics().height() + 2)
            grid.addWidget(name, row, 0)
            grid.addWidget(bar, row, 1)
        self.column.addLayout(grid, 1)

    def redraw(self) -> None:
        shares = self.shares
        shown = np.sort(np.argsort(-shares, kind="stable")[:_MOST_BARS])
        for index, (name, bar) in zip(shown, self.rows, strict=True):
            name.setText(self._classes[index])
            bar.setValue(round(100 * float(shares[index])))
