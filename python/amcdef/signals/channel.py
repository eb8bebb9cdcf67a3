"""The RML channel's settings and random starting states. The C++ core does the filtering."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from ..errors import ArgumentError, within

SAMPLE_RATE = 200e3
SIGNAL_BAND = 1 / 8  # of the sample rate: what eight samples a symbol occupy
SINUSOIDS = 8
_PUBLISHED_SEED = 0x1337


@dataclass(frozen=True)
class ChannelModel:
    """The parameters of GNU Radio's `dynamic_channel_model`; the defaults are RadioML's.

    Steps are the per-sample deviations of the two random walks. With `level`, the taps are
    scaled so that fading distorts a signal without changing its power. `as_published` replays
    the one fading trajectory that RadioML's seed gave under GNU Radio 3.7.
    """

    sample_rate: float = SAMPLE_RATE
    clock_step_hz: float = 0.01
    clock_limit_hz: float = 50.0
    carrier_step_hz: float = 0.01
    carrier_limit_hz: float = 500.0
    doppler_hz: float = 1.0
    rician_k: float = 4.0
    delays: tuple[float, ...] = (0.0, 0.9, 1.7)
    magnitudes: tuple[float, ...] = (1.0, 0.8, 0.3)
    level: bool = True
    as_published: bool = False

    def __post_init__(self) -> None:
        within("the sample rate in Hz", self.sample_rate, 1)
        within("the clock step in Hz", self.clock_step_hz, 0)
        within("the clock limit in Hz", self.clock_limit_hz, 0, self.sample_rate / 100)
        within("the carrier step in Hz", self.carrier_step_hz, 0)
        within("the carrier limit in Hz", self.carrier_limit_hz, 0, self.sample_rate / 2)
        within("the Doppler spread in Hz", self.doppler_hz, 0, self.sample_rate / 1000)
        within("the Rician K factor", self.rician_k, 0)
        if not 0 < len(self.delays) == len(self.magnitudes):
            raise ArgumentError("give one magnitude for each path delay, and at least one path")
        for delay, magnitude in zip(self.delays, self.magnitudes, strict=True):
            within("a path delay in samples", delay, 0, _core.TAPS - 1)
            within("a path magnitude", magnitude, 0)

    def draw(
        self,
        rng: np.random.Generator,
        ages: np.ndarray,
        noise_amplitude: float | np.ndarray,
        band: float = SIGNAL_BAND,
    ) -> _core.Draws:
        """Independent channels, each as it stands `ages` samples into a transmission.

        `band` is the share of the sample rate over which `level` holds the power.
        """
        clock = (self.clock_step_hz / self.sample_rate, self.clock_limit_hz / self.sample_rate)
        carrier = (
            self.carrier_step_hz / self.sample_rate,
            self.carrier_limit_hz / self.sample_rate,
        )
        lags = np.arange(_core.TAPS)
        # GNU Radio 3.7 interpolated path delays with a sinc of twice the proper rate.
        sinc_rate = 2 if self.as_published else 1
        taps = np.sinc(sinc_rate * (lags - np.c_[list(self.delays)])) * np.c_[list(self.magnitudes)]
        level_for = np.sinc(band * lags).tolist() if self.level else []
        settings = _core.ChannelSettings(clock, carrier, taps.tolist(), SINUSOIDS + 1, level_for)

        ages = np.asarray(ages, np.float64)
        clock_draw, carrier_draw, phase_draw = rng.standard_normal((3, len(ages))) * np.sqrt(ages)
        starts = np.empty((len(ages), 5))
        starts[:, 0] = np.clip(clock[0] * clock_draw, -clock[1], clock[1])
        starts[:, 1] = 0 if self.as_published else rng.random(len(ages))
        starts[:, 2] = np.clip(carrier[0] * carrier_draw, -carrier[1], carrier[1])
        # The integral of a random walk, given where the walk ended.
        starts[:, 3] = 2 * np.pi * ages * carrier[0] * (carrier_draw / 2 + phase_draw / np.sqrt(12))
        starts[:, 4] = noise_amplitude
        seeds = rng.integers(2**64, size=len(ages), dtype=np.uint64)
        return _core.Draws(settings, starts, self._sinusoids(rng, ages), seeds)

    def _sinusoids(self, rng: np.random.Generator, ages: np.ndarray) -> np.ndarray:
        """Zheng and Xiao's fader for each path: the line of sight, then the scatterers."""
        paths, angles_per_path = len(self.delays), 2 * SINUSOIDS + 4
        amplitude = np.full((paths, SINUSOIDS + 1), np.sqrt(1 / SINUSOIDS))
        scatterers = np.arange(1.0, SINUSOIDS + 1)
        if self.as_published:
            seeded = [np.random.RandomState(_PUBLISHED_SEED + path) for path in range(paths)]
            words = [each.randint(2**32, size=angles_per_path, dtype=np.uint32) for each in seeded]
            turns = np.array([words]) / 2**32
            # That release summed one scatterer too few, each at twice the power.
            scatterers -= 1
            amplitude *= np.sqrt(2)
            amplitude[:, 1] = 0
        else:
            turns = rng.random((len(ages), paths, angles_per_path))
        amplitude[:, 0] = 0
        amplitude[0] /= np.sqrt(self.rician_k + 1)
        amplitude[0, 0] = np.sqrt(self.rician_k / (self.rician_k + 1))

        angles = 2 * np.pi * turns - np.pi
        arrival = (2 * np.pi * scatterers - np.pi + angles[..., :1]) / (4 * SINUSOIDS)
        doppler = 2 * np.pi * self.doppler_hz / self.sample_rate
        sinusoids = np.empty((len(ages), paths, SINUSOIDS + 1, 5))
        sinusoids[..., 0] = amplitude
        rates, phases = sinusoids[..., 1::2], sinusoids[..., 2::2]
        rates[..., 0, :] = doppler * np.cos(angles[..., 1:2])
        rates[..., 1:, 0], rates[..., 1:, 1] = doppler * np.cos(arrival), doppler * np.sin(arrival)
        phases[..., 0], phases[..., 1] = angles[..., 2::2], angles[..., 3::2]
        phases[..., 0, 1] = phases[..., 0, 0] - np.pi / 2
        if self.as_published:  # a random trajectory is the same at any age
            phases += rates * ages[:, None, None, None]
        return sinusoids
