"""The tuner over an endless stream, window by window."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...errors import ArgumentError, within
from .scene import MAX_BOXES
from .series import Span, overlap, peak_of, runs
from .signal import Kind, Overrides, Signal, Window
from .window import signals_in

_WINDOW_S = 0.25
_SHORTEST, _LONGEST, _WITHOUT_A_RATE = 17, 20, 19  # windows, in powers of two
_EDGE = 2048  # samples by which a row of the spectrogram can miss the end of a burst
_LEAST_KEPT = 1024  # tuned samples, so that the tail of a burst can still be classified


class Tuner:
    """Gives the same windows at any chunk size.

    Each window looks a quarter further, so that a burst on its edge is measured in one piece.
    """

    def __init__(
        self,
        sample_rate: float | None,
        overrides: Overrides,
        first_sample: int = 0,
        is_audio: bool = False,
    ) -> None:
        """`overrides` are shares of the sample rate. `is_audio` if the source is real."""
        self._is_audio = is_audio
        within("the sample rate in Hz", sample_rate or 0, 0)
        exponent = np.ceil(np.log2(sample_rate * _WINDOW_S)) if sample_rate else _WITHOUT_A_RATE
        self._step = 1 << int(np.clip(exponent, _SHORTEST, _LONGEST))
        self._buffer, self._held = np.empty(self._step * 5 // 4, np.complex64), 0
        self._overrides, self._start = overrides, first_sample
        self._reported: list[Signal] = []

    @property
    def room(self) -> int:
        """How many more samples complete the next window."""
        return len(self._buffer) - self._held

    def push(self, samples: np.ndarray) -> list[Window]:
        windows = []
        while len(samples):
            part, samples = np.split(samples, [self.room])
            self._buffer[self._held : self._held + len(part)] = part
            self._held += len(part)
            if not self.room:
                windows.append(self._advance(self._step))
        return windows

    def flush(self) -> list[Window]:
        """The last window of a stream, or of a run before a gap."""
        return [self._advance(self._held)] if self._held else []

    def _advance(self, count: int) -> Window:
        def matters(span: Span, center: float) -> bool:
            """Not if the next window will give it, or the last one has."""
            return span[0] < count and not any(
                signal.band[0] < center < signal.band[1]
                and self._start + span[1] <= signal.span[1] + _EDGE
                and signal.span[1] < self._start + self._step // 4 - _EDGE
                for signal in self._reported
            )

        found = signals_in(self._buffer[: self._held], self._overrides, self._is_audio, matters)
        found = [replace(s, sample_start=self._start + s.sample_start) for s in found]
        found = [signal for signal in found if signal.sample_start < self._start + count]
        new = sorted(filter(None, map(self._unreported, found)), key=lambda s: (s.span, s.center))
        window = Window(self._start, count, self._start + self._held, new + self._broken(count))
        self._start, self._held = self._start + count, self._held - count
        self._buffer[: self._held] = self._buffer[count : count + self._held]
        self._reported = [
            replace(signal, samples=np.empty(0)) for signal in new if signal.span[1] > self._start
        ]
        return window

    def _broken(self, count: int) -> list[Signal]:
        """The stretches of NaN or infinity among the first samples."""
        if np.isfinite(peak_of(self._buffer[:count])):
            return []
        spans = runs(~np.isfinite(self._buffer[:count]), bridged=max(128, count // MAX_BOXES))
        blank = Signal(0, 0, 0.0, 1.0, None, 0.0, 0.0, Kind.BROKEN, 0.0, np.empty(0, np.complex64))
        return [replace(blank, sample_start=self._start + a, sample_count=b - a) for a, b in spans]

    def _unreported(self, signal: Signal) -> Signal | None:
        """What is left of a signal after the part that the last window gave."""
        start, stop = signal.span
        for earlier in self._reported:
            if overlap(earlier.band, signal.band) > 0 and overlap(earlier.span, signal.span) > 0:
                start = max(start, earlier.span[1])
        if start == signal.sample_start:
            return signal
        if stop - start < 16 / signal.bandwidth:
            return None
        kept = max(round((stop - start) * signal.output_rate), _LEAST_KEPT)
        return replace(
            signal, sample_start=start, sample_count=stop - start, samples=signal.samples[-kept:]
        )


def windows_of(
    samples: np.ndarray, sample_rate: float | None, overrides: Overrides
) -> Iterator[Window]:
    samples = np.asarray(samples)
    if samples.ndim != 1 or samples.dtype.kind not in "cfi":
        raise ArgumentError(f"give one row of samples, not {samples.dtype} {samples.shape}")
    tuner = Tuner(sample_rate, overrides.as_shares(sample_rate), is_audio=samples.dtype.kind != "c")
    for first in range(0, len(samples), 1 << _SHORTEST):
        yield from tuner.push(samples[first : first + (1 << _SHORTEST)])
    yield from tuner.flush()


def tune(
    samples: np.ndarray,
    sample_rate: float | None = None,
    *,
    center_hz: float | None = None,
    bandwidth_hz: float | None = None,
    symbol_rate_hz: float | None = None,
) -> list[Signal]:
    """The signals in complex or real `samples`, measured and resampled. A long one comes in parts.

    Frequencies are in Hz from the middle of the band, or without `sample_rate` in shares of it.
    Each keyword replaces an estimate; `center_hz` also keeps only the signal that is there.
    """
    windows = windows_of(samples, sample_rate, Overrides(center_hz, bandwidth_hz, symbol_rate_hz))
    found = (signal for window in windows for signal in window.signals)
    return [each.in_hertz(sample_rate or 1) for each in found if each.kind is not Kind.BROKEN]
