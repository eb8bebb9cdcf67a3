"""Training the attack detector, and setting its threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..attacks.budget import measure_psr
from ..attacks.settings import GRADIENT_ATTACKS, Attack, attack_named
from ..constants import NOISE
from ..formats.dataset import Dataset, joined
from ..model.compilation import revised
from ..model.manifest import DETECTOR
from ..model.model import Model
from ..networks import Network
from ..signals.profiles import PROFILES
from ..training.checkpoint import Checkpoint
from ..training.data import SimulatedData, TrainingData, receiver_noise
from ..training.loop import Settings, fit, logits_of
from .examples import attacked, shuffled, signals_above, training_frames
from .pruning import starting_detector

_PSRS_DB = (-20.0, -15.0, -10.0, -5.0)
_FAINTEST_DB = -45.0  # C&W leaves a frame that is already wrong alone
_SNR_BANDS, _LEAST_PER_BAND = 6, 300
_MOST_HELD_OUT = 20_000
_VERDICTS = ("clean", "attacked")
_CLEAN_STREAM, _ATTACKED_STREAM, _NOISY_STREAM = range(1, 4)


def known_attacks(preset: str | None) -> list[Attack]:
    """The four attacks at several strengths on I/Q, and in a preset's units too."""
    quick = {"pgd": {"steps": 10}, "cw": {"steps": 8, "searches": 2, "confidence": 2.0}}
    attacks = [
        attack_named(name, psr_db=psr_db, **quick.get(name, {}))  # type: ignore[arg-type]
        for psr_db in _PSRS_DB
        for name in GRADIENT_ATTACKS
    ]
    if preset:
        levels = (0.025, 0.05, 0.1)
        attacks += [
            attack_named(n, preset=preset, epsilon=e)
            for e in levels
            for n in ("fgsm", "bim", "pgd")
        ]
        attacks += [attack_named("cw", preset=preset)] * 2
    return attacks


def _judged(data: Dataset, verdict: int) -> Dataset:
    return Dataset(data.frames, np.full(len(data), verdict), data.snr_db, _VERDICTS)


@dataclass(frozen=True)
class DetectorData:
    model: Model
    data: TrainingData
    attacks: Sequence[Attack]
    min_snr_db: float
    seed: int

    def innocent(self, frames: Dataset, signals: Dataset, stream: int) -> Dataset:
        """`frames`, and what a naive detector takes for attacks: added noise, noise, fading."""
        extra = max(1, len(frames) // 8)
        noises = [attack_named("noise", psr_db=psr_db) for psr_db in _PSRS_DB]
        noise = receiver_noise(max(1, extra // 2), self.model.frame_length, (self.seed, stream))
        parts = [
            frames,
            attacked(self.model, signals[:extra], noises, self.seed + stream),
            Dataset(noise, np.zeros(len(noise), int), np.full(len(noise), -np.inf), (NOISE,)),
        ]
        if isinstance(self.data, SimulatedData) and PROFILES[self.data.profile].errata:
            # That profile has one fading trajectory, and a receiver meets them all.
            faded = replace(self.data, profile="rml", snr_db=(-6, 40), seed=self.data.seed + stream)
            parts.append(training_frames(faded, 2 * extra, self.seed, stream))
        return joined([_judged(part, 0) for part in parts])

    def guilty(self, signals: Dataset, model: Model, threat: str = "static") -> Dataset:
        attacks = [a for a in self.attacks if threat == "static" or a.keep_best]
        result = attacked(model, signals, attacks, self.seed, threat)
        return _judged(result[measure_psr(signals.frames, result.frames) > _FAINTEST_DB], 1)

    def signals(self, count: int, stream: int) -> Dataset:
        return training_frames(self.data, count, self.seed, stream, self.min_snr_db)


def _snr_bands(snr_db: np.ndarray) -> list[np.ndarray]:
    """Rows in bands of about equal size, from low SNR to high."""
    count = int(np.clip(len(snr_db) // _LEAST_PER_BAND, 1, _SNR_BANDS))
    edges = np.quantile(snr_db, np.arange(1, count) / count, method="nearest")
    band_of = np.searchsorted(edges, snr_db, side="right")
    return [np.flatnonzero(band_of == band) for band in np.unique(band_of)]


def threshold_for(network: Network, clean: Dataset, false_alarm_rate: float) -> float:
    """The lowest threshold that keeps the rate in every band of SNR, not only on average."""
    logits = logits_of(network, clean.frames)[:, 0]
    bands = _snr_bands(clean.snr_db)
    return max(float(np.quantile(logits[rows], 1 - false_alarm_rate)) for rows in bands)


def false_alarms(model: Model, clean: Dataset) -> dict[str, float]:
    """The flagged share of clean frames in each band of SNR, and of white noise."""
    clean = shuffled(clean, 0, most=_MOST_HELD_OUT)
    flags, rates = model.classify(clean.frames).attacked, {}
    assert flags is not None
    for rows in _snr_bands(clean.snr_db):
        span = f"{clean.snr_db[rows].min():.0f} to {clean.snr_db[rows].max():.0f} dB"
        rates[span] = round(float(flags[rows].mean()), 4)
    noise = receiver_noise(2000, model.frame_length, 0)
    return rates | {NOISE: round(float(np.mean(model.classify(noise).attacked)), 4)}  # type: ignore[arg-type]


def add_detector(
    source: DetectorData,
    frames: int,
    false_alarm_rate: float,
    settings: Settings,
    *,
    recorded: Sequence[Dataset] = (),
    adaptive_rounds: int = 0,
    checkpoint: Checkpoint,
) -> Model:
    """Half of the `frames` are attacked. Each adaptive round adds attacks that evade it so far.

    `recorded` is the user's attacked frames, as a training and a validation part.
    """
    model, seed, base = source.model, source.seed, source.model.network()
    clean = training_frames(source.data, frames * 2 // 5, seed, _CLEAN_STREAM)
    training = [
        source.innocent(clean, source.signals(frames // 16, _NOISY_STREAM), 0),
        source.guilty(source.signals(frames // 2, _ATTACKED_STREAM), model),
    ]
    held_out = shuffled(source.data.validation(), seed, most=_MOST_HELD_OUT)
    held_signals = signals_above(held_out, source.min_snr_db)[: max(frames // 20, 32)]
    validation = [
        source.innocent(held_out[: len(held_signals)], held_signals, 1),
        source.guilty(held_signals, model),
    ]
    for parts, extra in zip((training, validation), recorded, strict=False):
        parts.append(_judged(extra, 1))

    network = starting_detector(base, seed)
    for turn in range(adaptive_rounds + 1):
        if turn:
            stream = _NOISY_STREAM + 2 * turn
            fresh = training_frames(source.data, frames // 4, seed, stream)
            evasive = source.guilty(source.signals(frames // 4, stream + 1), model, "adaptive")
            training.extend([_judged(fresh, 0), evasive])
        fit(
            network,
            lambda _: joined(training),
            joined(validation),
            settings,
            checkpoint=checkpoint.stage(f"detector{turn}"),
            name="detector",
        )
        threshold = threshold_for(network, held_out, false_alarm_rate)
        model = revised(model, {DETECTOR: network}, detector_threshold=threshold)
    return model
