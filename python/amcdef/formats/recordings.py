"""Recordings, read in chunks: raw I/Q, WAV and other audio, `.npy` and SigMF."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import ArgumentError, FileError
from .files import PathLike
from .readers.audio import audio_file
from .readers.layout import Layout, check_channel
from .readers.names import AUDIO, CONTAINERS, NPY, SIGMF, WAV, format_of, rate_and_frequency
from .readers.npy import npy_file
from .readers.plausibility import kind_of
from .readers.raw import (
    SAMPLE_FORMATS,
    STANDARD_INPUT,
    encoding_of,
    is_stream,
    raw_file,
    raw_stream,
)
from .readers.sigmf_files import sigmf_file
from .readers.wav import wav_file

MAX_HZ = 1e12  # as in SigMF


def check_tuning(sample_rate: float | None, frequency_hz: float | None) -> None:
    if sample_rate is not None and not 1e-6 <= sample_rate <= MAX_HZ:
        raise ArgumentError(f"the sample rate must be above zero and at most 1 THz: {sample_rate}")
    if frequency_hz is not None and not abs(frequency_hz) <= MAX_HZ:
        raise ArgumentError(f"the frequency must be within 1 THz of zero: {frequency_hz}")


class Recording:
    """A file, or standard input if `path` is "-". The arguments override what the file says."""

    def __init__(
        self,
        path: PathLike,
        sample_format: str | None = None,
        sample_rate: float | None = None,
        frequency_hz: float | None = None,
        channel: int | None = None,
    ) -> None:
        check_tuning(sample_rate, frequency_hz)
        self.path, self.name = path, "standard input" if path == STANDARD_INPUT else str(path)
        if Path(path).is_dir():
            raise FileError(f"cannot read {self.name}: it is a folder")
        try:
            self.layout = layout = _layout(path, self.name, sample_format, channel)
        except OSError as error:
            raise FileError(f"cannot read {self.name}: {error.strerror}") from error
        named_rate, named_frequency = rate_and_frequency(Path(path).name)
        self.sample_rate = sample_rate or layout.sample_rate or named_rate
        self.captures = [
            capture._replace(
                frequency_hz=_first(frequency_hz, capture.frequency_hz, named_frequency)
            )
            for capture in layout.captures
        ]
        self.frequency_hz, self.is_live = self.captures[0].frequency_hz, layout.is_live
        try:
            for capture in self.captures:
                check_tuning(self.sample_rate, capture.frequency_hz)
        except ArgumentError as error:
            raise FileError(f"{self.name}: {error}") from error
        self.rewind()

    @property
    def is_real(self) -> bool:
        """Whether the file itself says that it holds no Q."""
        stated = (self.layout.metadata or {}).get("global", {}).get("core:datatype")
        return (self.layout.datatype or stated or "").startswith("r")

    def rewind(self) -> None:
        self._chunks, self._waiting = self.layout.chunks(), np.empty(0, np.complex64)
        self.position, self.ended = 0, False

    def read(self, most: int) -> np.ndarray:
        """The next complex64 samples; none if a pipe is quiet. Sets `ended` after the last."""
        if not len(self._waiting):
            chunk = next(self._chunks, None)
            self.ended = chunk is None
            self._waiting = self._waiting if chunk is None else chunk
        samples, self._waiting = self._waiting[:most], self._waiting[most:]
        self.position += len(samples)
        return samples

    def read_all(self) -> np.ndarray:
        """The rest."""
        data = bytearray()  # grows in place, where joining chunks would need twice the memory
        while not self.ended:
            data += self.read(1 << 30).data
        return np.frombuffer(data, np.complex64)


class Samples(NamedTuple):
    samples: np.ndarray  # complex64, with a full scale of 1; Q is 0 for a real signal
    sample_rate: float | None
    frequency_hz: float | None  # of the first capture


def read_recording(
    path: PathLike,
    sample_format: str | None = None,
    sample_rate: float | None = None,
    frequency_hz: float | None = None,
    channel: int | None = None,
) -> Samples:
    """A whole recording of any kind. The arguments override what the file and its name say."""
    recording = Recording(path, sample_format, sample_rate, frequency_hz, channel)
    return Samples(recording.read_all(), recording.sample_rate, recording.frequency_hz)


def _first(*values: float | None) -> float | None:
    return next((float(value) for value in values if value is not None), None)


def _layout(path: PathLike, name: str, stated: str | None, channel: int | None) -> Layout:
    streamed = is_stream(path)
    if stated:  # an extension such as cs16 names its format too
        kind = format_of(f".{stated}") or stated.lower()
    else:
        kind = "cf32" if path == STANDARD_INPUT else format_of(name) or _sniffed(path, streamed)
    if kind in CONTAINERS and streamed:
        raise ArgumentError(f"{name} is a stream, so it must hold raw samples, not {kind}")
    if kind in (WAV, AUDIO, SIGMF):
        return {WAV: wav_file, AUDIO: audio_file, SIGMF: sigmf_file}[kind](path, channel)
    check_channel(channel, 1)
    if kind == NPY:
        return npy_file(path)
    if not (encoding := encoding_of(kind)):
        raise ArgumentError(
            f"unknown sample format {stated!r}; choose from "
            f"{', '.join(SAMPLE_FORMATS + CONTAINERS)}, or another SigMF datatype"
        )
    return raw_stream(path, name, encoding) if streamed else raw_file(path, encoding)


def _sniffed(path: PathLike, streamed: bool) -> str:
    if Path(path).suffix.lower() == ".coco":
        raise FileError(f"{path} is compressed by URH; save it from URH as .complex")
    if not streamed:
        with open(path, "rb") as file:
            if (kind := kind_of(file.read(16))) in CONTAINERS:
                return kind
    raise ArgumentError(
        f"the name {path} does not tell how its samples are stored. If it holds raw I/Q with no "
        f"header, give --format: one of {', '.join(SAMPLE_FORMATS)}"
    )
