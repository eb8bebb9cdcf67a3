"""Raising and clearing an attack alarm from per-frame flags."""

import numpy as np

from ..errors import within


class Alarm:
    """Raised when the flagged share of the last `window` frames reaches `raise_at`, and cleared
    only when it has fallen to `clear_at`."""

    def __init__(self, window: int = 32, raise_at: float = 0.5, clear_at: float = 0.2) -> None:
        within("the alarm window in frames", window, 1, 1 << 20)
        within("the share that raises the alarm", raise_at, 1 / window, 1)
        within("the share that clears the alarm", clear_at, 0, raise_at - 1e-9)
        self._recent, self._raise_at, self._clear_at = np.zeros(window, bool), raise_at, clear_at
        self.raised = False

    def push(self, flags: np.ndarray) -> list[tuple[int, bool, float]]:
        """Each change: the index of its frame in `flags`, the new state, the flagged share."""
        if not (self.raised or flags.any() or self._recent.any()):  # as nearly always
            return []
        window, history = len(self._recent), np.concatenate([self._recent, flags])
        self._recent = history[-window:]
        counts = np.cumsum(history)
        shares = (counts[window:] - counts[:-window]) / window
        decisive = np.flatnonzero((shares >= self._raise_at) | (shares <= self._clear_at))
        states = np.concatenate([[self.raised], shares[decisive] >= self._raise_at])
        self.raised = bool(states[-1])
        changes = decisive[states[1:] != states[:-1]].tolist()
        return [(i, bool(shares[i] >= self._raise_at), float(shares[i])) for i in changes]
