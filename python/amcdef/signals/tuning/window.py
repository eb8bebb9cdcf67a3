"""Every signal in one window of samples."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...workers import overlapped
from .kinship import remove_dc_spike
from .measurement import Measured, measure
from .scene import Box, Scene
from .series import Span, overlap, peak_of
from .signal import Kind, Overrides, Signal
from .spectrogram import Spectrogram

Matters = Callable[[Span, float], bool]  # whether to measure what has this span and centre
LEAST_SAMPLES = 128
_LIKE_FM = Kind.KEYED_FREQUENCY, Kind.STEADY, Kind.REPEATING, Kind.CARRIER, Kind.TONE
_SHAPELESS = Kind.SYLLABIC, Kind.REPEATING, Kind.OTHER  # as the loud passages of FM are


def _is_artefact(signal: Signal, others: list[Signal], resolution: float) -> bool:
    """The image, spur or splatter of a stronger signal, or what is left of a DC spike."""
    is_scrap = len(signal.samples) < (256 if signal.symbol_rate else 512)
    if is_scrap and abs(signal.center) < resolution and signal.bandwidth < 2 * resolution:
        return True
    return any(
        (is_scrap and other.power > 10 * signal.power) or _is_part_of(signal, other, resolution)
        for other in others
        if other.power > signal.power
    )


def _is_part_of(signal: Signal, other: Signal, resolution: float) -> bool:
    if overlap(signal.span, other.span) < min(signal.sample_count, other.sample_count) / 2:
        return False
    weaker, apart = other.power / signal.power, abs(signal.center - other.center) / other.bandwidth
    halves = 2 * (signal.symbol_rate or 0) / (other.symbol_rate or np.inf)
    shares_clock = halves > 0.5 and abs(halves - round(halves)) < 1e-3 * halves
    if apart < 0.25 and (shares_clock or weaker > 4):
        return True
    if weaker < 10:
        return False
    is_vague = signal.snr_db < (4.5 if signal.symbol_rate else 8)
    edges = np.abs(np.subtract(signal.span, other.span)).max()
    is_same_burst = edges < 2 / resolution < other.sample_start
    # An image lasts no longer than its source, and has no clock of its own.
    has_own_clock = bool(signal.symbol_rate and not shares_clock) and (
        other.symbol_rate is not None or signal.kind is Kind.CONSTELLATION
    )
    is_image = (
        weaker > 30
        and abs(signal.center + other.center) < other.bandwidth / 4
        and signal.sample_count < 2 * other.sample_count
        and not has_own_clock
    )
    is_side_lobe = shares_clock and weaker > 30 and apart < 4 and signal.snr_db < 12
    touches = overlap(signal.band, other.band) > -0.5 * other.bandwidth
    is_fringe = touches and (
        signal.snr_db < 8 or signal.kind in _SHAPELESS or (shares_clock and apart < 1)
    )
    return is_vague or (is_same_burst and weaker > 30) or is_image or is_side_lobe or is_fringe


def _are_different(parts: list[Signal]) -> bool:
    """Not the loud and quiet passages of one signal, nor its preamble and its data."""
    rates = [part.symbol_rate for part in parts if part.symbol_rate]
    if len(rates) < len(parts) and all(part.kind in _LIKE_FM for part in parts):
        return False
    clockless = sum(part.sample_count for part in parts if not part.symbol_rate)
    total = sum(part.sample_count for part in parts)
    return bool(rates) and (
        max(rates) > 1.02 * min(rates)
        or clockless > total / 5
        or len({p.kind for p in parts if p.symbol_rate}) > 1
    )


def _searched(
    spectrogram: Spectrogram, scene: Scene, overrides: Overrides, matters: Matters
) -> Iterator[Measured]:
    def measured(box: Box) -> tuple[Box, Measured | None]:
        found = measure(spectrogram, box, overrides)
        is_real = found and (found.signal.symbol_rate or not scene.may_be_passband(box))
        return box, found if is_real else None

    wanted = (overrides.center or 0) * spectrogram.size + spectrogram.zero
    for whole in scene:
        low, high = whole.hump.core
        span = whole.rows[0] * spectrogram.hop, whole.rows[1] * spectrogram.hop
        center = ((low + high - 1) / 2 - spectrogram.zero) / spectrogram.size
        is_unwanted = overrides.center is not None and not low - 1 <= wanted <= high
        if is_unwanted or not matters((span[0] - 2 * spectrogram.hop, span[1]), center):
            scene.take(whole)
            continue
        results = [measured(box) for box in scene.turns(whole)]
        if not _are_different([found.signal for _, found in results if found]):
            results = [measured(whole)]
        for box, found in results:
            if found:
                scene.take(box)
                yield found
            else:
                scene.dismiss(box)


def signals_in(
    samples: np.ndarray, overrides: Overrides, is_audio: bool, matters: Matters
) -> list[Signal]:
    """Offsets count from the first of the `samples`, which may be at any gain."""
    if not np.isfinite(peak := peak_of(samples)):
        samples = np.where(np.isfinite(samples), samples, 0)
        peak = peak_of(samples)
    if len(samples) < LEAST_SAMPLES or peak < np.finfo(np.float32).tiny:
        return []
    gain = 1.0 if 1e-2 < peak < 1e2 else peak  # keeps eighth powers within float32
    spectrogram = Spectrogram(samples if gain == 1 else samples / np.float32(gain), is_audio)
    if not spectrogram.whole.any():
        return []
    remove_dc_spike(spectrogram)
    scene = Scene(spectrogram)
    if overrides.center is not None and overrides.bandwidth is not None:
        edges = overrides.center + np.array([-0.5, 0.5]) * overrides.bandwidth
        low, high = np.rint(edges * spectrogram.size).astype(int) + spectrogram.zero
        last = spectrogram.cells.shape[1]
        low = min(max(low, 0), last - 1)
        boxes = scene.forced((low, min(max(high, low) + 1, last)))
        found = [each.tuned() for box in boxes if (each := measure(spectrogram, box, overrides))]
    else:
        found = overlapped(Measured.tuned, _searched(spectrogram, scene, overrides, matters))
        found = [each for each in found if not _is_artefact(each, found, 1 / spectrogram.size)]
    if gain != 1:
        found = [
            replace(s, samples=s.samples * np.float32(gain), power=s.power * gain**2) for s in found
        ]
    return found
