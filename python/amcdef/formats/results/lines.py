"""Writing decisions as lines of text, so that a failure spoils no earlier line."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from ...errors import FileError
from ..files import PathLike
from ..records import Decision

Formatter = Callable[[list[Decision]], str]


class Printer:
    """To standard output."""

    def __init__(self, formatter: Formatter) -> None:
        self._format = formatter

    def write(self, decisions: list[Decision]) -> None:
        try:
            sys.stdout.write(self._format(decisions))
            sys.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            # Python would try the unwritten text again as it exits, and complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise FileError(f"cannot write to standard output: {error.strerror}") from error

    def close(self) -> None:
        pass


class Appender:
    """Adds to a file. If there is a `header`, the file must be empty or start with it."""

    def __init__(self, path: PathLike, formatter: Formatter, header: str = "") -> None:
        self._path, self._format, self._header = path, formatter, header.encode()
        self._number: int | None = None
        self._append(b"")

    def write(self, decisions: list[Decision]) -> None:
        self._append(self._format(decisions).encode())

    def close(self) -> None:
        if self._number is not None:
            os.close(self._number)
        self._number = None

    def _append(self, data: bytes) -> None:
        try:
            if self._number is None:
                data = self._opening() + data
                self._number = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
            self._write_whole_lines(self._number, data)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise FileError(f"cannot write {self._path}: {error.strerror}") from error

    def _opening(self) -> bytes:
        if not os.path.isfile(self._path) or not os.path.getsize(self._path):
            return self._header
        with open(self._path, "rb") as file:
            if file.read(len(self._header)) != self._header:
                raise FileError(f"{self._path} holds something other than results of this kind")
            file.seek(-1, os.SEEK_END)
            return b"" if file.read(1) == b"\n" else b"\n"  # after a line that a crash cut off

    @staticmethod
    def _write_whole_lines(number: int, data: bytes) -> None:
        written = 0
        try:
            while written < len(data):
                written += os.write(number, memoryview(data)[written:])
        except OSError:
            if cut_off := written - data.rfind(b"\n", 0, written) - 1:
                with suppress(OSError):  # a pipe cannot take anything back
                    os.ftruncate(number, os.fstat(number).st_size - cut_off)
            raise
