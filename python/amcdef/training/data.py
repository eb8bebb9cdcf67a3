"""Where training frames come from: fresh simulation every epoch, or a file split in three."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np
from scipy import fft

from ..constants import FRAME_LENGTH, MAX_SIMULATED_SAMPLES, MODULATIONS, NOISE
from ..errors import ArgumentError, one_of, within
from ..formats.dataset import DEFAULT_SPLIT, Dataset
from ..signals.profiles import profile_named
from ..signals.simulation import Seed, SimulatedStream, generator, simulate

RUN_FRAMES = 64
# Each use of a seed draws from a stream of its own, so no two of them share a frame.
_EPOCH, _VALIDATION, _TEST, _RUNS, _NOISE = range(1, 6)


class TrainingData(Protocol):
    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def frame_length(self) -> int: ...

    def epoch(self, index: int) -> Dataset: ...

    def validation(self) -> Dataset: ...

    def test(self) -> Dataset: ...

    def runs(self) -> list[Dataset]:
        """Held-out runs of neighbouring frames, each of one class."""

    def describe(self) -> dict[str, Any]: ...


def generate(
    classes: Sequence[str],
    snrs_db: Sequence[float],
    count: int,
    *,
    profile: str = "rml",
    seed: Seed = 0,
    frame_length: int = FRAME_LENGTH,
) -> Dataset:
    """A data set of `count` frames for each class at each SNR."""
    within("the number of frames", count, 1)
    size = count * len(snrs_db) * len(classes) * frame_length
    within("the data set's size in samples", size, 1, MAX_SIMULATED_SAMPLES)
    snr_db = np.tile(np.repeat(np.asarray(snrs_db, np.float32), count), (len(classes), 1))
    return _simulated(classes, snr_db, profile, seed, frame_length)


def _check_classes(classes: Sequence[str], profile: str) -> None:
    for name in classes:
        one_of("modulation", name, profile_named(profile).classes)
    if len(set(classes)) < len(classes):
        raise ArgumentError("name each class only once")


def _simulated(
    classes: Sequence[str], snr_db: np.ndarray, profile: str, seed: Seed, length: int
) -> Dataset:
    _check_classes(classes, profile)
    frames = np.empty((*snr_db.shape, length), np.complex64)
    for rows, name, snrs in zip(frames, classes, snr_db, strict=True):
        rows[:] = simulate(name, len(snrs), snrs, profile=profile, seed=seed, frame_length=length)
    labels = np.repeat(np.arange(len(classes)), snr_db.shape[1])
    return Dataset(frames.reshape(-1, length), labels, snr_db.ravel(), tuple(classes))


def receiver_noise(count: int, length: int, seed: Seed) -> np.ndarray:
    """Noise as receivers deliver it: white, band-limited, one-railed or coarsely quantised."""
    rng = generator(seed, _NOISE)
    frames = rng.standard_normal((count, length, 2), np.float32).view(np.complex64)[..., 0]
    kind = rng.choice(4, count, p=(0.5, 0.4, 0.05, 0.05))
    wide = rng.standard_normal(((kind == 1).sum(), 2 * length, 2), np.float32).view(np.complex64)
    edge, order = rng.uniform((0.15, 1), (0.5, 8), (len(wide), 2)).T[..., None].astype(np.float32)
    response = 1 / (1 + np.abs(fft.fftfreq(2 * length).astype(np.float32) / edge) ** (2 * order))
    frames[kind == 1] = fft.ifft(wide[..., 0] * response)[:, :length]
    frames[kind == 2] = frames[kind == 2].real
    frames[kind == 3] = np.round(frames[kind == 3])
    return frames


@dataclass(frozen=True)
class SimulatedData:
    """Frames that never repeat, at SNRs drawn evenly from `snr_db`."""

    profile: str = "rml"
    classes: tuple[str, ...] = MODULATIONS
    snr_db: tuple[float, float] = (-6, 40)
    frames_per_epoch: int = 100_000
    frame_length: int = FRAME_LENGTH
    seed: int = 0

    def __post_init__(self) -> None:
        _check_classes(self.classes, self.profile)
        profile_named(self.profile).noise_amplitude(np.array(self.snr_db))
        within("the highest SNR", self.snr_db[1], self.snr_db[0])
        limit = MAX_SIMULATED_SAMPLES // max(self.frame_length, 1)
        within("the frames per epoch", self.frames_per_epoch, 2 * len(self.classes), limit)

    def epoch(self, index: int) -> Dataset:
        return self._draw(self.frames_per_epoch, _EPOCH, index)

    def validation(self) -> Dataset:
        return self._draw(self._held_out(), _VALIDATION)

    def test(self) -> Dataset:
        return self._draw(self._held_out(), _TEST)

    def runs(self) -> list[Dataset]:
        rng, size = generator(self.seed, _RUNS), RUN_FRAMES * self.frame_length
        runs = []
        for index in range(max(len(self.classes), self._held_out() // 8)):
            label, snr_db = index % len(self.classes), rng.uniform(*self.snr_db)
            seed = (self.seed, _RUNS, index)
            names = [self.classes[label]] * 2  # as two turns, each is no longer than is read
            stream = SimulatedStream(names, snr_db, dwell=size, profile=self.profile, seed=seed)
            frames = stream.read(size)[0].reshape(RUN_FRAMES, -1)
            same = np.ones(RUN_FRAMES, int)
            runs.append(Dataset(frames, label * same, snr_db * same, self.classes))
        return runs

    def describe(self) -> dict[str, Any]:
        return asdict(self)

    def _held_out(self) -> int:
        return min(self.frames_per_epoch, max(self.frames_per_epoch // 8, 2000))

    def _draw(self, count: int, *stream: int) -> Dataset:
        seed, shape = (self.seed, *stream), (len(self.classes), count // len(self.classes))
        snr_db = generator(seed).uniform(*self.snr_db, shape).astype(np.float32)
        data = _simulated(self.classes, snr_db, self.profile, seed, self.frame_length)
        if NOISE in self.classes and not profile_named(self.profile).tuned:
            data.frames[data.names == NOISE] = receiver_noise(shape[1], self.frame_length, seed)
        return data


class StoredData:
    """A data set's three parts, each with at most `per_stratum` frames of a class and SNR."""

    def __init__(
        self,
        whole: Dataset,
        name: str,
        classes: Sequence[str] | None = None,
        min_snr_db: float | None = None,
        split: Sequence[float] = DEFAULT_SPLIT,
        seed: int = 0,
        per_stratum: Sequence[int] | None = None,
    ) -> None:
        if len(split) != 3:
            raise ArgumentError("a split has three shares: training, validation and test")
        # Split before selecting, so that any selection from this file keeps frames in their part.
        parts = [part.select(classes, min_snr_db) for part in whole.split(split, seed)]
        if per_stratum:
            parts = [part.sample(most, seed) for part, most in zip(parts, per_stratum, strict=True)]
        self._training, self._validation, self._test = parts
        self.classes, self.frame_length = parts[0].classes, whole.frames.shape[1]
        self._description = {
            "file": name,
            "fingerprint": whole.fingerprint(),
            "min_snr_db": min_snr_db,
            "split": list(split),
            "seed": seed,
            "per_stratum": per_stratum,
        }

    def epoch(self, index: int) -> Dataset:
        return self._training

    def validation(self) -> Dataset:
        return self._validation

    def test(self) -> Dataset:
        return self._test

    def renumber(self, classes: tuple[str, ...]) -> None:
        """Number the labels as a model with these classes does."""
        parts = self._training, self._validation, self._test
        self._training, self._validation, self._test = (p.renumbered(classes) for p in parts)
        self.classes = classes

    def runs(self) -> list[Dataset]:
        return [self._validation[rows[:RUN_FRAMES]] for rows in self._validation.strata()]

    def describe(self) -> dict[str, Any]:
        return {**self._description, "classes": self.classes}
