"""From a box in the spectrogram to a measured signal, resampled for a model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core import resampled, turn
from ..modulators import SAMPLES_PER_SYMBOL
from .carrier import line_track, suppressed_carrier
from .character import Character, character_of
from .humps import LINE_COLUMNS, level_beside
from .scene import Box
from .series import Span, lowest, pooled, power_of, smoothed
from .shape import FineSpectrum, Shape
from .signal import Kind, Overrides, Signal
from .spectrogram import Spectrogram, fast_even

_CLOCKLESS_BAND = 0.4  # the share of the output rate that a signal without a clock gets
_WIDEST_BAND = 0.7
_CUTOFF = 0.8  # of the bandwidth, on each side
_ROOM = 1.15  # the least oversampling at which the resampler stops all images
_FASTEST_CLOCK = 0.7  # of the sample rate; a faster line is an alias
_SENT_NOISE = 10  # the least SNR at which a noise-like signal is reported
_LEAST_SAMPLES = 16
_LEAST_CYCLES = 24  # of the bandwidth, below which nothing more can be measured
_LEAST_SNR, _LEAST_CLOCKLESS_SNR = 0.8, 3.0
_PASSBAND = 300  # noise this far above the floor beside a signal is a receiver's passband


def _trimmed(samples: np.ndarray, edge: int, blur: float) -> tuple[int, int]:
    """Where a burst starts and stops, within `edge` samples of the ends."""
    edge = min(edge, len(samples) // 2)
    level = lowest(pooled(power_of(samples[: 1 << 14]), max(1, min(int(blur), edge))), 0.7)
    cuts = [
        int(np.argmax(smoothed(power_of(end), blur) > level / 3))
        for end in (samples[:edge], samples[::-1][:edge])
    ]
    return cuts[0], len(samples) - cuts[1]


class _Baseband(NamedTuple):
    samples: np.ndarray
    span: Span  # in the window
    origin: float  # the frequency that became 0 Hz, as a share of the source's rate
    scale: float  # its rate over the source's
    passed: tuple[float, float]  # in cycles a sample


class Measured(NamedTuple):
    """A signal that has no samples yet. Those depend on nothing else in the window."""

    signal: Signal
    band: _Baseband
    follows_carrier: bool

    def tuned(self) -> Signal:
        """With its samples for the model, and its centre corrected by following its carrier."""
        signal, band, track = self.signal, self.band, None
        if signal.kind is Kind.TONE:
            return signal
        rate = signal.bandwidth / _CLOCKLESS_BAND
        if signal.symbol_rate:
            rate = max(SAMPLES_PER_SYMBOL * signal.symbol_rate, signal.bandwidth / _WIDEST_BAND)
        wanted = signal.center - band.origin, _CUTOFF * signal.bandwidth, rate
        samples = resampled(band.samples, *(value / band.scale for value in wanted))
        if self.follows_carrier and len(samples) >= 128:
            if signal.kind is Kind.CARRIER:
                track = line_track(samples, 0.02, (512,))
            elif signal.kind is Kind.CONSTELLATION:
                track = suppressed_carrier(samples)
        center = signal.center
        if track:
            turn(samples, track.offsets)
            center += float(track.offsets.mean()) * rate
        return replace(signal, center=center, output_rate=rate, samples=samples)


def _baseband(spectrogram: Spectrogram, box: Box) -> _Baseband:
    low, high = box.hump.core
    margin = max(2, round(0.4 * (high - low)))
    passed = max(low - margin, box.room[0]), min(high + margin, box.room[1])
    middle, columns = sum(passed) // 4 * 2, fast_even(max(16, _ROOM * (passed[1] - passed[0] + 6)))
    rows = max(box.rows[0] - 1, 0), min(box.rows[1] + 1, len(spectrogram.cells))
    scale, offset = columns / spectrogram.size, rows[0] * spectrogram.hop
    samples = spectrogram.baseband(rows, passed, middle, columns)
    samples = samples[: int((spectrogram.count - offset) * scale)]
    first, last, cycle = 0, len(samples), columns / (high - low)
    if last >= _LEAST_SAMPLES:
        cuts = _trimmed(samples, int(1.5 * columns + 12 * cycle), 4 * cycle)
        first, last = cuts if cuts[1] - cuts[0] >= _LEAST_SAMPLES else (first, last)
    start, stop = (offset + round(edge / scale) for edge in (first, last))
    return _Baseband(
        samples[first:last],
        (start, spectrogram.count if spectrogram.count - stop <= 1 / scale + 1 else stop),
        (middle - spectrogram.zero) / spectrogram.size,
        scale,
        ((passed[0] - 0.5 - middle) / columns, (passed[1] - middle) / columns),
    )


def _examined(band: _Baseband, noise: float, given: Overrides) -> tuple[Shape, Character]:
    """`noise` and `given` are for the baseband's rate."""
    spectrum = FineSpectrum(band.samples, noise, band.passed)

    def judged(shape: Shape) -> tuple[Shape, Character]:
        shape.center = shape.center if given.center is None else given.center
        shape.bandwidth = given.bandwidth or shape.bandwidth
        snr = shape.power / (noise * shape.bandwidth)
        character = Character(Kind.TONE if snr > _LEAST_SNR else Kind.NOISE)
        if snr > _LEAST_SNR and len(band.samples) * shape.bandwidth >= _LEAST_CYCLES:
            character = character_of(band.samples, shape, snr)
        if (character.symbol_rate or 0) * band.scale > _FASTEST_CLOCK:
            character = Character(Kind.OTHER)
        if given.symbol_rate and snr > _LEAST_SNR and given.symbol_rate < 4 * shape.bandwidth:
            kind = character.kind if character.symbol_rate else Kind.CONSTELLATION
            character = Character(kind, given.symbol_rate)
        is_faint = character.symbol_rate is None and snr < _LEAST_CLOCKLESS_SNR
        return shape, Character(Kind.NOISE) if is_faint else character

    shape, character = judged(spectrum.shape())
    if 0 < shape.carrier_share < 0.7:  # a favoured tone of FSK, or a spur on something else
        other = judged(spectrum.plain_shape())
        if other[1].kind is Kind.KEYED_FREQUENCY or character.kind is Kind.OTHER:
            shape, character = other
    if (rate := character.symbol_rate) is None:
        return shape, character
    if character.kind is Kind.KEYED_FREQUENCY:
        width = max(shape.bandwidth, shape.lobe + 0.45 * rate)
    else:
        widest = 2 if character.kind is Kind.CONSTELLATION else 3
        width = min(max(shape.bandwidth, 1.1 * rate), widest * rate)
        if given.center is None and not shape.carrier_share:
            shape.center = spectrum.balanced(shape.lobe_center, rate)
    shape.bandwidth = given.bandwidth or width
    return shape, character


