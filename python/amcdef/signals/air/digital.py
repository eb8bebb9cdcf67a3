"""Constellations and frequency-shift keying, near 8 samples a symbol."""

import numpy as np

from ..modulators import CONSTELLATIONS, SAMPLES_PER_SYMBOL
from ..symbols import raw_data
from .parts import Transmission, frequency_modulated, log_uniform, raised_cosine, rectangle, shaped


def symbols_of(
    rng: np.random.Generator, alphabet: np.ndarray, count: int, samples_per_symbol: float
) -> np.ndarray:
    """Enough for `count` samples. Two in five transmitters do not scramble."""
    size = int(count / samples_per_symbol) + 2
    return alphabet[raw_data(rng, len(alphabet), size, text_share=0.15, packet_share=0.25)]


def linear(rng: np.random.Generator, count: int, modulation: str) -> Transmission:
    rate_error = rng.normal(0, 0.001 if rng.random() < 0.85 else 0.012)
    samples_per_symbol = SAMPLES_PER_SYMBOL * (1 + rate_error)
    roll_off, kind = log_uniform(rng, 0.15, 1) if rng.random() < 0.6 else 0.35, rng.random()
    pulse, width = raised_cosine(roll_off, 1 if kind < 0.85 else 2), 1 + 0.7 * roll_off
    if kind < (0.35 if modulation == "BPSK" else 0.15):
        pulse, width = rectangle(log_uniform(rng, 0.45, 4)), rng.uniform(1.3, 3)
    symbols = symbols_of(rng, CONSTELLATIONS[modulation], count, samples_per_symbol)
    # The tuner follows a power of the signal, which is faintest for 8PSK.
    locked = rng.random() < {"8PSK": 0.5, "BPSK": 0.75}.get(modulation, 0.9)
    offset = 0.0007 if locked else 0.012 if modulation in ("8PSK", "BPSK") else 0.003
    return Transmission(
        shaped(symbols, samples_per_symbol, pulse),
        width / samples_per_symbol,
        offset / samples_per_symbol,
    )


def fsk(rng: np.random.Generator, count: int, gaussian: bool) -> Transmission:
    """The index is the span of the tones in symbol rates. A wide one gets more samples a symbol."""
    usual = 0.5, 1.0, log_uniform(rng, 0.25, 5), log_uniform(rng, 5, 20)
    index = usual[rng.choice(4, p=(0.22, 0.08, 0.6, 0.1))]
    width = index + (0.6 if gaussian else 0.9)
    samples_per_symbol = max(
        SAMPLES_PER_SYMBOL * rng.normal(1, 0.005), width / rng.uniform(0.5, 0.8)
    )
    if rng.random() < 0.25:  # the tuner found no clock, or the wrong one
        samples_per_symbol = width / log_uniform(rng, 0.12, 0.7) + 1
    tones = np.linspace(-0.5, 0.5, 4 if index > 0.7 and rng.random() < 0.12 else 2)
    bandwidth_time = rng.choice([0.3, 0.35, 0.5, 0.5, rng.uniform(0.25, 0.8)])
    pulse = rectangle(bandwidth_time if gaussian else log_uniform(rng, 2, 20))
    symbols = symbols_of(rng, tones, count, samples_per_symbol)
    frequency = shaped(symbols, samples_per_symbol, pulse).real * (index / samples_per_symbol)
    band = width / samples_per_symbol
    return Transmission(frequency_modulated(frequency), band, 0.04 * band)
