"""Compressed audio and rare WAV encodings, through libsndfile; and what audio channels mean."""

from collections.abc import Iterator

import numpy as np

from ...errors import ArgumentError, FileError
from ..files import PathLike, reading
from .layout import Encoding, Layout, check_channel

_BLOCK_ROWS = 1 << 16


def columns_used(rows: np.ndarray, channel: int | None) -> tuple[int, ...]:
    """Two channels are I and Q, unless they are one signal twice, as a receiver's audio is."""
    channels = rows.shape[1]
    check_channel(channel, channels)
    if channel is not None:
        return (channel,)
    if channels > 2:
        raise ArgumentError(f"it has {channels} channels; choose one with --channel")
    twice = np.array_equal(rows[:, 0], rows[:, -1]) and len(np.unique(rows)) > 2
    return (0,) if channels == 1 or twice else (0, 1)


def audio_file(path: PathLike, channel: int | None) -> Layout:
    import soundfile

    with reading(path, "recording") as file:
        try:
            with soundfile.SoundFile(file.fileno(), closefd=False) as sound:
                rate, rows = sound.samplerate, sound.read(_BLOCK_ROWS, "float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise FileError(f"its audio cannot be decoded: {error.error_string}") from error
    encoding = Encoding(rows.dtype, rows.shape[1], columns_used(rows, channel))

    def chunks() -> Iterator[np.ndarray]:
        with (
            reading(path, "recording") as file,
            soundfile.SoundFile(file.fileno(), closefd=False) as sound,
        ):
            while len(block := sound.read(_BLOCK_ROWS, "float32", always_2d=True)):
                yield encoding.samples(block)

    return Layout(chunks, float(rate))
