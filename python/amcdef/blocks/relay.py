"""Publishing the messages that a block makes as its stream ends."""

import pmt

from .base import Block


class Relay(Block):
    """Publishes for another block, and outlives it.

    GNU Radio tells a block's subscribers to quit before it calls that block's `stop`, so they
    would miss whatever `stop` publishes. This block quits only when it is closed.
    """

    def __init__(self, port: str) -> None:
        super().__init__([], [])
        self.message_port_register_out(pmt.intern(port))
        self.leave_to_holder()  # without a subscriber, it is in no flowgraph

    def start(self) -> bool:
        # `lock` stops blocks too, and then the order to quit is still waiting here.
        self.to_basic_block().delete_head_nowait(pmt.intern("system"))
        return super().start()

    def close(self) -> None:
        done = pmt.cons(pmt.intern("done"), pmt.from_long(1))
        self.to_basic_block()._post(pmt.intern("system"), done)
