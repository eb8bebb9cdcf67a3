"""A seeded radio that misbehaves, and knows where each of its samples belongs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pmt
from gnuradio.amcdef.blocks.base import DONE, Block, Items
from gnuradio.amcdef.blocks.tags import GAP, settings_tags
from gnuradio.amcdef.constants import FRAME_LENGTH
from gnuradio.amcdef.signals.simulation import SimulatedStream

SAMPLE_RATE = 2.4e6
BREAKS = ("retune", "overflow", "counted gap")
_MODULATIONS = ("QPSK", "GFSK", "noise", "BPSK", "QAM16", "AM-DSB")
_DWELL = 1 << 15


def looped_signal(seed: int) -> np.ndarray:
    stream = SimulatedStream(_MODULATIONS, 18, dwell=_DWELL, seed=seed)
    return stream.read(_DWELL * len(_MODULATIONS))[0]


@dataclass(frozen=True)
class Run:
    """Unbroken samples. Each run begins on a frame of the looped signal."""

    cause: str
    left_out: int  # just before it
    start: int  # in the radio's count
    count: int
    first_frame: int  # of the looped signal
    frequency_hz: float
    zero_s: float | None  # the time of sample 0; None after an overflow that states no time
    not_finite: range  # from the run's start

    @property
    def end(self) -> int:
        return self.start + self.count

    @property
    def frames(self) -> int:
        return self.count // FRAME_LENGTH

    def time_of(self, sample: int) -> float | None:
        return self.zero_s and self.zero_s + sample / SAMPLE_RATE


def plan(samples: int, count: int, seed: int) -> list[Run]:
    """`count` runs with `samples` in all. One in five is a few frames, or less than one."""
    rng = np.random.default_rng(seed)
    is_short = np.arange(count) % 5 == 3
    lengths = rng.integers(1, 3 * FRAME_LENGTH, count) * is_short
    weights = rng.uniform(0.2, 1, count) * ~is_short
    lengths += (weights / weights.sum() * (samples - lengths.sum())).astype(int)
    lengths[0] += samples - lengths.sum()
    runs, end, frequency_hz, zero_s, is_timed = [], 0, 1e8, 1000.0, True
    for index, length in enumerate(lengths.tolist()):
        cause = BREAKS[index % len(BREAKS)]
        left_out = int(rng.integers(1, 2**36 // count)) if cause == "counted gap" else 0
        frequency_hz += 1e6 * (cause == "retune")
        zero_s += cause == "overflow"  # it loses a second, which the radio's count leaves out
        if cause != "counted gap":
            is_timed = cause == "retune" or bool(rng.integers(2))
        first = int(rng.integers(length))
        burst = range(first, min(length, first + int(rng.integers(1, 2000))) if index % 2 else 0)
        place = end + left_out, length, int(rng.integers(1 << 16))
        runs.append(Run(cause, left_out, *place, frequency_hz, zero_s if is_timed else None, burst))
        end = runs[-1].end
    return runs


class ScriptedRadio(Block):
    """Plays the runs as fast as they are taken, and calls `before_run` with each one's index."""

    def __init__(
        self, signal: np.ndarray, runs: list[Run], before_run: Callable[[int], None]
    ) -> None:
        super().__init__([], [np.complex64])
        self._signal, self._runs, self._before_run = signal, runs, before_run
        self._index = self._sent = 0

    def process(self, inputs: Items, outputs: Items) -> int:
        if self._index == len(self._runs):
            return DONE
        run, sent = self._runs[self._index], self._sent
        if not sent:
            self._before_run(self._index)
            self._tag(run)
        first = (run.first_frame * FRAME_LENGTH + sent) % len(self._signal)
        part = self._signal[first : first + min(len(outputs[0]), run.count - sent)]
        made = outputs[0][: len(part)]
        made[:] = part
        burst = slice(max(0, run.not_finite.start - sent), max(0, run.not_finite.stop - sent))
        made[burst] = np.inf if self._index % 4 == 3 else np.nan
        self._sent += len(part)
        if self._sent == run.count:
            self._index, self._sent = self._index + 1, 0
        return len(part)

    def _tag(self, run: Run) -> None:
        if run.left_out:
            tags = {GAP: pmt.from_uint64(run.left_out)}
        else:
            tags = settings_tags(SAMPLE_RATE, run.frequency_hz, run.time_of(run.start))
        for key, value in tags.items():
            self.tag_outputs(self.nitems_written(0), pmt.intern(key), value)
