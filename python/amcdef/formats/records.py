"""Decisions, and their two forms as text."""

import json
from collections.abc import Iterable
from functools import cache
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


_quoted = cache(json.dumps)
_LITERALS = {None: "null", True: "true", False: "false"}


def _number(value: float | None) -> float | str:
    return "null" if value is None else value


def json_lines(decisions: Iterable[Decision]) -> str:
    # Four times as fast as json.dumps, which would be most of a --per-frame run.
    return "".join(
        f'{{"sample_start": {d.sample_start}, "sample_count": {d.sample_count}, '
        f'"label": {_quoted(d.label)}, "confidence": {d.confidence}, '
        f'"attacked": {_LITERALS[d.attacked]}, "frames": {d.frames}, '
        f'"flagged_share": {_number(d.flagged_share)}, "time_s": {_number(d.time_s)}, '
        f'"frequency_hz": {_number(d.frequency_hz)}}}\n'
        for d in decisions
    )


_ROW = "{:>12}  {:>10}  {:>10}  {:<9}  {:>10}  {}\n".format
TABLE_HEADER = _ROW("start", "samples", "time (s)", "label", "confidence", "attacked")
_VERDICTS = {None: "-", True: "YES", False: "no"}


def table_rows(decisions: Iterable[Decision]) -> str:
    return "".join(
        _ROW(
            d.sample_start,
            d.sample_count,
            "-" if d.time_s is None else f"{d.time_s:.4f}",
            d.label,
            f"{d.confidence:.3f}",
            _VERDICTS[d.attacked],
        )
        for d in decisions
    )
