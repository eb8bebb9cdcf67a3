"""What each simulation profile transmits, through which channel, and what its SNR means."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..constants import NOISE, SIMULATED_CLASSES, UNKNOWN
from ..errors import one_of, within
from . import modulators
from .channel import SAMPLE_RATE, SIGNAL_BAND, ChannelModel
from .speech import Loudness

# Equivalent flat bandwidths, as shares of the sample rate, where they differ from SIGNAL_BAND.
_BANDS = {"AM-DSB": 0.0, "AM-SSB": 0.02, "GFSK": 0.048, "CPFSK": 0.108, "WBFM": 0.1}


@dataclass(frozen=True)
class Profile:
    channel: ChannelModel
    am_depth: Loudness
    fm_deviation: Loudness
    # How long a transmission lasts, in samples, before its channel starts afresh.
    usual_duration: int
    durations: dict[str, int] = field(default_factory=dict)
    text_share: float = 0.0  # of a constellation's symbols, which are otherwise scrambled
    replayed_share: float = 0.0  # of independent frames, on the fading that RadioML published
    tuned: bool = False  # `signals.air` makes its signals, as the tuner would deliver them

    @property
    def classes(self) -> tuple[str, ...]:
        return (*SIMULATED_CLASSES, UNKNOWN) if self.tuned else SIMULATED_CLASSES

    @property
    def errata(self) -> bool:
        return self.channel.as_published

    def duration(self, modulation: str) -> int:
        return self.durations.get(modulation, self.usual_duration)

    def noise_amplitude(self, snr_db: float | np.ndarray) -> np.ndarray:
        """For a signal of unit power. RadioML put a power ratio where an amplitude belongs."""
        for extreme in (np.min(snr_db, initial=0), np.max(snr_db, initial=0)):
            within("the SNR in dB", float(extreme), -100, 200)
        return 10.0 ** (-np.asarray(snr_db, np.float64) / (10 if self.errata else 20))

    def transmitter(self, modulation: str, rng: np.random.Generator) -> modulators.Blocks:
        if modulation in modulators.CONSTELLATIONS:
            gain = np.sqrt(modulators.constellation_power(modulation)) if self.errata else 1
            blocks = modulators.linear(rng, modulation, self.text_share)
            return (np.float32(gain) * block for block in blocks)
        if modulation == NOISE or (modulation == "AM-SSB" and self.errata):
            return modulators.silence()
        if modulation == "AM-DSB":
            return modulators.am_dsb(rng, self.am_depth)
        if modulation == "WBFM":
            return modulators.wbfm(rng, self.fm_deviation)
        simple = {"AM-SSB": modulators.am_ssb, "CPFSK": modulators.cpfsk, "GFSK": modulators.gfsk}
        return simple[modulation](rng)


def band_of(modulation: str) -> float:
    return _BANDS.get(modulation, SIGNAL_BAND)


PROFILES = {
    "rml": Profile(
        ChannelModel(),
        am_depth=Loudness(0.003, 0.3),
        fm_deviation=Loudness(0.0125, 0.25),
        usual_duration=int(60 * SAMPLE_RATE),
    ),
    # Levels span a factor of five around the data set's 1.7% depth and 1.1 kHz deviation.
    "rml2016": Profile(
        ChannelModel(level=False, as_published=True),
        am_depth=Loudness(0.0062, 0.031, silent_share=0.56),
        fm_deviation=Loudness(0.0049, 0.0243, silent_share=0.56),
        usual_duration=40_000,
        durations={
            "8PSK": 26_666,
            "AM-DSB": 45_351,
            "BPSK": 80_000,
            "CPFSK": 80_000,
            "GFSK": 80_000,
            "WBFM": 50_000,
        },
    ),
}
# RadioML's transmitters send plain text, in which some symbols are far commoner than others.
PROFILES["rml-text"] = replace(PROFILES["rml"], text_share=0.5)
PROFILES["rml-replay"] = replace(PROFILES["rml-text"], replayed_share=0.6)
PROFILES["air"] = replace(PROFILES["rml"], usual_duration=1 << 16, tuned=True)


def profile_named(name: str) -> Profile:
    return PROFILES[one_of("profile", name, PROFILES)]
