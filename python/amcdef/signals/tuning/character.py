"""What the tuner must know of a signal to resample it: what is keyed, and how fast."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..._core import resampled, turn
from .carrier import line_track
from .clock import Line, envelope_line, keying_line
from .series import dot, lowest, mean, normalise, pooled, power_of, smoothed, windows
from .shape import Shape
from .signal import Kind

_BAND = 0.22  # of the rate at which a signal is examined, so that its square has room
_MOST_SAMPLES = 1 << 15
_SURE = 3.0  # a clock line's strength that speech and OFDM do not reach


class Character(NamedTuple):
    kind: Kind
    symbol_rate: float | None = None  # in cycles a sample


def _repeats(samples: np.ndarray) -> bool:
    size = fft.next_fast_len(len(samples) * 3 // 2)
    echoes = power_of(fft.ifft(power_of(fft.fft(samples, size)))[24 : len(samples) // 2])
    groups = echoes[: len(echoes) // 128 * 128].reshape(-1, 128)
    return bool(
        (groups.max(axis=1) > (16 + 1.3 * np.log2(len(echoes) + 1)) * lowest(groups, 0.5)).any()
    )


def _has_syllables(samples: np.ndarray) -> bool:
    """Whether the level rises and falls within a few hundred cycles, as speech does."""
    levels = pooled(power_of(samples), 128)
    if len(levels) < 4:
        return False
    ratios = levels / smoothed(levels, 63)
    return bool(lowest(ratios, 0.9) > 2.8 * lowest(ratios, 0.1))


def _kurtosis(samples: np.ndarray) -> float:
    """1 for a steady envelope and 2 for noise, whatever fading does to the level."""
    power, width = power_of(samples), min(len(samples), 512)
    return float(mean(pooled(power * power, width) / (pooled(power, width) ** 2 + 1e-30)))


def _on_one_axis(samples: np.ndarray, lobe: float) -> np.ndarray | None:
    """The real levels of BPSK or PAM, whose square has one line in the middle. MSK's has two."""
    track = line_track(samples * samples, lobe / 2.5, (int(64 / lobe),))
    if track is None or track.share < 0.15:
        return None
    turn(steady := samples.copy(), track.offsets / 2)
    phase = np.angle(smoothed(steady * steady, 24 / lobe)) / 2
    # Half of an angle that has wrapped is out by half a turn.
    phase[1:] += np.logical_xor.accumulate(np.abs(np.diff(phase)) > np.pi / 2) * np.float32(np.pi)
    return steady.real * np.cos(phase) + steady.imag * np.sin(phase)


def _is_one_tone(levels: np.ndarray) -> bool:
    """Two steady tones are BPSK that never holds a symbol."""
    spectrum = smoothed(power_of(fft.rfft(levels * np.hanning(len(levels)))), 5)
    return bool(5 * spectrum.max() > 0.8 * spectrum.sum())


def _has_pilot(turning: np.ndarray, power: np.ndarray, rate: float) -> bool:
    """Stereo FM's subcarrier crosses zero like a clock, but a steady tone at half of it runs on.

    FSK has that tone during a preamble, and fitfully in text, whose bytes share some bits.
    """
    cycles = max(16, int(len(turning) * rate / 2 / 24))
    length = min(int(2 * cycles / rate), len(turning))
    turn(shifted := turning.astype(np.complex64), np.array([rate / 2]))
    tone = windows(shifted, length, length).sum(axis=1)
    steps, sizes = tone[1:] * tone[:-1].conj(), np.abs(tone)
    sizes /= pooled(power, length) + 1e-30  # or fading would pass for fitfulness
    is_steady = len(steps) > 6 and sizes.std() < 0.4 * sizes.mean()
    return bool(is_steady and np.mean(np.abs(np.angle(steps)) < 0.6) > 0.85)


def _around_a_carrier(near: np.ndarray, lobe: float, share: float) -> Character:
    carrier = smoothed(near, 60 / _BAND)
    locked = near * np.exp(-1j * np.angle(carrier))
    sides = locked - np.abs(carrier)
    # A modulated carrier swings along one line, and noise beside a tone in every direction.
    if abs(np.mean(sides**2)) < (0.08 + 7 / np.sqrt(len(near))) * mean(power_of(sides)):
        if share > 0.7:
            return Character(Kind.TONE)
        if _kurtosis(sides) > 1.85:
            return Character(Kind.OTHER)
    if share > 0.85:
        return Character(Kind.CARRIER)
    # Unscrambled BPSK can favour one symbol so much that it has a carrier, but it still inverts.
    if np.mean(locked.real < -0.45) > 0.04 and (line := envelope_line(near, lobe)).strength > 1:
        return Character(Kind.CONSTELLATION, line.rate)
    line = keying_line(np.abs(near), _BAND)
    return Character(
        Kind.CARRIER, line.rate if line.strength > 1 and line.coherence > 0.4 else None
    )


