"""Running a flowgraph to its end, losing nothing on a signal and hiding no failure."""

import os
import signal
import threading
from collections.abc import Sequence

from gnuradio import gr

from ..errors import AmcdefError, Interrupted
from .base import Block

_POLL_S = 0.05
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run_to_end(
    graph: gr.top_block, blocks: Sequence[Block], heads: Sequence[Block], radio: object = None
) -> None:
    """On a signal the `heads` end their streams and the rest drains; a second one exits.

    A `radio` is stopped once the rest has ended: it would notice only when its buffer was full.
    Raises the first error of any of the `blocks`, or `Interrupted`.
    """
    received: list[int] = []
    handlers = [signal.signal(number, lambda n, _: received.append(n)) for number in _SIGNALS]
    for block in blocks:
        block.prints_errors = False
    try:
        graph.start()
        waiter = threading.Thread(target=graph.wait, daemon=True)
        waiter.start()
        while waiter.is_alive():
            waiter.join(_POLL_S)
            if received or any(block.error for block in blocks):
                for block in heads:
                    block.finish()
            if radio and all(block.has_stopped() for block in blocks if block is not radio):
                graph.stop()
            if len(received) > 1:  # a block may be minutes from the end of its batch
                for block in blocks:
                    block.stop()
                os._exit(128 + received[0])
    finally:
        for number, handler in zip(_SIGNALS, handlers, strict=True):
            signal.signal(number, handler)
    for block in blocks:
        if isinstance(block.error, AmcdefError | OSError):
            raise block.error
        if block.error is not None:
            cause = f"{type(block.error).__name__}: {block.error}"
            raise AmcdefError(f"{block.name()} failed with {cause}") from block.error
    if received:
        raise Interrupted(received[0])
