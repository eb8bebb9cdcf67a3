"""The block between a radio and the receiver."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pmt

from ..errors import AmcdefError, within
from .base import DONE, Block, Items
from .pacing import Pacer
from .tags import GAP, SourceClock, split_tags

SILENCE_S = 5.0
_QUEUE_SAMPLES = 1 << 21
_NAP_S = 0.001


class RadioGate(Block):
    """Counts a radio's overflows and retunes, notices its silence, and keeps latency bounded.

    Samples that have waited too long are skipped in whole frames, unless `can_wait()` says that
    the source waits for us. The next sample's `gap` tag then counts them. `backlog` must be set
    to tell how many passed samples are still being worked on.
    The stream ends after `samples` or `duration_s` of the source, skipped ones included.
    """

    def __init__(
        self,
        name: str,
        frame_length: int,
        *,
        samples: int | None = None,
        duration_s: float | None = None,
        silence_s: float = SILENCE_S,
        can_wait: Callable[[], bool] = lambda: False,
    ) -> None:
        within("the timeout in seconds", silence_s, 0.01)
        super().__init__([np.complex64], [np.complex64])
        self.enlarge_input_buffer(_QUEUE_SAMPLES)
        self.backlog: Callable[[], int] = lambda: 0
        self.received = self.skipped = self.overflows = self.retunes = 0
        self._name, self._frame_length, self._can_wait = name, frame_length, can_wait
        self._length, self._duration_s, self._silence_s = samples or math.inf, duration_s, silence_s
        self._clock, self.pacer = SourceClock(), Pacer()
        self._heard_at = time.monotonic()
        self._deadline = math.inf
        self._broken = True  # the next sample passed starts a run
        self._run_start = self._next_sample = 0

    def status(self) -> str:
        share = self.skipped / max(self.received, 1)
        return (
            f"Radio: {self.received:,} samples, {self.overflows:,} overflows, "
            f"{self.retunes:,} retunes, {self.skipped // self._frame_length:,} frames skipped"
        ) + (f" ({share:.1%}) because this machine could not keep up" if self.skipped else "")

    def start(self) -> bool:
        self._heard_at = time.monotonic()
        return super().start()

    def began(self) -> None:
        self._clock.rewind()
        self.pacer.forget()
        self._broken = True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # The scheduler asks this four times a second while nothing comes, and calls nothing else.
        return [0 if self._finishing or self._is_over() or self._is_silent() else 1]

    def _is_silent(self) -> bool:
        return time.monotonic() - self._heard_at > self._silence_s

    def _is_over(self) -> bool:
        return self.received >= self._length or time.monotonic() > self._deadline

    def move(self, inputs: Items, outputs: Items) -> int:
        if self._is_over():
            return DONE
        if not len(inputs[0]):
            when = "no more samples" if self.received else "no samples"
            raise AmcdefError(f"{self._name} sent {when} in {self._silence_s:g} s")
        self._heard_at = now = time.monotonic()
        first, waiting = self.nitems_read(0), len(inputs[0])
        room = min(self.pacer.room(now, self.nitems_written(0), self.backlog()), len(outputs[0]))
        late = self.pacer.is_late(now, first, first + waiting) or waiting > _QUEUE_SAMPLES * 0.9
        if late and not self._can_wait():
            unfinished = (self._run_start - first) % self._frame_length * (not self._broken)
            whole_frames = waiting // self._frame_length * self._frame_length
            if whole_frames and not unfinished:
                self._take(inputs[0][:whole_frames], None)
                return 0
            room = min(room, unfinished or room)
        if not room:
            time.sleep(_NAP_S)  # the scheduler would call again at once
            return 0
        return self._take(inputs[0][:room], outputs[0])

    def _take(self, samples: np.ndarray, output: np.ndarray | None) -> int:
        """Pass the samples, or with no `output` skip them, as far as the next placing tag."""
        first = self.nitems_read(0)
        placing, others = split_tags(self.tags(len(samples)))
        if first in placing:
            self._observe(first, placing.pop(first))
        if not first and self._duration_s:
            if rate := self._clock.sample_rate:
                self._length = max(1, round(self._duration_s * rate))
            else:
                self._deadline = time.monotonic() + self._duration_s
        edges = (offset - first for offset in placing)
        count = int(min(len(samples), self._length - self.received, *edges))
        if output is None:
            self.skipped, self._broken = self.skipped + count, True
        else:
            output[:count] = samples[:count]
            self._tag(first, [tag for tag in others if tag.offset < first + count])
            self._next_sample = self._clock.sample_of(first + count)
        self.received += count
        self.consume_each(count)
        return count

    def _observe(self, item: int, tags: dict[str, Any]) -> None:
        before = self._clock.sample_rate, self._clock.frequency_hz
        if self._clock.observe(item, tags):
            self._broken = True
            after = self._clock.sample_rate, self._clock.frequency_hz
            if item and before == after:
                self.overflows += 1
            elif item:
                self.retunes += 1

    def _tag(self, item: int, others: list[Any]) -> None:
        written = self.nitems_written(0)
        for tag in others:
            self.tag_outputs(written + tag.offset - item, tag.key, tag.value)
        if self._broken:
            tags = self._clock.tags_at(item)
            if item:
                left_out = self._clock.sample_of(item) - self._next_sample
                tags[GAP] = pmt.from_uint64(left_out) if left_out else pmt.PMT_T
            for key, value in tags.items():
                self.tag_outputs(written, pmt.intern(key), value)
            self._broken, self._run_start = False, item
