from bisect import bisect_left, bisect_right

import numpy as np
import pmt

from ..errors import ArgumentError, within
from ..formats.files import PathLike
from ..formats.readers.raw import STANDARD_INPUT
from ..formats.recordings import Recording
from .base import DONE, Block, Items
from .tags import GAP, settings_tags


class recording_source(Block):
    """Plays a recording: raw I/Q, WAV, `.npy` or SigMF, or standard input if `path` is "-".

    Output: complex samples, integers being scaled to a full scale of 1. A real signal has a Q of 0.
    Each capture starts with the `rx_rate`, `rx_freq` and `rx_time` that are known, and all but the
    first with `gap`, as does each `repeat`.

    `sample_format` (cf32, ci16, ci8, cu8, ...), `sample_rate` and `frequency_hz` override what the
    file and its name say. `channel` picks one of several. It ends after `samples`, if given.
    """

    def __init__(
        self,
        path: PathLike,
        sample_format: str | None = None,
        sample_rate: float | None = None,
        frequency_hz: float | None = None,
        repeat: bool = False,
        channel: int | None = None,
        samples: int | None = None,
    ) -> None:
        self.recording = Recording(path, sample_format, sample_rate, frequency_hz, channel)
        if repeat and (self.recording.is_live or path == STANDARD_INPUT):
            raise ArgumentError(f"{self.recording.name} is a stream, so it cannot repeat")
        super().__init__([], [np.complex64])
        self.set_blkd_input_timer_value(1)  # or GNU Radio sleeps 250 ms whenever a pipe is quiet
        self.set_length(samples)
        self._repeat, self._played = repeat, 0
        self._starts = [capture.start for capture in self.recording.captures]

    def set_length(self, samples: int | None) -> None:
        within("the number of samples", samples or 0, 0)
        self._length = samples or float("inf")

    def process(self, inputs: Items, outputs: Items) -> int:
        recording = self.recording
        if recording.ended and self._repeat and recording.position:
            recording.rewind()
        if recording.ended or self._played >= self._length:
            return DONE
        first = recording.position
        samples = recording.read(int(min(len(outputs[0]), self._length - self._played)))
        outputs[0][: len(samples)] = samples
        if self._played and len(samples) and not self.nitems_written(0):
            self._tag_resumption(first)
        begun = slice(*(bisect_left(self._starts, at) for at in (first, recording.position)))
        for capture in recording.captures[begun]:
            tags = settings_tags(recording.sample_rate, capture.frequency_hz, capture.time_s)
            if offset := self.nitems_written(0) + capture.start - first:
                tags[GAP] = pmt.PMT_T
            for key, value in tags.items():
                self.tag_outputs(offset, pmt.intern(key), value)
        self._played += len(samples)
        return len(samples)

    def _tag_resumption(self, position: int) -> None:
        """After `unlock` or a new `start`, items count from 0, but the file goes on."""
        capture = self.recording.captures[bisect_right(self._starts, position) - 1]
        rate, time_s = self.recording.sample_rate, None
        if rate and capture.time_s is not None:
            time_s = capture.time_s + (position - capture.start) / rate
        tags = settings_tags(rate, capture.frequency_hz, time_s)
        for key, value in (tags | {GAP: pmt.from_uint64(self._played)}).items():
            self.tag_outputs(0, pmt.intern(key), value)
