"""The message that a Qt flowgraph shows when a block has failed."""

from collections.abc import Callable

from PyQt5 import QtCore, QtWidgets

SHOWN_S = 8  # then it closes itself, so that an unattended flowgraph ends too


class _Notice(QtCore.QObject):
    def __init__(self, window: QtWidgets.QWidget, reason: str, then: Callable[[], None]) -> None:
        super().__init__()
        self._window, self._reason, self._then = window, reason, then

    @QtCore.pyqtSlot()
    def show(self) -> None:
        box = QtWidgets.QMessageBox(self._window)
        box.setIcon(QtWidgets.QMessageBox.Critical)
        box.setWindowTitle("The flowgraph has stopped")
        box.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        box.setText(f"{self._reason}\n\nThis closes soon. The message stays in the console.")
        QtCore.QTimer.singleShot(SHOWN_S * 1000, box.accept)
        box.exec_()
        self._window.close()
        self._then()


_notices: list[_Notice] = []


def show_then_close(window: QtWidgets.QWidget, reason: str, then: Callable[[], None]) -> None:
    """From any thread. Only the first failure is shown."""
    _notices.append(notice := _Notice(window, reason, then))
    if _notices[0] is notice:
        notice.moveToThread(window.thread())
        QtCore.QMetaObject.invokeMethod(notice, "show", QtCore.Qt.ConnectionType.QueuedConnection)
