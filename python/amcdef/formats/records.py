"""Decisions, and their form as JSON."""

import json
import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple


class Decision(NamedTuple):
    """One label for a run of frames. Offsets count samples of the source, from 0."""

    sample_start: int
    sample_count: int
    label: str
    confidence: float
    attacked: bool | None  # None without a detector
    frames: int
    flagged_share: float | None  # of the frames, by the detector
    time_s: float | None  # None without a sample rate
    frequency_hz: float | None  # rx_freq plus the tuner's offset, or whichever of them is known
    best_labels: tuple[tuple[str, float], ...] = ()  # a segment's three likeliest, with chances
    # The tuner's estimates, or None. Those in Hz also need a sample rate.
    snr_db: float | None = None  # within the signal's bandwidth
    bandwidth_hz: float | None = None
    symbol_rate_hz: float | None = None
    center_over_sample_rate: float | None = None
    bandwidth_over_sample_rate: float | None = None
    samples_per_symbol: float | None = None

    @property
    def sample_end(self) -> int:
        return self.sample_start + self.sample_count


_quoted = cache(json.dumps)
_LITERALS = {None: "null", True: "true", False: "false"}
_TAIL = Decision._fields.index("frequency_hz")


def _number(value: float | None) -> float | str:
    return "null" if value is None else value


@lru_cache(256)
def _tail(values: tuple) -> str:
    """The fields that seldom change from frame to frame, and the closing brace."""
    finite = (None if isinstance(x, float) and not math.isfinite(x) else x for x in values)
    return json.dumps(dict(zip(Decision._fields[_TAIL:], finite, strict=True)), default=float)[1:]


def json_lines(decisions: Iterable[Decision]) -> str:
    # Four times as fast as json.dumps, which would be most of a --per-frame run.
    return "".join(
        [
            f'{{"sample_start": {d.sample_start}, "sample_count": {d.sample_count}, '
            f'"label": {_quoted(d.label)}, "confidence": {d.confidence}, '
            f'"attacked": {_LITERALS[d.attacked]}, "frames": {d.frames}, '
            f'"flagged_share": {_number(d.flagged_share)}, "time_s": {_number(d.time_s)}, '
            f"{_tail(d[_TAIL:])}\n"
            for d in decisions
        ]
    )