class _Turning:
    """How fast the phase turns, sample by sample."""

    def __init__(self, near: np.ndarray) -> None:
        self._near = near
        self._values = (near[2:] * near[:-2].conj()).imag.copy()
        self._values -= mean(self._values)
        squares = np.square(self._values)
        self.has_tones = bool(dot(squares, squares) < 2.6 * len(squares) * mean(squares) ** 2)

    @cached_property
    def keying(self) -> Line:
        return keying_line(self._values, _BAND)

    def character(self) -> Character:
        if _has_pilot(self._values, power_of(self._near[1:-1]), self.keying.rate):
            return Character(Kind.REPEATING)
        return Character(Kind.KEYED_FREQUENCY, self.keying.rate)


def _without_a_carrier(near: np.ndarray, lobe_center: float, lobe: float, snr: float) -> Character:
    # What is left of the envelope's variance once the noise's part is taken away.
    variance = ((kurtosis := _kurtosis(near)) - 2) * (1 + 1 / snr) ** 2 + 1
    turning = _Turning(near)
    has_tones = variance < 0.15 and turning.has_tones
    if has_tones and variance + 1 / snr < 0.08 and turning.keying.strength > _SURE:
        return turning.character()
    in_lobe = near if lobe > 0.6 * _BAND else resampled(near, lobe_center, 0.86 * lobe, 1)
    if (levels := _on_one_axis(in_lobe, lobe)) is not None:
        # Its sign changes are a far clearer clock than its envelope, and are not fooled by data.
        line = keying_line(levels, lobe, (1,))
        if line.strength > 1 and line.coherence > 0.3 and line.rate > 0.3 * lobe:
            return Character(Kind.CONSTELLATION, line.rate)
    envelope = envelope_line(in_lobe, lobe)
    if envelope.strength < _SURE:  # the clock of a sharp spectrum lives only in its edges
        envelope = max(
            envelope, envelope_line(np.diff(in_lobe, 2), lobe), key=lambda line: line.strength
        )
    is_steady = variance < 0.4 and kurtosis < 1.75
    if not is_steady and (envelope.strength < 2 * _SURE or variance > 1.1) and _has_syllables(near):
        return Character(Kind.SYLLABIC)
    has_clock = envelope.strength > 1 and variance + 1 / snr > 0.04
    if has_clock and levels is not None:
        if _is_one_tone(levels):
            return Character(Kind.TONE)
        return Character(Kind.CONSTELLATION, envelope.rate)
    if not has_clock or variance < 0.22:
        # Two tones beat in the envelope, at a rate that is not the clock's.
        if variance < 0.5 and (has_tones or not has_clock) and turning.keying.strength > 1:
            return turning.character()
        has_clock &= not (has_tones and variance + 1 / snr < 0.1)
    has_clock &= variance < 0.88 + 1 / snr  # OFDM's pilots beat too, but it is as rough as noise
    if has_clock and envelope.strength > _SURE:
        return Character(Kind.CONSTELLATION, envelope.rate)
    is_gaussian = len(near) > 1024 and abs(kurtosis - 2) < 0.1 + 8 / np.sqrt(len(near))
    if (is_gaussian or not has_clock) and _repeats(near):
        return Character(Kind.REPEATING)
    if has_clock:
        return Character(Kind.CONSTELLATION, envelope.rate)
    return Character(Kind.STEADY if is_steady else Kind.NOISE if is_gaussian else Kind.OTHER)


def character_of(samples: np.ndarray, shape: Shape, snr: float) -> Character:
    """`snr` is a power ratio within the bandwidth."""
    if shape.carrier_share == 1:
        return Character(Kind.TONE)
    zoom = shape.bandwidth / _BAND
    most = int(_MOST_SAMPLES / (3 if snr > 25 else 1) / zoom)  # a clear clock shows sooner
    skipped = max(0, len(samples) - most) // 2
    cutoff = max(0.69 * shape.bandwidth, min(0.86 * shape.lobe, 0.92 * shape.bandwidth))
    near = resampled(samples[skipped : skipped + most], shape.center, cutoff, zoom)
    normalise(near)
    lobe = min(shape.lobe, 2 * cutoff) / zoom  # the user's bandwidth may cut into it
    if shape.carrier_share:
        kind, rate = _around_a_carrier(near, lobe, shape.carrier_share)
    else:
        lobe_center = (shape.lobe_center - shape.center) / zoom
        kind, rate = _without_a_carrier(near, lobe_center, lobe, snr / 1.35)
    return Character(kind, rate and rate * zoom)
