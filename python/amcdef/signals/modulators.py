"""RadioML's transmitters. Each yields endless blocks of complex64 samples of unit power."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .channel import SAMPLE_RATE
from .speech import Loudness, speech
from .symbols import BLOCK, data_blocks

Blocks = Iterator[np.ndarray]

SAMPLES_PER_SYMBOL = 8
ROLL_OFF = 0.35
GFSK_BT = 0.35
GFSK_RADIANS_PER_SAMPLE = 0.1
CPFSK_INDEX = 0.5
FM_PEAK_DEVIATION_HZ = 75e3
_PULSE_SYMBOLS = 16


def _square(side: int) -> np.ndarray:
    levels = np.arange(1 - side, side, 2)
    return (levels[:, None] + 1j * levels).ravel()


# At RadioML's own scale and orientation.
CONSTELLATIONS = {
    "BPSK": np.array([-1, 1]),
    "QPSK": _square(2) / np.sqrt(2),
    "8PSK": np.exp(2j * np.pi * np.arange(8) / 8),
    "PAM4": np.array([-3, -1, 1, 3]),
    "QAM16": _square(4),
    "QAM64": _square(8),
}


def constellation_power(modulation: str) -> float:
    return float(np.mean(np.abs(CONSTELLATIONS[modulation]) ** 2))


def root_raised_cosine() -> np.ndarray:
    """The pulse that gives unit-power symbols a unit-power waveform."""
    t = np.arange(_PULSE_SYMBOLS * SAMPLES_PER_SYMBOL) / SAMPLES_PER_SYMBOL - _PULSE_SYMBOLS / 2
    # Written as sincs, which have no singular points.
    pulse = (1 - ROLL_OFF) * np.sinc((1 - ROLL_OFF) * t) + ROLL_OFF * (
        np.sinc(ROLL_OFF * t + 0.25) * np.cos(np.pi * (t + 0.25))
        + np.sinc(ROLL_OFF * t - 0.25) * np.cos(np.pi * (t - 0.25))
    )
    return pulse * np.sqrt(SAMPLES_PER_SYMBOL / np.sum(pulse**2))


def _shaped(
    rng: np.random.Generator, alphabet: np.ndarray, pulse: np.ndarray, text_share: float = 0
) -> Blocks:
    """Random symbols through a polyphase pulse filter."""
    phases = np.ascontiguousarray(pulse.reshape(-1, SAMPLES_PER_SYMBOL)[::-1], alphabet.dtype)
    symbols = rng.choice(alphabet, len(phases) - 1)
    for indices in data_blocks(rng, len(alphabet), text_share):
        symbols = np.concatenate([symbols, alphabet[indices]])
        yield (np.ascontiguousarray(sliding_window_view(symbols, len(phases))) @ phases).ravel()
        symbols = symbols[BLOCK:]


def _frequency_modulated(radians_per_sample: Blocks) -> Blocks:
    start = 0.0
    for block in radians_per_sample:
        phase = start + np.cumsum(block, dtype=np.float64)
        start = phase[-1] % (2 * np.pi)
        wrapped = (phase - 2 * np.pi * np.rint(phase / (2 * np.pi))).astype(np.float32)
        samples = np.empty(len(block), np.complex64)
        samples.real, samples.imag = np.cos(wrapped), np.sin(wrapped)
        yield samples


def linear(rng: np.random.Generator, modulation: str, text_share: float = 0) -> Blocks:
    alphabet = CONSTELLATIONS[modulation] / np.sqrt(constellation_power(modulation))
    return _shaped(rng, alphabet.astype(np.complex64), root_raised_cosine(), text_share)


def cpfsk(rng: np.random.Generator) -> Blocks:
    pulse = np.full(SAMPLES_PER_SYMBOL, np.pi * CPFSK_INDEX / SAMPLES_PER_SYMBOL)
    return _frequency_modulated(_shaped(rng, np.array([-1, 1], np.float32), pulse))


def gfsk(rng: np.random.Generator) -> Blocks:
    t = np.linspace(-2, 2, 4 * SAMPLES_PER_SYMBOL + 1)
    gaussian = np.exp(-2 * (np.pi * GFSK_BT * t) ** 2 / np.log(2))
    pulse = np.convolve(gaussian / gaussian.sum(), np.ones(SAMPLES_PER_SYMBOL))
    bits = np.array([-1, 1], np.float32)
    return _frequency_modulated(_shaped(rng, bits, GFSK_RADIANS_PER_SAMPLE * pulse))


def wbfm(rng: np.random.Generator, loudness: Loudness) -> Blocks:
    """`loudness` is the RMS deviation as a share of the 75 kHz peak."""
    scale = np.float32(np.sqrt(2) * 2 * np.pi * FM_PEAK_DEVIATION_HZ / SAMPLE_RATE)
    return _frequency_modulated(scale * audio.real for audio in speech(rng, loudness, True))


def am_dsb(rng: np.random.Generator, loudness: Loudness) -> Blocks:
    """`loudness` is the RMS depth. The sidebands add its square to the carrier's power."""
    for audio in speech(rng, loudness):
        yield (1 + np.float32(np.sqrt(2)) * audio.real).astype(np.complex64)


def am_ssb(rng: np.random.Generator) -> Blocks:
    """The upper sideband, with no carrier."""
    return speech(rng, Loudness(1, 1))


def silence() -> Blocks:
    while True:
        yield np.zeros(BLOCK * SAMPLES_PER_SYMBOL, np.complex64)
