"""What the displays share: a title, and a redraw at a steady pace."""

from collections.abc import Callable

from PyQt5 import QtCore, QtWidgets

from ...errors import ArgumentError

_REDRAW_MS = 100


def plain_label(text: str = "", scale: float = 1.0, bold: bool = False) -> QtWidgets.QLabel:
    """Class names come from model files, so Qt must never take them for HTML."""
    label = QtWidgets.QLabel(text)
    label.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    font = label.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setBold(bold)
    label.setFont(font)
    return label


class Panel(QtWidgets.QWidget):
    """Blocks only store their news; drawing it here on a timer lets no backlog build up."""

    def __init__(self, title: str, fail: Callable[[BaseException], None]) -> None:
        if QtWidgets.QApplication.instance() is None:
            raise ArgumentError("a display needs a Qt flowgraph: make the QApplication first")
        super().__init__()
        self.column = QtWidgets.QVBoxLayout(self)
        if title:
            self.column.addWidget(
                plain_label(title, 1.1, bold=True), 0, QtCore.Qt.AlignmentFlag.AlignHCenter
            )
        self._fail, self._timer = fail, QtCore.QTimer(self)
        self._timer.timeout.connect(self._tick)
        self._timer.start(_REDRAW_MS)

    def redraw(self) -> None:
        raise NotImplementedError

    def _tick(self) -> None:
        try:
            self.redraw()
        except Exception as error:  # PyQt would abort
            self._timer.stop()
            self._fail(error)
