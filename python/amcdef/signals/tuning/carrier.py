"""Following a carrier as it drifts, even one that the modulation has suppressed."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from ..._core import correlated
from ..modulators import SAMPLES_PER_SYMBOL, root_raised_cosine
from .series import median, normalise, pooled, power_of, row_means, smoothed, windows

_TIMING_SYMBOLS, _GROUPS_AT_ONCE = 32, 256
_MOST_SAMPLES = 1 << 13
_PULSE = root_raised_cosine().astype(np.float32)
_MATCHED = _PULSE[len(_PULSE) // 2 - 11 : len(_PULSE) // 2 + 12]
_CLOCK = np.exp(2j * np.pi * np.arange(SAMPLES_PER_SYMBOL) / SAMPLES_PER_SYMBOL)


class Track(NamedTuple):
    offsets: np.ndarray  # in cycles a sample, for each of equal stretches
    share: float  # of the power, in the line


def line_track(series: np.ndarray, reach: float, lengths: tuple[int, ...]) -> Track | None:
    """A line within `reach`, in the shortest of the `lengths` at which it shows."""
    for length in lengths:
        count = max(1, len(series) // length)
        stretches = series[: len(series) // count * count].reshape(count, -1)
        if count > (most := max(8, _MOST_SAMPLES // length)):
            stretches = stretches[np.arange(most) * (count - 1) // (most - 1)]
        size = fft.next_fast_len(4 * stretches.shape[1])
        half = max(1, int(reach * size))
        spectra = fft.fft(stretches, size)
        power = power_of(np.concatenate([spectra[:, -half:], spectra[:, : half + 1]], axis=1))
        heights = power.max(axis=1) / (row_means(power_of(stretches)) * stretches.shape[1] + 1e-30)
        shows = heights > np.log(half) + 3.5
        if np.count_nonzero(shows) > len(shows) / 2:
            peaks = (power.argmax(axis=1)[shows] - half) / size
            if len(peaks) > 4:
                reflected = np.concatenate([peaks[2:0:-1], peaks, peaks[-2:-4:-1]])
                peaks = smoothed(median(windows(reflected, 5)), 3)
            offsets = np.interp(np.arange(len(shows)), np.flatnonzero(shows), peaks)
            return Track(offsets, float(median(heights)) / stretches.shape[1])
        if count == 1:
            break
    return None


def _symbols(samples: np.ndarray) -> np.ndarray:
    """The matched filter's output at each symbol's centre, as the envelope's line places it."""
    filtered = correlated(samples, _MATCHED)
    periods = windows(filtered, SAMPLES_PER_SYMBOL, SAMPLES_PER_SYMBOL)
    group = min(_TIMING_SYMBOLS, len(periods))
    line = np.einsum("gp,p", pooled(power_of(periods), group), _CLOCK)
    centres = np.rint(np.angle(smoothed(line, 15)) / (2 * np.pi) * SAMPLES_PER_SYMBOL).astype(int)
    groups = periods[: len(line) * group].reshape(len(line), group, -1)
    return groups[np.arange(len(line)), :, centres % SAMPLES_PER_SYMBOL].ravel()


def suppressed_carrier(samples: np.ndarray) -> Track | None:
    """The offsets of a constellation at 8 samples a symbol, from the power that wipes its data."""
    # In pieces, which stay in the cache. They overlap so that no symbol is left out.
    step = SAMPLES_PER_SYMBOL * _TIMING_SYMBOLS * _GROUPS_AT_ONCE
    starts = range(0, max(1, len(samples) - step // 2), step)
    stops = *(start + len(_MATCHED) - 1 for start in starts[1:]), None
    symbols = np.concatenate([_symbols(samples[a:b]) for a, b in zip(starts, stops, strict=True)])
    normalise(symbols)
    best = None
    for order in (2, 4, 8):
        symbols *= symbols
        # QAM needs the weight of its corners; for the others a large value is only noise.
        series = symbols * np.maximum(power_of(symbols) / (16 if order == 4 else 1), 1) ** -0.5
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
