"""Which signals are on the air now, judged from a stream of decisions."""

import threading

from ..errors import within
from ..formats.records import Decision

_KEPT = 32


def _same_channel(a: Decision, b: Decision) -> bool:
    """Without the tuner there is one channel, the whole band."""
    for center, width in (
        ("frequency_hz", "bandwidth_hz"),
        ("center_over_sample_rate", "bandwidth_over_sample_rate"),
    ):
        values = [getattr(decision, field) for field in (center, width) for decision in (a, b)]
        if None not in values:
            return abs(values[0] - values[1]) <= max(values[2:]) / 2
    return True


class RecentSignals:
    """A decision is current for `hold_s`, or until the next one on its channel. Thread-safe."""

    def __init__(self, hold_s: float) -> None:
        within("the hold time in seconds", hold_s, 0)
        self._hold_s, self._lock = hold_s, threading.Lock()
        self._entries: list[tuple[Decision, float]] = []  # newest first, with when each lapses

    def add(self, new: Decision, now: float) -> None:
        with self._lock:
            entries = [(new, now + self._hold_s)]
            for old, lapse in self._entries:
                if not _same_channel(old, new):
                    entries.append((old, lapse))
                elif (old.label, old.attacked) != (new.label, new.attacked):
                    entries.append((old, min(lapse, now)))
            self._entries = entries[:_KEPT]

    def at(self, now: float) -> tuple[list[Decision], list[Decision]]:
        """The current decisions by frequency, and the past ones, newest first."""
        entries = self._entries
        current = [decision for decision, lapse in entries if now < lapse]
        current.sort(key=lambda d: (d.frequency_hz or 0, d.center_over_sample_rate or 0))
        return current, [decision for decision, lapse in entries if now >= lapse]
