"""Decisions as a table for people."""

import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from ..records import Decision

_VERDICTS = {None: "-", True: "YES", False: "no"}
_A_DATE_S = 1e8  # any later time counts from 1970
_PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))


@lru_cache(1024)
def printable(text: str) -> str:
    """A model's class name must not drive the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def with_prefix(value: float, digits: int, unit: str) -> str:
    scale, prefix = next(((s, p) for s, p in _PREFIXES if abs(value) >= s), (1, ""))
    return f"{value / scale:.{digits}g} {prefix}{unit}"


def frequency(d: Decision) -> str:
    if d.center_over_sample_rate is not None and d.time_s is None:
        return f"{d.center_over_sample_rate:+.4f} fs"
    if d.frequency_hz is None or d.center_over_sample_rate is None:
        return "-"
    return with_prefix(round(d.frequency_hz), 7, "Hz")


def bandwidth(d: Decision) -> str:
    if d.bandwidth_hz is not None:
        return with_prefix(d.bandwidth_hz, 4, "Hz")
    return "-" if d.bandwidth_over_sample_rate is None else f"{d.bandwidth_over_sample_rate:.4f} fs"


def symbol_rate(d: Decision) -> str:
    if d.symbol_rate_hz is not None:
        return with_prefix(d.symbol_rate_hz, 4, "Bd")
    return "-" if d.samples_per_symbol is None else f"fs/{d.samples_per_symbol:.2f}"


def snr(d: Decision) -> str:
    return "-" if d.snr_db is None else f"{d.snr_db:.1f} dB"


def _seconds(d: Decision) -> str:
    return "-" if d.time_s is None else f"{d.time_s:.4f}"


def _clock_time(d: Decision) -> str:
    if d.time_s is None:
        return "-"
    seconds, milliseconds = divmod(round(d.time_s * 1000) % 86_400_000, 1000)
    return f"{time.strftime('%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}"


def _runner_up(d: Decision) -> str:
    others = (
        f"{printable(name)} {p:.2f}" for name, p in d.best_labels if name != d.label and p >= 0.005
    )
    return next(others, "")


class Column(NamedTuple):
    title: str
    layout: str
    cell: Callable[[Decision], object]


def columns_for(first: Decision, tuned: bool) -> list[Column]:
    dated = (first.time_s or 0) > _A_DATE_S
    place = [
        Column("start", ">10" if dated else ">12", lambda d: d.sample_start),
        Column("samples", ">10", lambda d: d.sample_count),
        Column("time (UTC)", ">12", _clock_time) if dated else Column("time (s)", ">10", _seconds),
    ]
    estimates = [
        Column("frequency", ">12", frequency),
        Column("bandwidth", ">9", bandwidth),
        Column("symbol rate", ">11", symbol_rate),
        Column("SNR", ">8", snr),
    ]
    verdict = [
        Column("label", "<9", lambda d: printable(d.label)),
        Column("confidence", ">10", lambda d: f"{d.confidence:.3f}"),
        Column("attacked", "<8", lambda d: _VERDICTS[d.attacked]),
    ]
    if not tuned:
        return place + verdict
    return [*place, *estimates, *verdict, Column("or else", "", _runner_up)]


class Table:
    """Gives the header with the first rows. `tuned` adds the columns of the tuner's estimates."""

    def __init__(self, tuned: bool = False) -> None:
        self._tuned = tuned
        self._columns: list[Column] = []

    def __call__(self, decisions: list[Decision]) -> str:
        rows: list[Iterable[object]] = []
        if not self._columns:
            self._columns = columns_for(decisions[0], self._tuned or has_estimates(decisions))
            rows.append([column.title for column in self._columns])
        rows += zip(*(map(column.cell, decisions) for column in self._columns), strict=True)
        line = "  ".join(f"{{:{column.layout}}}" for column in self._columns).format
        return "".join([line(*row).rstrip() + "\n" for row in rows])


def has_estimates(decisions: Iterable[Decision]) -> bool:
    return any(decision.center_over_sample_rate is not None for decision in decisions)
