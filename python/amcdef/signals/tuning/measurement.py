"""From a box in the spectrogram to a measured signal, resampled for a model."""

import numpy as np

from ..modulators import SAMPLES_PER_SYMBOL
from .carrier import line_track, suppressed_carrier, turned
from .character import Character, character_of
from .humps import level_beside
from .resampling import resampled
from .scene import Box
from .series import lowest, pooled, power_of, smoothed
from .shape import FineSpectrum, Shape
from .signal import Kind, Overrides, Signal
from .spectrogram import Spectrogram, fast_even

_CLOCKLESS_BAND = 0.4  # the share of the output rate that a signal without a clock gets
_WIDEST_BAND = 0.7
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


def _tuned(
    samples: np.ndarray, shape: Shape, character: Character, follow: bool
) -> tuple[np.ndarray, float]:
    """The samples for the model, and their rate. Corrects the centre in `shape`."""
    kind, symbol_rate = character
    rate = shape.bandwidth / _CLOCKLESS_BAND
    if symbol_rate:
        rate = max(SAMPLES_PER_SYMBOL * symbol_rate, shape.bandwidth / _WIDEST_BAND)
    tuned, track = resampled(samples, shape.center, 0.7 * shape.bandwidth, rate), None
    if follow and len(tuned) >= 128:
        if kind is Kind.CARRIER:
            track = line_track(tuned, 0.02, (512,))
        elif kind is Kind.CONSTELLATION:
            track = suppressed_carrier(tuned)
    if track is None:
        return tuned, rate
    shape.center += float(track.offsets.mean()) * rate
    return turned(tuned, track.offsets), rate


def measure(spectrogram: Spectrogram, box: Box, overrides: Overrides) -> Signal | None:
    """None if the box holds only noise. Offsets count from the window's start."""
    low, high = box.hump.core
    margin = max(2, round(0.4 * (high - low)))
    passed = max(low - margin, box.room[0]), min(high + margin, box.room[1])
    middle, columns = sum(passed) // 4 * 2, fast_even(max(16, passed[1] - passed[0] + 8))
    rows = max(box.rows[0] - 1, 0), min(box.rows[1] + 1, len(spectrogram.cells))
    scale = columns / spectrogram.size  # the baseband's rate over the source's
    samples = spectrogram.baseband(rows, passed, middle, columns)
    samples = samples[: int((spectrogram.count - rows[0] * spectrogram.hop) * scale)]
    if len(samples) < 16:
        return None
    cycle = columns / (high - low)  # samples in one over the bandwidth
    first, last = _trimmed(samples, int(1.5 * columns + 12 * cycle), 4 * cycle)
    if last - first < 16:
        first, last = 0, len(samples)
    samples, origin = samples[first:last], (middle - spectrogram.zero) / spectrogram.size

    edges = (passed[0] - 0.5 - middle) / columns, (passed[1] - middle) / columns
    spectrum = FineSpectrum(samples, box.noise * scale, edges)
    shape = spectrum.shape()
    if overrides.center is not None:
        shape.center = (overrides.center - origin) / scale
    if overrides.bandwidth is not None:
        shape.bandwidth = overrides.bandwidth / scale
    if (snr := shape.power / (box.noise * scale * shape.bandwidth)) < _LEAST_SNR:
        return None
    character = Character(Kind.TONE)
    if len(samples) * shape.bandwidth >= _LEAST_CYCLES:
        character = character_of(samples, shape, snr)
    if overrides.symbol_rate:
        kind = character.kind if character.symbol_rate else Kind.CONSTELLATION
        character = Character(kind, overrides.symbol_rate / scale)
    kind, symbol_rate = character
    if kind is Kind.NOISE or (symbol_rate is None and snr < _LEAST_CLOCKLESS_SNR):
        return None
    if symbol_rate and kind is Kind.KEYED_FREQUENCY and overrides.bandwidth is None:
        shape.bandwidth = max(shape.bandwidth, shape.lobe + 0.45 * symbol_rate)
    if symbol_rate and kind is not Kind.KEYED_FREQUENCY:
        if overrides.bandwidth is None:
            widest = 2 if kind is Kind.CONSTELLATION else 3
            shape.bandwidth = min(max(shape.bandwidth, 1.1 * symbol_rate), widest * symbol_rate)
        if overrides.center is None and not shape.carrier_share:
            shape.center = spectrum.balanced(shape.lobe_center, symbol_rate)

    tuned, rate = samples[:0], 0.0
    if kind is not Kind.TONE:
        tuned, rate = _tuned(samples, shape, character, follow=overrides.center is None)
    start = rows[0] * spectrogram.hop + round(first / scale)
    stop = rows[0] * spectrogram.hop + round(last / scale)
    center, bandwidth = origin + shape.center * scale, shape.bandwidth * scale
    low, high = (
        round((center + side * 0.75 * bandwidth) * spectrogram.size) + spectrogram.zero
        for side in (-1, 1)
    )
    beside = level_beside(box.spectrum, (low, high))
    noise = beside if _PASSBAND * box.noise < beside < shape.power / bandwidth else box.noise
    return Signal(
        sample_start=start,
        sample_count=(spectrogram.count if spectrogram.count - stop <= 1 / scale + 1 else stop)
        - start,
        center=center,
        bandwidth=bandwidth,
        symbol_rate=symbol_rate and symbol_rate * scale,
        snr_db=float(10 * np.log10(shape.power / (noise * bandwidth))),
        power=shape.power,
        kind=kind,
        output_rate=rate * scale,
        samples=tuned,
    )
