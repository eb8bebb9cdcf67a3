"""Transmitters and channel joined: independent frames, or a continuous labelled stream."""

from collections.abc import Iterator, Sequence
from itertools import chain, cycle

import numpy as np

from ..constants import (
    FRAME_LENGTH,
    MAX_FRAME_LENGTH,
    MAX_SIMULATED_SAMPLES,
    MIN_FRAME_LENGTH,
    NO_LABEL,
    SIMULATED_CLASSES,
)
from ..errors import ArgumentError, one_of, within
from . import air
from .channel import ChannelModel
from .modulators import SAMPLES_PER_SYMBOL, Blocks
from .profiles import Profile, band_of, profile_named

_WARM_UP = 16  # samples for the channel's two filters to fill
_SAMPLES_PER_PASS = 1 << 18
_REPLAY = ChannelModel(as_published=True)

Seed = int | Sequence[int] | None


def generator(seed: Seed, *stream: int) -> np.random.Generator:
    """A generator for one use of a seed; None draws a fresh one."""
    if seed is not None:
        within("the seed", int(np.min(seed)), 0)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))


class _Reader:
    """Reads any number of samples from blocks of other sizes."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self._rest = np.empty(0, np.complex64)

    def read(self, count: int) -> np.ndarray:
        parts, available = [self._rest], len(self._rest)
        while available < count:
            parts.append(next(self._blocks))
            available += len(parts[-1])
        joined = np.concatenate(parts) if len(parts) > 1 else self._rest
        self._rest = joined[count:]
        return joined[:count]


def simulate(
    modulation: str,
    count: int,
    snr_db: float | np.ndarray = 10.0,
    *,
    profile: str = "rml",
    seed: Seed = 0,
    frame_length: int = FRAME_LENGTH,
) -> np.ndarray:
    """`count` frames, complex64 (count, frame_length), each through a channel of its own.

    `snr_db`, one value or one per frame, is signal power over the noise in the whole sampled
    band. In the profile `rml2016` it is RadioML's label instead. `modulation` may be "noise".
    """
    chosen = profile_named(profile)
    one_of("modulation", modulation, chosen.classes)
    within("the frame length", frame_length, MIN_FRAME_LENGTH, MAX_FRAME_LENGTH)
    within("the number of frames", count, 0, MAX_SIMULATED_SAMPLES // frame_length)
    if np.shape(snr_db) not in ((), (count,)):
        raise ArgumentError(f"give one SNR, or one for each of the {count} frames")
    noise = np.broadcast_to(chosen.noise_amplitude(snr_db), count)
    rng = generator(seed, chosen.classes.index(modulation))
    frames = np.empty((count, frame_length), np.complex64)
    if chosen.tuned:
        per_pass = max(1, _SAMPLES_PER_PASS // 4 // frame_length)
        for rows in (slice(first, first + per_pass) for first in range(0, count, per_pass)):
            frames[rows] = air.bursts(modulation, rng, frame_length, noise[rows])
        return frames
    reader = _Reader(chosen.transmitter(modulation, rng))

    width = _WARM_UP + frame_length + 2 + frame_length // 1024  # a fast clock uses more input
    stride = -(-width // SAMPLES_PER_SYMBOL) * SAMPLES_PER_SYMBOL + SAMPLES_PER_SYMBOL
    per_pass = _SAMPLES_PER_PASS // stride
    for first in range(0, count, per_pass):
        rows = slice(first, min(first + per_pass, count))
        size = rows.stop - first
        windows = np.lib.stride_tricks.sliding_window_view(reader.read(size * stride), width)
        bursts = windows[stride * np.arange(size) + rng.integers(SAMPLES_PER_SYMBOL, size=size)]
        replayed = round(chosen.replayed_share * size)
        for part, channel, duration in (
            (slice(replayed, size), chosen.channel, chosen.duration(modulation)),
            (slice(replayed), _REPLAY, profile_named("rml2016").duration(modulation)),
        ):
            if len(bursts[part]):
                ages = rng.integers(duration, size=len(bursts[part]))
                channels = channel.draw(rng, ages, noise[rows][part], band_of(modulation))
                frames[rows][part] = channels.pass_bursts(bursts[part], _WARM_UP, frame_length)
        if chosen.errata:
            frames[rows] /= np.abs(frames[rows]).sum(axis=1, keepdims=True)
    return frames


class SimulatedStream:
    """Modulations in turn, `dwell` samples each, for ever. Any read sizes give the same stream.

    Each turn is a new transmission with a new channel, as is a turn that outlasts the
    profile's longest transmission. Without `channel`, the transmissions stay clean.
    """

    def __init__(
        self,
        modulations: Sequence[str],
        snr_db: float = 10.0,
        *,
        dwell: int = 1 << 16,
        profile: str = "rml",
        seed: Seed = 0,
        channel: bool = True,
    ) -> None:
        within("the dwell in samples", dwell, 1)
        self._profile: Profile = profile_named(profile)
        self._dwell, self._through_channel = dwell, channel
        self._rng = generator(seed)
        self.set_snr_db(snr_db)
        self.set_modulations(modulations)

    def set_snr_db(self, snr_db: float) -> None:
        self._noise_amplitude = float(self._profile.noise_amplitude(snr_db))

    def set_modulations(self, modulations: Sequence[str]) -> None:
        if not modulations:
            raise ArgumentError("name at least one modulation")
        for modulation in modulations:
            one_of("modulation", modulation, self._profile.classes)
        self._transmissions = self._schedule(list(modulations))
        self._left = 0

    def read(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The next samples, and each one's index in `SIMULATED_CLASSES`."""
        samples, labels = np.empty(count, np.complex64), np.empty(count, np.int16)
        done = 0
        while done < count:
            if not self._left:
                modulation, self._left = next(self._transmissions)
                known = modulation in SIMULATED_CLASSES
                self._label = SIMULATED_CLASSES.index(modulation) if known else NO_LABEL
                self._reader = _Reader(self._received(modulation))
                self._reader.read(_WARM_UP)
            size = min(count - done, self._left)
            samples[done : done + size] = self._reader.read(size)
            labels[done : done + size] = self._label
            done, self._left = done + size, self._left - size
        return samples, labels

    def _schedule(self, modulations: list[str]) -> Iterator[tuple[str, int]]:
        for modulation in cycle(modulations):
            longest = self._profile.duration(modulation)
            turn = self._dwell if len(modulations) > 1 else longest
            for start in range(0, turn, longest):
                yield modulation, min(longest, turn - start)

    def _received(self, modulation: str) -> Blocks:
        rng = generator(int(self._rng.integers(2**63)))
        if self._profile.tuned:
            count = self._left + _WARM_UP
            if self._through_channel:
                yield air.bursts(modulation, rng, count, np.array([self._noise_amplitude]))[0]
            else:
                yield air.transmission(modulation, rng, count).samples
            return
        channel = self._profile.channel.draw(rng, np.zeros(1), 0, band_of(modulation)).channel(0)
        blocks = self._profile.transmitter(modulation, rng)
        for block in chain([next(blocks)[rng.integers(SAMPLES_PER_SYMBOL) :]], blocks):
            channel.noise_amplitude = self._noise_amplitude
            yield channel.process(block) if self._through_channel else block
