"""WAV and RF64 as SDR programs write them.

libsndfile stops after a KiwiSDR file's first chunk, believes a size that was never filled in or
that wrapped at 4 GiB, and ignores the frequency, so the chunks are walked here.
"""

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

import numpy as np

from ...errors import FileError
from ..files import PathLike, reading
from .audio import audio_file, columns_used
from .layout import Capture, Encoding, Layout, read_extents, warn
from .names import WAV
from .plausibility import kind_of
from .raw import probe

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_TYPES = {
    (_PCM, 1): "u1", (_PCM, 2): "<i2", (_PCM, 3): "<i4", (_PCM, 4): "<i4",
    (_FLOAT, 4): "<f4", (_FLOAT, 8): "<f8",
}  # fmt: skip
_HEADER = struct.Struct("<4sI")
_MAX_HEADER_CHUNKS, _MAX_CHANNELS = 1000, 1024
_TAG_BYTES = 128  # an ID3 tag may follow the last chunk


def wav_file(path: PathLike, channel: int | None) -> Layout:
    with reading(path, "WAV file") as file:
        if kind_of(file.read(12)) != WAV:
            raise FileError("this is not a WAV file. If it holds raw I/Q, give --format")
        chunks = list(islice(_chunks(file), _MAX_HEADER_CHUNKS))
        first = {name: (offset, size) for name, offset, size, _ in reversed(chunks)}
        if b"fmt " not in first or b"data" not in first:
            raise FileError("its WAV header is cut off or damaged: it needs a format and samples")
        fields, extras = (_body(file, *first.get(name, (0, 0))) for name in (b"fmt ", b"auxi"))
        code, channels, rate, _, row_bytes, bits = struct.unpack_from("<HHIIHH", fields)
        if code == _EXTENSIBLE:
            (code,) = struct.unpack_from("<H", fields, 24)
        width = (bits + 7) // 8
        if not (rate and 0 < channels <= _MAX_CHANNELS):
            raise FileError(f"its WAV header is damaged: {channels} channels at {rate} Hz")
        encoding = None
        if (code, width) in _TYPES and row_bytes == channels * width:
            encoding = Encoding(np.dtype(_TYPES[code, width]), channels, packed_24_bit=width == 3)
            rows = encoding.rows(probe(file, *first[b"data"], row_bytes))
    captures = [Capture(0, _frequency(extras))]
    if encoding is None:
        return replace(audio_file(path, channel), captures=captures)
    stored = replace(encoding, used=columns_used(rows, channel))
    data = [(size, stated) for name, _, size, stated in chunks if name == b"data"]
    if data[0][0] != data[0][1]:
        warn(f"the header of {path} has the wrong length; reading to the end of the file")

    def samples() -> Iterator[np.ndarray]:
        with reading(path, "WAV file") as file:
            extents = (chunk[1:3] for chunk in _chunks(file) if chunk[0] == b"data")
            yield from stored.decode(read_extents(file, extents), str(path))

    extent = first[b"data"] if len(data) == 1 else None
    return Layout(samples, float(rate), captures, datatype=stored.datatype, extent=extent)


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int, int, int]]:
    """Each chunk's name, offset, true size and stated size."""
    offset, end, long_size = 12, os.fstat(file.fileno()).st_size, None
    while header := _header_at(file, offset, end):
        name, stated = header
        offset += _HEADER.size
        if name == b"ds64":
            (long_size,) = struct.unpack_from("<Q", _body(file, offset, stated), 8)
        elif name == b"data" and long_size is not None:
            stated = long_size
        size = min(stated, end - offset)
        following = offset + size + size % 2
        if name == b"data" and end - following > _TAG_BYTES:
            after = _header_at(file, following, end)
            if not after or (after[1] > end - following and after[0] not in (b"data", b"LIST")):
                size, following = end - offset, end
        yield name, offset, size, stated
        offset = following


def _header_at(file: BinaryIO, offset: int, end: int) -> tuple[bytes, int] | None:
    if offset + _HEADER.size > end:
        return None
    file.seek(offset)
    name, size = _HEADER.unpack(file.read(_HEADER.size))
    return (name, size) if re.fullmatch(rb"[\w ]{4}", name) else None


def _body(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(min(size, 1 << 16))


def _frequency(auxi: bytes) -> float | None:
    """SDR Console writes XML. SDR#, HDSDR and SDRuno write two times and then the frequency."""
    text = auxi.replace(b"\0", b"")
    if b"<?xml" in text[:8]:
        match = re.search(rb'RadioCenterFreq="(\d{1,12})"', text)
        return float(match[1]) if match else None
    return float(int.from_bytes(auxi[32:36], "little")) or None
