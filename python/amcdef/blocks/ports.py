"""Message outputs of hier blocks."""

import weakref
from typing import Any

from gnuradio import gr

from .base import Block


def forward_messages(hier: gr.hier_block2, port: str, publisher: Block | None) -> None:
    """Give `hier` the output `port`, fed by the publisher's port of that name.

    Such a connection makes GNU Radio's hier block own itself, so that it and all its buffers
    would never be freed. It is undone once the publisher has gone.
    """
    hier.message_port_register_hier_out(port)
    if publisher is not None:
        hier.msg_connect(publisher, port, hier, port)
        ends = publisher.to_basic_block(), port, hier.to_basic_block(), port
        weakref.finalize(publisher, _undo, hier._impl, ends).atexit = False


def _undo(hier: Any, ends: tuple) -> None:
    hier.primitive_msg_disconnect(*ends)
    hier.disconnect_all()  # it is also on its own list of blocks
