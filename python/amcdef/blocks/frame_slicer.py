from collections import deque
from typing import Any

import numpy as np
import pmt

from ..constants import FRAME_LENGTH
from ..errors import within
from ..signals.framing import Framer
from .base import BUFFER_SAMPLES, Block, Items, frames_of
from .tags import ORIGIN, SourceClock, split_tags

_MAX_WAITING_TAGS = 1 << 16


class frame_slicer(Block):
    """Cuts complex samples into frames, never across a gap or a retune.

    Input: complex samples, and with `labels` their int16 true labels.
    Output: frames of `length` samples, one every `hop`, and with `labels` each frame's label.

    Frames quieter than `squelch_db` are dropped. The first frame of every unbroken run carries
    `frame_origin` and the `rx_*` tags that hold for it. Other tags move to the first frame that
    ends after them. `sample_rate` stands in for a source that sends no `rx_rate`.
    """

    def __init__(
        self,
        length: int = FRAME_LENGTH,
        hop: int | None = None,
        squelch_db: float | None = None,
        sample_rate: float | None = None,
        labels: bool = False,
    ) -> None:
        self._framer = Framer(length, hop, squelch_db)
        within("the sample rate in Hz", sample_rate or 0, 0)
        extra = [np.int16] * labels
        super().__init__([np.complex64, *extra], [frames_of(length), *extra], length)
        self.enlarge_input_buffer(BUFFER_SAMPLES)
        self._clock = SourceClock(sample_rate)
        self._expected_start = -1
        self._waiting: deque[Any] = deque(maxlen=_MAX_WAITING_TAGS)
        self.samples_read = self.frames_made = 0

    def set_squelch_db(self, squelch_db: float | None) -> None:
        self._framer.set_squelch_db(squelch_db)

    def began(self) -> None:
        self._framer.restart(0)
        self._clock.rewind()
        self._waiting.clear()
        self._expected_start = -1

    def move(self, inputs: Items, outputs: Items) -> int:
        first = self.nitems_read(0)
        count = min(*map(len, inputs), min(map(len, outputs)) * self._framer.hop)
        placing, others = split_tags(self.tags(count))
        self._waiting += others

        made, edges = 0, sorted({first, *placing})
        for start, stop in zip(edges, [*edges[1:], first + count], strict=True):
            if start in placing and self._clock.observe(start, placing[start]):
                self._framer.restart(start)
                self._expected_start = -1
            starts, *columns = self._framer.push(*(x[start - first : stop - first] for x in inputs))
            if len(starts):
                for output, column in zip(outputs, columns, strict=True):
                    output[made : made + len(starts)] = column
                self._tag(starts, self.nitems_written(0) + made)
                made += len(starts)
        self.consume_each(count)
        self.samples_read += count
        self.frames_made += made
        return made

    def _tag(self, starts: np.ndarray, first_item: int) -> None:
        length, hop = self._framer.length, self._framer.hop
        expected = np.concatenate([[self._expected_start], starts[:-1] + hop])
        for index in np.flatnonzero(starts != expected).tolist():
            item = int(starts[index])
            sample = self._clock.sample_of(item)
            origin = pmt.to_pmt({"sample": sample, "length": length, "hop": hop})
            for key, value in {ORIGIN: origin, **self._clock.tags_at(item)}.items():
                self.tag_outputs(first_item + index, pmt.intern(key), value)
        self._expected_start = starts[-1] + hop
        while self._waiting and self._waiting[0].offset < starts[-1] + length:
            tag = self._waiting.popleft()
            index = int(np.searchsorted(starts, tag.offset - length, side="right"))
            self.tag_outputs(first_item + index, tag.key, tag.value)
