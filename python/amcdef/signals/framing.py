"""Cutting a stream of samples into frames."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import _core
from ..constants import FRAME_LENGTH, MAX_FRAME_LENGTH, MIN_FRAME_LENGTH, NO_LABEL
from ..errors import within

MAX_HOP = 1 << 30


class Framer:
    """Frames of `length` samples, one every `hop`, the same at any chunk size.

    Frames whose mean power is under `squelch_db`, where 0 dB is a magnitude of 1, are dropped.
    """

    def __init__(
        self, length: int = FRAME_LENGTH, hop: int | None = None, squelch_db: float | None = None
    ) -> None:
        self.length, self.hop = length, length if hop is None else hop
        within("the frame length", self.length, MIN_FRAME_LENGTH, MAX_FRAME_LENGTH)
        within("the hop", self.hop, 1, MAX_HOP)
        self.set_squelch_db(squelch_db)
        self.restart(0)

    def set_squelch_db(self, squelch_db: float | None) -> None:
        within("the squelch in dB", squelch_db or 0, -400, 400)
        self._least_power = None if squelch_db is None else 10 ** (squelch_db / 10)

    def restart(self, offset: int) -> None:
        """Drop the unfinished frame. The next sample, at `offset`, starts a new one."""
        self._next_frame = self._next_sample = offset
        self._held: list[np.ndarray] = []

    def push(self, samples: np.ndarray, *labels: np.ndarray) -> list[np.ndarray]:
        """The offsets of the finished frames, those frames, and their labels if given.

        A frame whose samples have several labels has none. The frames may be views of `samples`.
        """
        skip = max(0, self._next_frame - self._next_sample)
        self._next_sample += len(samples)
        streams = [stream[skip:] for stream in (samples, *labels)]
        if self._held and len(self._held[0]):
            streams = [np.concatenate(pair) for pair in zip(self._held, streams, strict=True)]
        count = max(0, (len(streams[0]) - self.length) // self.hop + 1)
        starts = self._next_frame + self.hop * np.arange(count)
        self._next_frame += self.hop * count
        self._held = [stream[self.hop * count :].copy() for stream in streams]

        frames, *windows = (self._windows(stream) for stream in streams)
        agreed = [np.where(w.min(axis=1) == w.max(axis=1), w[:, 0], NO_LABEL) for w in windows]
        columns = [starts, frames, *agreed]
        if self._least_power is None:
            return columns
        quiet = _core.frame_powers(frames) < self._least_power
        return [column[~quiet] for column in columns]

    def _windows(self, stream: np.ndarray) -> np.ndarray:
        if len(stream) < self.length:
            return np.empty((0, self.length), stream.dtype)
        return sliding_window_view(stream, self.length)[:: self.hop]
