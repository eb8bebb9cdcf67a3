"""Deciding when a radio's samples may pass, must wait, or are too old to keep."""

from collections import deque

MAX_WAIT_S = 0.5
TUNED_WAIT_S = 1.5  # the tuner reads nothing while it works on a window
_WINDOW_S = 0.25
_LEAST_WINDOW, _MOST_WINDOW = 1 << 14, 1 << 18  # the most must fit in a block's output buffer


class Pacer:
    """Lets in only what the receiver has lately finished in a quarter of a second.

    The queue then forms here, where its age is known, and not in the buffers downstream.
    """

    def __init__(self, wait_s: float = MAX_WAIT_S) -> None:
        self._wait_s = wait_s
        self._arrivals: deque[tuple[float, int]] = deque()  # when, and up to which item
        self._progress: deque[tuple[float, int]] = deque()  # when, and how many were finished

    def forget(self) -> None:
        self._arrivals.clear()
        self._progress.clear()

    def room(self, now: float, passed: int, backlog: int) -> int:
        """How many more may pass, when `backlog` of the `passed` are unfinished."""
        finished = passed - backlog
        self._progress.append((now, finished))
        while now - self._progress[0][0] > _WINDOW_S:
            self._progress.popleft()
        window = min(max(finished - self._progress[0][1], _LEAST_WINDOW), _MOST_WINDOW)
        return max(0, window - backlog)

    def is_late(self, now: float, first: int, end: int) -> bool:
        """Whether the oldest of the waiting items, `first` to `end`, has waited too long."""
        if not self._arrivals or self._arrivals[-1][1] < end:
            self._arrivals.append((now, end))
        while self._arrivals and self._arrivals[0][1] <= first:
            self._arrivals.popleft()
        return bool(self._arrivals) and now - self._arrivals[0][0] > self._wait_s
