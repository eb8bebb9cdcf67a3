"""Raw recordings: interleaved I and Q, from a file or from standard input."""

import os
import select
import sys
from pathlib import Path

import numpy as np

from ..errors import ArgumentError, FileError, one_of
from .files import PathLike

STANDARD_INPUT = "-"
# Each format's stored type, its value for zero, and its full scale.
SAMPLE_FORMATS = {
    "cf32": ("<f4", 0, 1),
    "ci16": ("<i2", 0, 32768),
    "ci8": ("i1", 0, 128),
    "cu8": ("u1", 127.5, 128),
}
_EXTENSIONS = {
    "cf32": (".cf32", ".cfile", ".fc32", ".complex"),
    "ci16": (".ci16", ".cs16", ".sc16", ".complex32s"),
    "ci8": (".ci8", ".cs8", ".sc8", ".complex16s"),
    "cu8": (".cu8", ".complex16u"),
}
_WAIT_S = 0.05


def is_recording(path: Path) -> bool:
    return path.is_file() and any(path.suffix.lower() in known for known in _EXTENSIONS.values())


def format_of(path: PathLike) -> str:
    if path == STANDARD_INPUT:
        return "cf32"
    for name, extensions in _EXTENSIONS.items():
        if Path(path).suffix.lower() in extensions:
            return name
    raise ArgumentError(
        f"the name {path} does not tell how its samples are stored. If it holds raw I/Q with no "
        f"header, give --format: one of {', '.join(SAMPLE_FORMATS)}"
    )


class Recording:
    """Reads whatever has arrived, so that a quiet pipe never blocks a shutdown."""

    def __init__(self, path: PathLike, sample_format: str | None = None) -> None:
        self.name = "standard input" if path == STANDARD_INPUT else str(path)
        try:
            source = os.dup(sys.stdin.fileno()) if path == STANDARD_INPUT else path
            self._file = open(source, "rb", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise FileError(f"cannot read {self.name}: {error.strerror}") from error
        self.is_live = not self._file.seekable()
        name = one_of("sample format", sample_format or format_of(path), SAMPLE_FORMATS)
        stored, self._zero, self._full_scale = SAMPLE_FORMATS[name]
        self._stored = np.dtype(stored)
        self.leftover = b""  # of a sample that has not all arrived
        self.ended = False

    def read_all(self) -> np.ndarray:
        """The rest of a file."""
        size = os.fstat(self._file.fileno()).st_size // (2 * self._stored.itemsize)
        samples = np.empty(size + 1, np.complex64)
        return samples[: self.read_into(samples)]

    def read_into(self, samples: np.ndarray) -> int:
        """Fill the start of a complex64 array; returns how much. Sets `ended` at the end."""
        values = samples.view(np.float32)
        stored = values if self._stored == values.dtype else np.empty(len(values), self._stored)
        space = stored.view(np.uint8).data
        filled = len(self.leftover)
        space[:filled] = self.leftover
        wait = _WAIT_S
        while (
            filled < len(space) and not self.ended and select.select([self._file], [], [], wait)[0]
        ):
            arrived = self._file.readinto(space[filled:]) or 0
            self.ended, filled, wait = not arrived, filled + arrived, 0
        count, spare = divmod(filled, 2 * self._stored.itemsize)
        self.leftover = bytes(space[filled - spare : filled])
        if stored is not values:
            np.subtract(stored[: 2 * count], self._zero, out=values[: 2 * count], dtype=np.float32)
            values[: 2 * count] /= self._full_scale
        if self.ended:
            self._file.close()
        return count
