"""Speech-like audio for the analogue transmitters, synthesised at the radio's sample rate."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .channel import SAMPLE_RATE

HOP = 4096  # a new voice every 20 ms
_FREQUENCIES = np.arange(4, 205) * SAMPLE_RATE / (2 * HOP)  # 100 Hz to 5 kHz
_FORMANT_RANGES = np.array([(250, 900), (900, 2400), (2200, 3800)])
_FORMANT_WEIGHTS = np.array([[1.0], [0.4], [0.15]])
_EMPHASIS_HZ = 2122  # the corner of 75 microsecond pre-emphasis
# The squares of overlapping halves sum to one, so cross-fading keeps the power.
_FADE = np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP)).astype(np.float32)


@dataclass(frozen=True)
class Loudness:
    """Each voice's RMS level is log-uniform from `low` to `high`, unless it is silent."""

    low: float
    high: float
    silent_share: float = 0.0


def _voice(rng: np.random.Generator, emphasis: bool) -> np.ndarray:
    """Harmonics of a random pitch under three formants: analytic, of unit power."""
    from scipy import fft  # a receiver imports this module, and SciPy would be a third of its start

    pitch = rng.uniform(90, 300)
    to_harmonic = np.abs((_FREQUENCIES / pitch + 0.5) % 1 - 0.5) * pitch
    formants = rng.uniform(*_FORMANT_RANGES.T)[:, None]
    envelope = (_FORMANT_WEIGHTS / np.hypot(1, (_FREQUENCIES - formants) / 120)).sum(axis=0)
    magnitude = envelope * (np.exp(-((to_harmonic / 15) ** 2)) + 0.03)
    if emphasis:
        magnitude *= np.hypot(1, _FREQUENCIES / _EMPHASIS_HZ)
    phase = rng.uniform(0, 2 * np.pi, len(magnitude))
    spectrum = np.zeros(2 * HOP, np.complex64)
    spectrum[4 : 4 + len(magnitude)] = magnitude / np.linalg.norm(magnitude) * np.exp(1j * phase)
    return fft.ifft(spectrum, norm="forward")


def speech(
    rng: np.random.Generator, loudness: Loudness, emphasis: bool = False
) -> Iterator[np.ndarray]:
    """Endless blocks of analytic audio. The power of a block is its level squared."""

    def windowed() -> np.ndarray:
        level = loudness.low * (loudness.high / loudness.low) ** rng.random()
        audible = rng.random() >= loudness.silent_share
        return _voice(rng, emphasis) * (_FADE * np.float32(level * audible))

    current = windowed()
    while True:
        previous, current = current, windowed()
        yield previous[HOP:] + current[:HOP]
