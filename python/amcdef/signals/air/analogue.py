"""AM, SSB and FM, carrying speech, music or tones."""

import numpy as np
from scipy import fft

from .parts import Transmission, clockless_band, coloured, frequency_modulated, log_uniform

_PILOT_HZ, _AUDIO_HZ = 19e3, 15e3


def _voice(rng: np.random.Generator, count: int, top: float) -> np.ndarray:
    """Harmonics of a gliding pitch under three formants, with some breath."""
    harmonics = np.arange(1, int(log_uniform(rng, 5, 30)))
    places = harmonics / len(harmonics)
    formants = rng.uniform((0.05, 0.25, 0.5), (0.3, 0.7, 1))[:, None]
    weights = np.c_[[1, rng.uniform(0.1, 0.8), rng.uniform(0.03, 0.4)]]
    sizes = (weights / np.hypot(1, (places - formants) / rng.uniform(0.03, 0.1))).sum(axis=0)
    phases = rng.uniform(0, 2 * np.pi, len(sizes)) * rng.choice([0.15, 1])  # pulse-like, or not
    glide = 1 + rng.normal(0, 0.05) * np.linspace(-1, 1, count)
    pitch = frequency_modulated(top / len(harmonics) * glide)
    voiced = np.polyval((sizes * np.exp(1j * phases))[::-1].astype(np.complex64), pitch) * pitch
    return voiced / np.linalg.norm(sizes) + rng.uniform(0, 0.2) * _music(rng, count, top)


def _music(rng: np.random.Generator, count: int, top: float) -> np.ndarray:
    place = fft.fftfreq(count) / top
    slope = np.hypot(1, place / log_uniform(rng, 0.03, 2)) ** -rng.uniform(0.5, 1.5)
    audible = (place > 0) & (place <= max(1, place[2]))
    return coloured(rng, audible * slope * rng.lognormal(0, rng.uniform(0, 1.2), count))


def _tones(rng: np.random.Generator, count: int, top: float) -> np.ndarray:
    pitches = top * rng.uniform(0.05, 1, rng.integers(1, 5))
    pitches[0] = top * rng.uniform(0.4, 1)
    cycles = np.outer(pitches, np.arange(count)) + rng.random((len(pitches), 1))
    return np.exp(2j * np.pi * cycles).sum(axis=0) / np.sqrt(len(pitches))


def audio(rng: np.random.Generator, count: int, top: float) -> np.ndarray:
    """Real, of unit power, and below `top` cycles a sample."""
    kind = (_voice, _music, _tones)[rng.choice(3, p=(0.35, 0.38, 0.27))]
    return np.sqrt(2) * kind(rng, count, top).real


def am_dsb(rng: np.random.Generator, count: int) -> Transmission:
    band = clockless_band(rng)
    depth = log_uniform(rng, 0.012, 0.5) if rng.random() < 0.5 else rng.uniform(0.1, 0.65)
    envelope = np.maximum(1 + depth * audio(rng, count, band / 2), 0)
    return Transmission(envelope, band, 0.0005 * band)


def am_ssb(rng: np.random.Generator, count: int) -> Transmission:
    band = clockless_band(rng)
    top = band * rng.uniform(1, 1.8)  # the faint top of a voice lies outside its measured band
    middle = np.full(count, -band * rng.uniform(0.35, 0.6))
    samples = _voice(rng, count, min(top, 0.9)) * frequency_modulated(middle)
    return Transmission(samples.conj() if rng.random() < 0.5 else samples, band, 0.03 * band)


def fm(rng: np.random.Generator, count: int) -> Transmission:
    """Broadcast FM, in stereo with RDS or in mono, and FM of smaller index."""
    band, kind = clockless_band(rng), rng.random()
    # The band is measured on the loud passages, and a voice is mostly far below them.
    loudness = rng.uniform(0.8, 1.4) if rng.random() < 0.7 else log_uniform(rng, 0.01, 1)
    if kind < 0.35:
        index = log_uniform(rng, 0.25, 8)  # RMS deviation over the top of the audio
        top = band / (4.4 * index + 1.2)
        return Transmission(
            frequency_modulated(loudness * index * top * audio(rng, count, top)), band, band / 40
        )
    deviation_hz = log_uniform(rng, 6e3, 50e3)
    per_hz = band / (4.4 * deviation_hz + (45e3 if kind > 0.55 else 15e3))
    frequency_hz = loudness * deviation_hz * audio(rng, count, _AUDIO_HZ * per_hz)
    if kind > 0.55:
        pilot = frequency_modulated(np.full(count, _PILOT_HZ * per_hz)) * 1j ** (4 * rng.random())
        sides = (
            rng.uniform(0, 0.9) * loudness * deviation_hz * audio(rng, count, _AUDIO_HZ * per_hz)
        )
        rds = rng.uniform(0, 3e3) * _music(rng, count, 2400 * per_hz).real
        frequency_hz += 6750 * pilot.imag + sides * (pilot**2).imag + rds * (pilot**3).imag
    return Transmission(frequency_modulated(frequency_hz * per_hz), band, band / 40)
