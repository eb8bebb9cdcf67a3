"""A spectrogram of a stream of any length, in fixed memory."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

BINS, MAX_COLUMNS = 512, 2048
_WINDOW = (np.hanning(BINS) / np.hanning(BINS).sum()).astype(np.float32)
_BATCH = 256  # windows at a time


class Spectrogram:
    """Mean power in columns of `width` samples. The width doubles whenever they run out."""

    def __init__(self) -> None:
        self.width, self.end, self.is_real = 8, 0, True
        # Each is None if it is unknown or has changed.
        self.sample_rate: float | None = None
        self.frequency_hz: float | None = None
        self._sums, self._counts = np.zeros((MAX_COLUMNS, BINS)), np.zeros(MAX_COLUMNS)
        self._held = np.empty(0, np.complex64)

    def note_tuning(self, sample_rate: float | None, frequency_hz: float | None) -> None:
        """Those of the samples about to be added."""
        self.sample_rate = sample_rate if not self.end or sample_rate == self.sample_rate else None
        unchanged = not self.end or frequency_hz == self.frequency_hz
        self.frequency_hz = frequency_hz if unchanged else None

    def add(self, start: int, samples: np.ndarray) -> None:
        self.is_real = self.is_real and not samples.imag.any()
        unbroken, self.end = start == self.end, start + len(samples)
        samples = np.concatenate([self._held, samples]) if unbroken else samples
        start = self.end - len(samples)
        while self.end > self.width * MAX_COLUMNS:
            self._sums, self._counts = (_halved(x) for x in (self._sums, self._counts))
            self.width *= 2
        hop = min(self.width, BINS // 2)
        starts = np.arange(-start % hop, len(samples) - BINS + 1, hop)
        self._held = samples[starts[-1] + 1 if len(starts) else 0 :].copy()
        for first in range(0, len(starts), _BATCH):
            batch = starts[first : first + _BATCH]
            self._add_windows(start + batch, sliding_window_view(samples, BINS)[batch])

    def _add_windows(self, starts: np.ndarray, windows: np.ndarray) -> None:
        sound = np.isfinite(windows).all(axis=1)
        if not sound.any():
            return
        spectra = fft.fft(windows[sound] * _WINDOW, overwrite_x=True)
        centres = starts[sound] + BINS // 2
        columns, firsts, counts = np.unique(centres // self.width, True, return_counts=True)
        self._sums[columns] += np.add.reduceat(np.square(np.abs(spectra), dtype=float), firsts)
        self._counts[columns] += counts

    def decibels(self) -> np.ndarray:
        """(BINS, columns), from the lowest frequency up; a full-scale tone is 0. NaN is no data."""
        used = max(1, -(-self.end // self.width))
        with np.errstate(divide="ignore", invalid="ignore"):
            power = self._sums[:used] / self._counts[:used, None]
            return np.fft.fftshift(10 * np.log10(power), axes=1).T


def _halved(columns: np.ndarray) -> np.ndarray:
    pairs = columns[::2] + columns[1::2]
    return np.concatenate([pairs, np.zeros_like(pairs)])
