"""What the tuner finds, and what a user may tell it instead."""

from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np

from ...errors import ArgumentError, within


class Kind(str, Enum):
    """What the tuner can tell without a model."""

    NOISE = "noise"
    BROKEN = "broken"  # NaN or infinity
    TONE = "tone"  # or too short to measure
    CARRIER = "carrier"  # with sidebands
    CONSTELLATION = "constellation"  # its envelope has a clock
    KEYED_FREQUENCY = "keyed frequency"
    STEADY = "steady"  # in its envelope, but without a clock
    SYLLABIC = "syllabic"
    REPEATING = "repeating"  # without a clock, but with echoes of itself, as OFDM's prefix makes
    OTHER = "other"


@dataclass(frozen=True)
class Signal:
    """One signal in one window. Frequencies and rates are shares of the source's sample rate."""

    sample_start: int
    sample_count: int
    center: float
    bandwidth: float
    symbol_rate: float | None
    snr_db: float  # within the bandwidth
    power: float
    kind: Kind
    output_rate: float  # of `samples`: 8 times the symbol rate, where that leaves room
    samples: np.ndarray = field(repr=False)  # centred; empty for a bare tone or a mere click

    @property
    def span(self) -> tuple[int, int]:
        return self.sample_start, self.sample_start + self.sample_count

    @property
    def band(self) -> tuple[float, float]:
        return self.center - self.bandwidth / 2, self.center + self.bandwidth / 2

    def frames(self, length: int) -> np.ndarray:
        return self.samples[: len(self.samples) // length * length].reshape(-1, length)

    def in_hertz(self, sample_rate: float) -> "Signal":
        names = "center", "bandwidth", "symbol_rate", "output_rate"
        values = {name: getattr(self, name) for name in names}
        return replace(self, **{name: v and v * sample_rate for name, v in values.items()})


@dataclass(frozen=True)
class Window:
    """A stretch of the source, and the signals first seen in it. They may run on past its end."""

    sample_start: int
    sample_count: int
    seen_until: int  # a signal that reaches this sample may continue in the next window
    signals: list[Signal]


@dataclass(frozen=True)
class Overrides:
    """Values that replace the tuner's estimates: in Hz, or in shares of the sample rate."""

    center: float | None = None
    bandwidth: float | None = None
    symbol_rate: float | None = None

    def as_shares(
        self, sample_rate: float | None, frequency_hz: float | None = None
    ) -> "Overrides":
        """A centre that lies outside the band as an offset is taken as a radio frequency."""
        rate, center = sample_rate or 1, self.center
        if center is not None and frequency_hz and abs(center) > rate / 2:
            center -= frequency_hz
        try:
            if center is not None:
                within("the centre's offset from the source's", center, -rate / 2, rate / 2)
            for name, value in (("bandwidth", self.bandwidth), ("symbol rate", self.symbol_rate)):
                if value is not None:
                    within(f"the {name}", value, rate / 1e6, rate)
        except ArgumentError as error:
            hint = "" if sample_rate else "; without a sample rate, give it as a share of that rate"
            raise ArgumentError(f"{error}{hint}") from None
        values = center, self.bandwidth, self.symbol_rate
        return Overrides(*(None if value is None else value / rate for value in values))
