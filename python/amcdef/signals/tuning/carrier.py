"""Following a carrier as it drifts, even one that the modulation has suppressed."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..modulators import SAMPLES_PER_SYMBOL, root_raised_cosine
from .series import pooled, power_of, product, smoothed

_TIMING_SYMBOLS = 32
_MOST_SAMPLES = 1 << 13


def turned(samples: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The samples less a frequency offset, given in cycles a sample for each of equal stretches."""
    grid = np.linspace(0, 1, len(samples) // 32 + 1)
    steps = np.interp(grid, (np.arange(len(offsets)) + 0.5) / len(offsets), offsets)
    starts = np.cumsum(32 * steps) - 32 * steps
    within = np.outer(steps.astype(np.float32), np.arange(32, dtype=np.float32))
    phase = (within + (starts % 1).astype(np.float32)[:, None]).ravel()[: len(samples)]
    phase *= np.float32(-2 * np.pi)
    rotation = np.empty(len(samples), np.complex64)
    rotation.real, rotation.imag = np.cos(phase), np.sin(phase)
    return np.multiply(rotation, samples, out=rotation)


class Track(NamedTuple):
    offsets: np.ndarray  # in cycles a sample, for each of equal stretches
    share: float  # of the power, in the line


def line_track(series: np.ndarray, reach: float, lengths: tuple[int, ...]) -> Track | None:
    """A line within `reach`, in the shortest of the `lengths` at which it shows."""
    for length in lengths:
        count = max(1, len(series) // length)
        stretches = series[: len(series) // count * count].reshape(count, -1)
        stretches = stretches[
            np.linspace(0, count - 1, min(count, max(8, _MOST_SAMPLES // length))).astype(int)
        ]
        size = fft.next_fast_len(4 * stretches.shape[1])
        half = max(1, int(reach * size))
        power = power_of(fft.fft(stretches, size)[:, np.arange(-half, half + 1)])
        heights = power.max(axis=1) / (power_of(stretches).sum(axis=1) + 1e-30)
        shows = heights > np.log(half) + 3.5
        if shows.mean() > 0.5:
            peaks = (power.argmax(axis=1)[shows] - half) / size
            if len(peaks) > 4:
                windows = sliding_window_view(np.pad(peaks, 2, "reflect"), 5)
                peaks = smoothed(np.median(windows, axis=1), 3)
            offsets = np.interp(np.arange(len(shows)), np.flatnonzero(shows), peaks)
            return Track(offsets, float(np.median(heights)) / stretches.shape[1])
        if count == 1:
            break
    return None


def _symbols(samples: np.ndarray) -> np.ndarray:
    """The matched filter's output at each symbol's centre, as the envelope's line places it."""
    periods = samples[: len(samples) // SAMPLES_PER_SYMBOL * SAMPLES_PER_SYMBOL]
    periods = periods.reshape(-1, SAMPLES_PER_SYMBOL)
    pulse, phases = root_raised_cosine(), np.arange(SAMPLES_PER_SYMBOL)
    delays = np.arange(3 * SAMPLES_PER_SYMBOL)[:, None] - SAMPLES_PER_SYMBOL - phases
    taps = pulse[len(pulse) // 2 + delays].astype(np.complex64)
    filtered = product(np.hstack([periods[:-2], periods[1:-1], periods[2:]]), taps)
    group = min(_TIMING_SYMBOLS, len(filtered))
    line = product(
        pooled(power_of(filtered), group), np.exp(2j * np.pi * phases / SAMPLES_PER_SYMBOL)
    )
    centres = np.rint(np.angle(smoothed(line, 15)) / (2 * np.pi) * SAMPLES_PER_SYMBOL).astype(int)
    chosen = np.repeat(centres % SAMPLES_PER_SYMBOL, group)
    return filtered[np.arange(len(chosen)), chosen]


def suppressed_carrier(samples: np.ndarray) -> Track | None:
    """The offsets of a constellation at 8 samples a symbol, from the power that wipes its data."""
    symbols = _symbols(samples)
    symbols /= np.sqrt(power_of(symbols).mean()) + 1e-30
    best = None
    for order in (2, 4, 8):
        symbols = symbols * symbols
        # QAM needs the weight of its corners; for the others a large value is only noise.
        series = symbols / np.maximum(np.abs(symbols) / (4 if order == 4 else 1), 1)
        # Data that repeats has faint lines too, further out than the centre can be wrong.
        strong = 0.4 if order == 2 else 0.495, (32 * order,), 0.25
        faint = min(0.055 * order, 0.3), (32 * order, 256 * order, 1 << 14)[: 1 + order // 2], 0
        for reach, lengths, least in (strong, faint):
            track = line_track(series, reach, lengths)
            if track and track.share > max(least, best.share if best else 0):
                best = Track(track.offsets / (order * SAMPLES_PER_SYMBOL), track.share)
                break
        if best and best.share > 0.4:
            break
    return best
