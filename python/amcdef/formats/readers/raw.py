"""Samples with no header, from a file or a pipe."""

import fcntl
import os
import re
import select
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import FileIO
from typing import IO

import numpy as np

from ...errors import FileError
from ..files import PathLike, reading
from .layout import CHUNK_BYTES, Encoding, Layout, read_extents
from .names import AUDIO, NPY, WAV
from .plausibility import ENOUGH_BYTES, kind_of, objection

STANDARD_INPUT = "-"
SAMPLE_FORMATS = ("cf32", "ci16", "ci8", "cu8")  # the usual ones; any SigMF datatype will do
_DATATYPE = re.compile(r"([cr])([iu](?=8|16|32)|f(?=32|64))(8|16|32|64)(_le|_be)?")
_PROBES, _PROBE_BYTES = 16, 1 << 14
_WAIT_S = 0.05


def encoding_of(datatype: str) -> Encoding | None:
    if not (match := _DATATYPE.fullmatch(datatype)):
        return None
    domain, kind, bits, order = match.groups()
    dtype = np.dtype(f"{'>' if order == '_be' else '<'}{kind}{int(bits) // 8}")
    return Encoding(dtype) if domain == "c" else Encoding(dtype, 1, (0,))


def is_stream(path: PathLike) -> bool:
    """Whether it is read once, as it arrives."""
    return path == STANDARD_INPUT or not stat.S_ISREG(os.stat(path).st_mode)


def probe(file: IO[bytes], offset: int, size: int, row_bytes: int = 16) -> bytes:
    """Pieces from all over a run of bytes, since its start may be silent."""
    length = _PROBE_BYTES // row_bytes * row_bytes
    step = max(length, size // _PROBES // row_bytes * row_bytes)
    pieces = [(offset + at, min(length, size - at)) for at in range(0, size, step)]
    return b"".join(read_extents(file, pieces))


def check_samples(data: bytes, encoding: Encoding) -> None:
    stated = (encoding.datatype or "").removesuffix("_le")
    if (kind := kind_of(data)) in (WAV, AUDIO, NPY):
        raise FileError(
            f"this is not raw {stated}: it has a header. Read the file with --format {kind}"
        )
    if kind:
        raise FileError(f"this is {kind}, not raw {stated}")
    if encoding.columns == 2 and (reason := objection(data, encoding.dtype)):
        raise FileError(f"this is not {stated}: {reason}. Give the right --format")


def raw_file(path: PathLike, encoding: Encoding) -> Layout:
    with reading(path, "recording") as file:
        size = os.fstat(file.fileno()).st_size
        check_samples(probe(file, 0, size), encoding)

    def chunks() -> Iterator[np.ndarray]:
        with reading(path, "recording") as file:
            yield from encoding.decode(read_extents(file, [(0, sys.maxsize)]), str(path))

    return Layout(chunks, datatype=encoding.datatype, extent=(0, size))


def raw_stream(path: PathLike, name: str, encoding: Encoding) -> Layout:
    # Without O_NONBLOCK, opening a named pipe would wait for its writer.
    standard = path == STANDARD_INPUT
    number = os.dup(sys.stdin.fileno()) if standard else os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    file = open(number, "rb", buffering=0)  # noqa: SIM115

    def chunks() -> Iterator[np.ndarray]:
        with file:
            try:
                yield from encoding.decode(_checked(_arrivals(file), encoding), name)
            except FileError as error:
                raise FileError(f"{name}: {error}") from error

    return Layout(chunks, is_live=not file.seekable(), datatype=encoding.datatype)


def _arrivals(file: FileIO) -> Iterator[bytes]:
    """Whatever has arrived, even if nothing, so that a quiet pipe never blocks a shutdown."""
    # The usual 64 kB is 3 ms at 2.4 MS/s, less than one wait for the GIL. Only Linux's pipes grow.
    with suppress(OSError, AttributeError):
        fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, CHUNK_BYTES)
    room = memoryview(bytearray(CHUNK_BYTES))  # `read` would map and unmap that much each time
    while True:
        count = file.readinto(room) if select.select([file], [], [], _WAIT_S)[0] else None
        if count == 0:
            return
        yield bytes(room[: count or 0])


def _checked(chunks: Iterable[bytes], encoding: Encoding) -> Iterator[bytes]:
    head = b""
    for chunk in chunks:
        if chunk and len(head) < 32 * ENOUGH_BYTES:
            head += chunk[: 32 * ENOUGH_BYTES]
            check_samples(head, encoding)
        yield chunk
