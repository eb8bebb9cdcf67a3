"""One signal's centre and bandwidth, from its own fine spectrum."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft

from .series import containing, dot, mean, peak_offset, power_of, smoothed, windows

_MOST_SEGMENTS = 128


@dataclass
class Shape:
    """In cycles a sample. With a carrier, the widths are those of its sidebands."""

    center: float
    bandwidth: float  # holds 98% of the power, or stops short of long skirts
    lobe_center: float
    lobe: float  # down to a quarter of the level at which most of the power lies
    power: float
    carrier_share: float = 0.0  # 1 for a bare carrier


def _typical(levels: np.ndarray) -> float:
    """The level above which half of the power lies."""
    ranked = np.sort(levels)
    return float(ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)])


@cache
def _window_and_frequencies(size: int) -> tuple[np.ndarray, np.ndarray]:
    """A Hann window of unit energy, which also moves 0 Hz to the middle."""
    window, places = np.hanning(size + 1)[:-1], np.arange(size)
    window = window / np.linalg.norm(window) * np.exp(2j * np.pi * (size // 2) / size * places)
    return window.astype(np.complex64), (places - size // 2) / size


class FineSpectrum:
    """`noise` is the power that noise would have over the whole sample rate."""

    def __init__(self, samples: np.ndarray, noise: float, passed: tuple[float, float]) -> None:
        size = min(max(2 ** int(np.log2(len(samples) / 3)), 64), 1024, len(samples))
        segments = windows(samples, size, max(size // 3, len(samples) // _MOST_SEGMENTS))
        window, self._frequency = _window_and_frequencies(size)
        self._values = mean(power_of(fft.fft(segments * window, overwrite_x=True)))
        self._inside = (self._frequency >= passed[0]) & (self._frequency <= passed[1])
        self._noise, self._size, self._segments = noise, size, len(segments)

    def plain_shape(self) -> Shape:
        return self._shape_of(self._excess(self._values))

    def shape(self) -> Shape:
        """About its carrier, if it has one."""
        whole, peak = self._excess(self._values), int(np.argmax(self._values * self._inside))
        shape, line = self._shape_of(whole), slice(max(peak - 2, 0), peak + 3)
        if (share := float(whole[line].sum() / whole.sum())) < 0.25:
            return shape
        carrier = float(self._frequency[peak] + peak_offset(self._values, peak) / self._size)
        rest = self._values.copy()
        rest[line] = rest.take([peak - 3, peak + 3], mode="wrap").min()
        sides = self._excess(rest)
        chance = self._noise * self._inside.sum() * 0.3 / np.sqrt(self._segments)
        if sides.sum() < max(3e-5 * whole.sum(), chance):
            return Shape(carrier, 3 / self._size, carrier, 3 / self._size, shape.power, 1)
        level = smoothed(sides, max(3, shape.bandwidth * self._size / 16))
        mirrored = np.interp(2 * carrier - self._frequency, self._frequency, level, 0, 0)
        if np.minimum(level, mirrored).sum() < 0.6 * level.sum():  # one tone of FSK, say
            return shape
        beside = self._shape_of(sides)
        return Shape(
            carrier, beside.bandwidth, carrier, beside.lobe, shape.power, min(share, 0.9999)
        )

    def balanced(self, center: float, symbol_rate: float) -> float:
        """The centre of the power within one symbol rate, starting the search from `center`."""
        # Capped, so that the edges decide, and not the slope or the lines of unscrambled data.
        weights = smoothed(self._excess(self._values), max(3, symbol_rate * self._size / 12))
        weights = np.minimum(weights, _typical(weights) / 2)
        for _ in range(12):
            slopes = 3 - np.abs(self._frequency - center) * (4 / symbol_rate)
            near = weights * np.minimum(np.maximum(slopes, 0), 1)
            center = dot(near, self._frequency) / total if (total := near.sum()) else center
        return center

    def _excess(self, values: np.ndarray) -> np.ndarray:
        least = max(1.5 * self._noise, smoothed(values, self._size / 32).max() / 200)
        lit = smoothed(values, 40 / self._segments) > least
        return np.maximum(values - self._noise, 0) * (lit & self._inside) + 1e-30

    def _shape_of(self, weights: np.ndarray) -> Shape:
        low, high = containing(weights, 0.98)
        inner = containing(weights, 0.9)
        if high - low > 2.2 * (inner[1] - inner[0]):
            low, high = sum(inner) / 2 + 1.1 * (inner[1] - inner[0]) * np.array([-1, 1])
        level = smoothed(weights, (inner[1] - inner[0]) / 8)
        lobe = np.flatnonzero(level >= _typical(level) / 4)
        return Shape(
            *self._in_cycles(low, high),
            *self._in_cycles(lobe[0], lobe[-1] + 1),
            float(weights.sum()) / self._size,
        )

    def _in_cycles(self, low: float, high: float) -> tuple[float, float]:
        middle = (low + high - 1) / 2 - self._size // 2
        return float(middle / self._size), float((high - low) / self._size)
