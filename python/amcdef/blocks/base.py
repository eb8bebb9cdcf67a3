"""What every block of ours does differently from a plain Python block."""

import math
import mmap
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from ..errors import AmcdefError
from .gateway import hold_thread_state, items_at, release_thread_state
from .owner import find_owner

DONE, PRODUCED = -1, -2  # what work may return instead of a count
NO_LIMIT = -1  # on a buffer's size
# GNU Radio's usual 32 frames a call spend nine tenths of the time in the scheduler.
BUFFER_SAMPLES = 1 << 19

Items = Sequence[np.ndarray]

# GNU Radio keeps no reference to a Python block, and crashes if a running one is collected.
# A stopped block may be restarted, so it is let go only once a later run has ended too.
_stopped_at: dict["Block", float] = {}


def frames_of(length: int) -> tuple[type, int]:
    return np.complex64, length


class Block(gr.basic_block):
    """Subclasses write `process`. If it raises, the flowgraph ends and `error` holds the cause.

    Unless `process` is given other rates, every port moves one item per item, and the first
    input's tags go to every output. Without `deep_outputs`, an output's buffer is left to its
    reader, so a live change does not queue behind seconds of samples before a throttle.
    """

    prints_errors = True

    def __init__(
        self,
        inputs: list[Any],
        outputs: list[Any],
        samples_per_item: int = 1,
        optional_outputs: int = 0,
        deep_outputs: bool = True,
    ) -> None:
        signature = gr.py_io_signature(len(outputs) - optional_outputs, len(outputs), outputs)
        super().__init__(type(self).__name__, inputs or None, signature)
        self.error: BaseException | None = None
        self._finishing, self._owner = False, find_owner()
        self._ports = len(inputs), len(outputs)
        self._most_buffered = dict.fromkeys(range(len(outputs)), NO_LIMIT)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        for port in range(len(outputs) if deep_outputs else 0):
            self.set_min_output_buffer(port, max(BUFFER_SAMPLES // samples_per_item, 1024))
        _stopped_at[self] = self._started_at = math.inf

    def process(self, inputs: Items, outputs: Items) -> int | None:
        """Fill `outputs` from as many `inputs`. A source returns how many it made, or `DONE`."""
        raise NotImplementedError

    def began(self) -> None:
        """Called at each `start` and `unlock`: the buffers are empty, and items count from 0."""

    def ended(self) -> None:
        """Called once no more items will come."""

    def finish(self) -> None:
        """End the stream here. Blocks downstream still get everything already sent."""
        self._finishing = True

    def enlarge_input_buffer(self, items: int) -> None:
        # The scheduler sizes a buffer for its readers' rates; we use the rate for nothing else.
        self.set_relative_rate(1, max(1, items // 2))

    def set_max_output_buffer(self, *port_and_items: int) -> None:
        """Companion's Max Output Buffer. It asks for little delay, so the input shrinks too."""
        *ports, items = port_and_items
        for port in ports or range(self._ports[1]):
            # GNU Radio would round up to whole pages itself, but with a warning.
            size = self.out_sig().port_types(port + 1)[port].itemsize
            step = mmap.PAGESIZE // math.gcd(size, mmap.PAGESIZE)
            self._most_buffered[port] = math.ceil(items / step) * step
            self.gateway.set_max_output_buffer(port, self._most_buffered[port])
        self.enlarge_input_buffer(1)

    def fail(self, error: BaseException) -> None:
        self.error = self.error or error
        if not self.prints_errors:
            return
        foreseen = isinstance(error, AmcdefError | OSError)
        reason = f"error in {self.name()}: {error if foreseen else repr(error)}"
        with suppress(OSError):  # a closed console must not keep the flowgraph running
            if not foreseen:
                traceback.print_exception(error)
            print(f"amcdef: {reason}", file=sys.stderr)
        if self._owner:
            self._owner.end(reason)

    @contextmanager
    def ignoring_bad_message(self) -> Iterator[None]:
        """For a message handler. If one raises, GNU Radio ends the block's thread and hangs."""
        try:
            yield
        except Exception as error:
            print(f"amcdef: {self.name()} ignored a message: {error}", file=sys.stderr)

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [1] * ninputs

    def handle_general_work(
        self, room: int, waiting: list[int], inputs: list[object], outputs: list[object]
    ) -> int:
        """What the scheduler calls, with the address of each port's buffer."""
        return self.general_work(
            list(map(items_at, inputs, self.in_sig(), waiting)),
            [
                items_at(output, item, room)
                for output, item in zip(outputs, self.out_sig(), strict=False)
            ],
        )

    def general_work(self, inputs: Items, outputs: Items) -> int:
        if self._finishing or self.error:
            return DONE
        try:
            return self.move(inputs, outputs)
        except BaseException as error:  # GNU Radio would log it and hang
            self.fail(error)
            return DONE

    def move(self, inputs: Items, outputs: Items) -> int:
        """Consume and produce; returns the number of items made."""
        count = min(len(items) for items in (*inputs, *outputs))
        done = self.process([x[:count] for x in inputs], [y[:count] for y in outputs])
        count = count if done is None else done
        if inputs and count > 0:
            for tag in self.tags(count) if outputs else ():
                self.tag_outputs(tag.offset, tag.key, tag.value)
            self.consume_each(count)
        return count

    def tags(self, count: int, port: int = 0) -> list[Any]:
        """The tags on the next `count` items of an input, in order."""
        first = self.nitems_read(port)
        return sorted(self.get_tags_in_range(port, first, first + count), key=lambda t: t.offset)

    def tag_outputs(self, offset: int, key: Any, value: Any) -> None:
        for port in range(self._ports[1]):
            self.add_item_tag(port, offset, key, value)

    def publish(self, port: str, fields: dict[str, Any]) -> None:
        self.message_port_pub(pmt.intern(port), pmt.to_pmt(fields))

    def leave_to_holder(self) -> None:
        """For a block that another keeps alive, and that may never be started or stopped."""
        del _stopped_at[self]

    def has_stopped(self) -> bool:
        return _stopped_at.get(self) != math.inf

    def start(self) -> bool:
        hold_thread_state()
        _stopped_at[self], self._started_at = math.inf, time.monotonic()
        try:
            # GNU Radio notes each buffer's size as its limit, and then ignores our minimum.
            for port, items in self._most_buffered.items():
                self.gateway.set_max_output_buffer(port, items)
            self.began()
        except BaseException as error:
            self.fail(error)
        return True

    def stop(self) -> bool:
        try:
            self.ended()
        except BaseException as error:
            self.fail(error)
        for block, stopped_at in _stopped_at.copy().items():
            if stopped_at < self._started_at:
                _stopped_at.pop(block, None)
        _stopped_at[self] = time.monotonic()
        release_thread_state()
        return True
