"""Qt widgets. Only the display blocks and a failed Qt flowgraph import them."""

from ...errors import AmcdefError

try:
    from PyQt5 import QtWidgets  # noqa: F401
except ImportError as error:
    raise AmcdefError(
        f"displays need PyQt5, which comes with GNU Radio's Qt GUI blocks ({error})"
    ) from error
