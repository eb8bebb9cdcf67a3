import time
from typing import Any

import pmt

from ..formats.records import Decision
from . import amc_classifier, fusing
from .base import Block
from .qt.signals import SignalPanel
from .recent import RecentSignals

_REPORTS = {
    "started": "Only {accuracy:.0%} of the pilots were right. Adapting…",
    "accepted": "Adapted: {accuracy_before:.0%} of held-out pilots were right, now {accuracy:.0%}.",
    "rejected": "Adapting did not help, so the defence is unchanged.",
    "failed": "Adapting failed: {error}",
}


class decision_display(Block):
    """Shows the current labels in large type, above a table of recent signals.

    Input: the `decisions` messages of a `decision_sink` or a `defended_receiver`, and
    optionally a classifier's `adaptation` messages, for a status line.

    A signal turns grey `hold_s` after its last decision. Add `widget` to a Qt layout.
    """

    def __init__(self, title: str = "", hold_s: float = 6.0) -> None:
        self._signals = RecentSignals(hold_s)
        self.widget = SignalPanel(title, self._signals, self.fail)
        super().__init__([], [])
        handlers = {fusing.PORT: self.handle_decision, amc_classifier.PORT: self.handle_adaptation}
        for port, handler in handlers.items():
            self.message_port_register_in(pmt.intern(port))
            self.set_msg_handler(pmt.intern(port), handler)

    def handle_decision(self, message: Any) -> None:
        with self.ignoring_bad_message():
            self._signals.add(Decision(**pmt.to_python(message)), time.monotonic())

    def handle_adaptation(self, message: Any) -> None:
        with self.ignoring_bad_message():
            report = pmt.to_python(message)
            self.widget.status = _REPORTS[report["event"]].format(**report)
