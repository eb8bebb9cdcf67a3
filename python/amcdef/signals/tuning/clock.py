"""The symbol rate, from the line that a clock leaves in some function of the signal."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from .series import lowest, mean, peak_offset, pooled, power_of, smoothed

_MOST_SAMPLES = 1 << 16
_SLOWEST = 1 / 25  # of the bandwidth, for keyed frequency or amplitude


class Line(NamedTuple):
    rate: float  # cycles a sample
    strength: float  # over what chance gives among so many places; a line is real above 1
    coherence: float = 0.0  # the share of the transitions that keep to it


def _lines(
    series: np.ndarray, low: float, high: float
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """A real series' spectrum from `low` to `high`, and its height over its own surroundings.

    Also the first frequency, and the spacing.
    """
    size = fft.next_fast_len(2 * len(series), real=True)
    power = power_of(fft.rfft(series - mean(series), size))
    first, last = max(int(low * size), 8), min(int(high * size) + 2, len(power))
    if last - first < 16:
        return np.ones(1), np.zeros(1), low, 0
    power, group = power[first:last], min(max(96, (last - first) // 24), last - first)
    groups = power[: len(power) // group * group].reshape(-1, group)
    medians = lowest(groups, 0.5)
    # Where the spectrum falls steeply, a group's first values tower over its median.
    medians = np.maximum(medians, medians[0] / 50)
    usual = np.interp(np.arange(len(power)), (np.arange(len(groups)) + 0.75) * group, medians)
    chance = (np.log(len(power)) + 5.5) * (1 + 3 / np.sqrt(group)) / np.log(2)
    return power, power / (usual * chance + 1e-30), first / size, 1 / size


def envelope_line(samples: np.ndarray, width: float) -> Line:
    """For a constellation, whose rate is near the `width` of its main lobe."""
    power, strength, first, spacing = _lines(
        power_of(samples[:_MOST_SAMPLES]), 0.45 * width, 2 * width
    )
    # Data that repeats has lines at fractions of the rate, which stand out less from their noise.
    best = int(np.argmax(strength * (power > power[strength > 1].max(initial=0) / 10)))
    return Line(first + (best + peak_offset(power, best)) * spacing, float(strength[best]))


def _transition_line(level: np.ndarray, low: float, high: float) -> Line:
    """Crossings of the middle fall on the clock. Its harmonics are as strong, so take the first."""
    some = level[:: len(level) // 2048 + 1]
    level = level - (lowest(some, 0.08) + lowest(some, 0.92)) / 2
    before = np.flatnonzero((level[:-1] > 0) != (level[1:] > 0))
    if len(before) < 12:
        return Line(0, 0)
    fraction = level[before] / (level[before] - level[before + 1])
    train = np.zeros(len(level), np.float32)
    train[before] += 1 - fraction
    train[before + 1] += fraction
    # No clock is much slower than its own transitions.
    power, strength, first, spacing = _lines(train, 0.5 * len(before) / len(level), high)
    if not (real := strength > 1).any():
        return Line(0, float(strength.max()))
    best = int(np.argmax(real & (power > 0.45 * power[real].max())))
    best += int(np.argmax(power[best : best + 4]))
    rate = first + (best + peak_offset(power, best)) * spacing
    is_data = rate > low and len(before) < 0.95 * rate * len(level)  # a tone never holds a value
    return Line(rate, float(strength[best]) * is_data, float(np.sqrt(power[best]) / len(before)))


def keying_line(level: np.ndarray, bandwidth: float, symbols: tuple[int, ...] = (1, 3, 9)) -> Line:
    """For a `level`, of frequency or of amplitude, that switches between two or more values.

    It is smoothed for each length in `symbols`, which are in units of one over the bandwidth.
    """
    lines = []
    for symbol in symbols:
        step = max(1, int(symbol / bandwidth / 5))
        slow = pooled(level[: _MOST_SAMPLES // 2 * step], step)
        if len(slow) > 64:
            slow = smoothed(slow, 0.9 * symbol / bandwidth / step + 0.5)
            fastest = min(2.2 / symbol * bandwidth * step, 0.45)
            line = _transition_line(slow, _SLOWEST * bandwidth * step, fastest)
            lines.append(line._replace(rate=line.rate / step))
            if line.coherence > 0.7 and line.strength > 3:
                break
    return max(lines, key=lambda line: (line.coherence, line.strength), default=Line(0, 0))
