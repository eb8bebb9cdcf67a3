"""Ending a whole flowgraph when one block fails.

GNU Radio ends only the failed block's branch, and gives a block no way to reach its flowgraph.
So a block looks for the `gr.top_block` whose method is making it, which every flowgraph from
Companion has, even for a block inside a hier block.
"""

import os
import sys
import threading
import traceback
import weakref
from dataclasses import dataclass
from types import FrameType
from typing import NoReturn

from gnuradio import gr

_DRAIN_S = 5.0  # for the other blocks to write what they hold
_MAIN_S = 1.0  # for the program's own tidying up


@dataclass(frozen=True)
class Owner:
    graph: weakref.ref[gr.top_block]
    is_program: bool  # Companion's `main` runs the process, and would hang or exit with 0

    def end(self, reason: str) -> None:
        """Returns at once: a block's thread cannot wait for its own flowgraph."""
        if (graph := self.graph()) is not None:
            threading.Thread(target=self._end, args=[graph, reason], daemon=False).start()

    def _end(self, graph: gr.top_block, reason: str) -> None:
        graph.stop()
        if not self.is_program:
            return
        waiter = threading.Thread(target=graph.wait, daemon=True)
        waiter.start()
        waiter.join(_DRAIN_S)
        patience_s = _MAIN_S
        if hasattr(graph, "isWidgetType"):
            from .qt import failure

            failure.show_then_close(graph, reason, then=_exit_failed)
            patience_s += failure.SHOWN_S + _DRAIN_S
        threading.main_thread().join(patience_s)
        _exit_failed()


def _exit_failed() -> NoReturn:
    try:
        sys.stdout.flush()
    finally:
        os._exit(1)


def is_companions_main(frame: FrameType) -> bool:
    return (frame.f_code.co_name, *frame.f_code.co_varnames[:1]) == ("main", "top_block_cls")


def find_owner() -> Owner | None:
    """The outermost flowgraph among the callers, if there is one."""
    graph, is_program = None, False
    for frame, _ in traceback.walk_stack(None):
        is_method = frame.f_code.co_varnames[:1] == ("self",)
        if is_method and isinstance(frame.f_locals.get("self"), gr.top_block):
            graph = frame.f_locals["self"]
        is_program |= is_companions_main(frame)
    return None if graph is None else Owner(weakref.ref(graph), is_program)
