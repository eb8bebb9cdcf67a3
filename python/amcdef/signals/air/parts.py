"""What the transmitters share. Waveforms are built as spectra, so any symbol rate is exact."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import fft

Response = Callable[[np.ndarray], np.ndarray]  # of frequency in symbol rates


class Transmission(NamedTuple):
    samples: np.ndarray
    band: float  # the occupied share of the sample rate
    offset: float  # the deviation of the carrier error that the tuner leaves, in cycles a sample


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def clockless_band(rng: np.random.Generator) -> float:
    """The tuner aims at 0.4 of the sample rate, unless it finds a clock that is not there."""
    return log_uniform(rng, 0.28, 0.55) if rng.random() < 0.7 else log_uniform(rng, 0.08, 0.8)


def shaped(symbols: np.ndarray, samples_per_symbol: float, pulse: Response) -> np.ndarray:
    """One period of the symbols through a pulse filter of unit gain at 0 Hz."""
    count = round(len(symbols) * samples_per_symbol)
    bins = np.rint(fft.fftfreq(count, 1 / count)).astype(int)
    spectrum = fft.fft(symbols, norm="forward")[bins % len(symbols)] * pulse(bins / len(symbols))
    return fft.ifft(spectrum.astype(np.complex64), norm="forward")


def raised_cosine(roll_off: float, exponent: float) -> Response:
    """An exponent of 1 is the root raised cosine, and 2 the raised cosine."""

    def response(frequency: np.ndarray) -> np.ndarray:
        along = np.clip((np.abs(frequency) - 0.5) / roll_off + 0.5, 0, 1)
        return np.cos(np.pi / 2 * along) ** exponent

    return response


def rectangle(bandwidth_time: float = np.inf) -> Response:
    """A rectangular pulse through a Gaussian filter."""
    return lambda f: np.sinc(f) * np.exp(-np.log(2) / 2 * (f / bandwidth_time) ** 2)


def frequency_modulated(cycles_per_sample: np.ndarray) -> np.ndarray:
    phase = (2 * np.pi * (np.cumsum(cycles_per_sample, dtype=np.float64) % 1)).astype(np.float32)
    return np.cos(phase) + 1j * np.sin(phase)


def coloured(rng: np.random.Generator, magnitudes: np.ndarray) -> np.ndarray:
    """Gaussian noise of unit power with this spectrum, in the order of the FFT's bins."""
    values = rng.standard_normal(2 * len(magnitudes), np.float32).view(np.complex64)
    weights = (magnitudes / (np.sqrt(2) * np.linalg.norm(magnitudes))).astype(np.float32)
    return fft.ifft(values * weights, norm="forward")
