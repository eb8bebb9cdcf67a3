"""What each kind of recording has in common, once its header is read."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

import numpy as np

from ...errors import ArgumentError

CHUNK_BYTES = 1 << 20
Extent = tuple[int, int]  # a run of bytes that holds samples: its offset and size


def warn(message: str) -> None:
    print(f"amcdef: warning: {message}", file=sys.stderr)


class Capture(NamedTuple):
    """An unbroken run of samples."""

    start: int = 0
    frequency_hz: float | None = None
    time_s: float | None = None  # since 1970


@dataclass(frozen=True)
class Encoding:
    """A sample is a row of `columns` values, of which `used` are I and, if there is one, Q."""

    dtype: np.dtype
    columns: int = 2
    used: tuple[int, ...] = (0, 1)
    packed_24_bit: bool = False

    @property
    def row_bytes(self) -> int:
        return self.columns * (3 if self.packed_24_bit else self.dtype.itemsize)

    @property
    def datatype(self) -> str | None:
        """SigMF's name for it, if the rows hold nothing else."""
        if self.packed_24_bit or self.columns != len(self.used):
            return None
        order = {"<": "_le", ">": "_be", "|": ""}[self.dtype.str[0]]
        return f"{'rc'[self.columns - 1]}{self.dtype.kind}{8 * self.dtype.itemsize}{order}"

    def rows(self, data: bytes) -> np.ndarray:
        count = len(data) // self.row_bytes * self.columns
        if not self.packed_24_bit:
            return np.frombuffer(data, self.dtype, count).reshape(-1, self.columns)
        widened = np.zeros((count, 4), np.uint8)
        widened[:, 1:] = np.frombuffer(data, np.uint8, 3 * count).reshape(-1, 3)
        return widened.view(self.dtype).reshape(-1, self.columns)

    def samples(self, rows: np.ndarray) -> np.ndarray:
        """As complex64, with a full scale of 1. A real signal has a Q of exactly 0."""
        stored = rows[:, self.used[0] : self.used[-1] + 1]
        with np.errstate(over="ignore", invalid="ignore"):  # such samples become `unknown`
            values = np.ascontiguousarray(stored, np.float32)
        if self.dtype.kind != "f":
            full_scale = 2.0 ** (8 * self.dtype.itemsize - 1)
            if self.dtype.kind == "u":  # an RTL-SDR's zero lies between two codes; audio's is one
                values -= full_scale - 0.5 * (len(self.used) == 2)
            values /= full_scale
        if len(self.used) == 1:
            values = np.column_stack([values, np.zeros_like(values)])
        return values.view(np.complex64)[:, 0]

    def decode(self, chunks: Iterable[bytes], name: str) -> Iterator[np.ndarray]:
        spare = b""
        for chunk in chunks:
            data = spare + chunk
            spare = data[len(data) - len(data) % self.row_bytes :]
            yield self.samples(self.rows(data))
        if spare:
            warn(f"{name} ends with a cut-off sample; its last {len(spare)} bytes are left out")


@dataclass
class Layout:
    chunks: Callable[
        [], Iterator[np.ndarray]
    ]  # plays it from the start; a quiet pipe gives empties
    sample_rate: float | None = None
    captures: list[Capture] = field(default_factory=lambda: [Capture()])
    is_live: bool = False
    holds_frames: bool = False  # separate ones, end to end
    # For annotations: SigMF's own metadata, or else how SigMF could describe the file.
    metadata: dict[str, Any] | None = None
    datatype: str | None = None
    extent: Extent | None = None


def read_extents(file: IO[bytes], extents: Iterable[Extent]) -> Iterator[bytes]:
    for offset, size in extents:
        file.seek(offset)
        while size > 0 and (chunk := file.read(min(size, CHUNK_BYTES))):
            size -= len(chunk)
            yield chunk


def check_channel(channel: int | None, channels: int) -> None:
    if channel is not None and not 0 <= channel < channels:
        raise ArgumentError(f"there is no channel {channel}; the recording has 0 to {channels - 1}")
