"""Noise, and signals outside the classes: on-off keying, OFDM, chirps and the like."""

import numpy as np
from scipy import fft

from .digital import symbols_of
from .parts import (
    Transmission,
    clockless_band,
    coloured,
    frequency_modulated,
    log_uniform,
    rectangle,
    shaped,
)


def noise(rng: np.random.Generator, count: int) -> Transmission:
    """White, or as a receiver's passband leaves it."""
    if rng.random() < 0.35:
        return Transmission(coloured(rng, np.ones(count)), 1, 0)
    band = clockless_band(rng) if rng.random() < 0.7 else rng.uniform(0.1, 1)
    place = fft.fftfreq(count) / (band / 2)
    tilt = 10 ** (rng.normal(0, 0.12) * np.clip(place, -1, 1))
    response = tilt / (1 + np.abs(place) ** log_uniform(rng, 3, 40))
    return Transmission(coloured(rng, response), band, 0.03 * band)


def on_off(rng: np.random.Generator, count: int) -> Transmission:
    """Plain, pulse-width or pulse-position coded, and not always fully off."""
    samples_per_chip = 8 * rng.normal(1, 0.02) if rng.random() < 0.6 else log_uniform(rng, 3, 30)
    chips = symbols_of(rng, np.array([0, 1]), count, samples_per_chip)
    if (code := rng.random()) < 0.55:
        long = rng.integers(2, 5)
        on, off = (1 + (long - 1) * bit for bit in (chips, 1 - chips))
        on, off = (on, off) if code < 0.35 else (1 + 0 * on, off + rng.integers(3))
        chips = np.repeat(np.resize([1, 0], 2 * len(on)), np.c_[on, off].ravel())[: len(chips)]
    chips[0] = 1
    floor = 0 if rng.random() < 0.6 else rng.uniform(0, 0.55)
    envelope = shaped(chips, samples_per_chip, rectangle(log_uniform(rng, 0.35, 5))).real
    band = min(0.8, rng.uniform(1.3, 4) / samples_per_chip)
    pulled = frequency_modulated(envelope * rng.normal(0, 0.05 * band * rng.random() ** 3))
    off_phase = np.exp(1j * rng.normal(0, 1.5) * (rng.random() < 0.3))  # a DC spike, not leakage
    return Transmission(envelope * pulled + floor * off_phase * (1 - envelope), band, band / 60)


def ofdm(rng: np.random.Generator, count: int) -> Transmission:
    band, carriers = clockless_band(rng), int(log_uniform(rng, 12, 600))
    size = int(carriers / band) + 1
    grid = np.zeros((count // size + 2, size), complex)
    grid[:, :carriers] = 1j ** rng.integers(4, size=(len(grid), carriers))
    symbols = fft.ifft(np.roll(grid, -carriers // 2, axis=1))
    samples = np.hstack([symbols[:, -size // rng.choice([4, 8, 16]) :], symbols]).ravel()
    return Transmission(samples[rng.integers(size) :], band, band / 50)


def chirps(rng: np.random.Generator, count: int) -> Transmission:
    """Sweeps of the band, as radars send them, or cyclically shifted by data, as LoRa does."""
    band = clockless_band(rng)
    sweeps = np.arange(count) * band / 2 ** rng.uniform(4, 10.5) + rng.random()
    shifts = rng.random(int(sweeps[-1]) + 1) * (rng.random() < 0.6)
    frequency = ((sweeps + shifts[sweeps.astype(int)]) % 1 - 0.5) * band * rng.choice([-1, 1])
    return Transmission(frequency_modulated(frequency), band, band / 50)


def tone(rng: np.random.Generator, count: int) -> Transmission:
    band = clockless_band(rng)
    return Transmission(np.ones(count), band, band / 200)


def phase_keyed_carrier(rng: np.random.Generator, count: int) -> Transmission:
    """Data on a small swing of phase, which leaves most of the carrier, as in telemetry."""
    samples_per_chip = log_uniform(rng, 3, 12)
    chips = symbols_of(rng, np.array([-1, 1]), count, samples_per_chip)
    swing = shaped(chips, samples_per_chip, rectangle(log_uniform(rng, 0.5, 5))).real
    band = rng.uniform(1.3, 2.2) / samples_per_chip
    return Transmission(np.exp(1j * rng.uniform(0.15, 0.9) * swing), band, band / 1000)


def impulses(rng: np.random.Generator, count: int) -> Transmission:
    sent, period = noise(rng, count), log_uniform(rng, 20, 200)
    along = (np.arange(count) + rng.uniform(0, period)) % period
    return sent._replace(samples=sent.samples * np.exp(-along / (period * rng.uniform(0.03, 0.2))))


def untaught(rng: np.random.Generator, count: int) -> Transmission:
    kinds = on_off, ofdm, chirps, tone, phase_keyed_carrier, impulses
    return kinds[rng.choice(len(kinds), p=(0.42, 0.1, 0.28, 0.05, 0.12, 0.03))](rng, count)