def measure(spectrogram: Spectrogram, box: Box, overrides: Overrides) -> Measured | None:
    """None if the box holds only noise. Offsets count from the window's start."""
    band = _baseband(spectrogram, box)
    if len(band.samples) < _LEAST_SAMPLES:
        return None
    scale = band.scale
    given = Overrides(
        None if overrides.center is None else (overrides.center - band.origin) / scale,
        overrides.bandwidth and overrides.bandwidth / scale,
        overrides.symbol_rate and overrides.symbol_rate / scale,
    )
    band_noise = box.noise * box.gain * scale
    shape, character = _examined(band, band_noise, given)
    if character.kind is Kind.NOISE:
        # Noise that is narrow, or a burst in a part of the band, was sent. A passband is wide.
        stands_out = shape.power > _SENT_NOISE * band_noise * shape.bandwidth
        widest = 0.03 if box.is_steady else 0.7
        if spectrogram.is_real or not stands_out or shape.bandwidth * scale > widest:
            return None
        character = Character(Kind.REPEATING)
    if shape.carrier_share > 0.99 and shape.bandwidth * scale * spectrogram.size < LINE_COLUMNS:
        character = Character(Kind.TONE)  # its sidebands are the spectrogram's own

    center, bandwidth = band.origin + shape.center * scale, shape.bandwidth * scale
    edges = (center + np.array([-0.75, 0.75]) * bandwidth) * spectrogram.size + spectrogram.zero
    beside = level_beside(box.spectrum, (round(edges[0]), round(edges[1])))
    is_passband = _PASSBAND * box.noise < beside < shape.power / bandwidth / box.gain
    noise = box.gain * (beside if is_passband else box.noise)
    signal = Signal(
        sample_start=band.span[0],
        sample_count=band.span[1] - band.span[0],
        center=center,
        bandwidth=bandwidth,
        symbol_rate=character.symbol_rate and character.symbol_rate * scale,
        snr_db=float(10 * np.log10(shape.power / (noise * bandwidth))),
        power=shape.power,
        kind=character.kind,
        output_rate=0.0,
        samples=np.empty(0, np.complex64),
    )
    return Measured(signal, band, follows_carrier=given.center is None)
