"""Every signal in one window of samples."""

from dataclasses import replace

import numpy as np

from .kinship import remove_dc_spike
from .measurement import measure
from .scene import Scene
from .series import overlap
from .signal import Kind, Overrides, Signal
from .spectrogram import Spectrogram

LEAST_SAMPLES = 128
_SHAPELESS = Kind.SYLLABIC, Kind.REPEATING, Kind.OTHER  # as the loud passages of FM are


def _is_artefact(signal: Signal, others: list[Signal], resolution: float) -> bool:
    """The image, spur or splatter of a stronger signal, or what is left of a DC spike."""
    is_scrap = len(signal.samples) < (256 if signal.symbol_rate else 512)
    if is_scrap and abs(signal.center) < resolution and signal.bandwidth < 2 * resolution:
        return True
    for other in others:
        if other.power < 10 * signal.power:
            continue
        if is_scrap:
            return True
        if overlap(signal.span, other.span) < min(signal.sample_count, other.sample_count) / 2:
            continue
        is_image = abs(signal.center + other.center) < other.bandwidth / 4
        touches = overlap(signal.band, other.band) > -0.5 * other.bandwidth
        rates = signal.symbol_rate, other.symbol_rate
        shares_clock = (
            rates[0] and rates[1] and abs((2 * rates[0] / rates[1] + 0.5) % 1 - 0.5) < 2e-3
        )
        is_vague = signal.snr_db < (4.5 if signal.symbol_rate else 8)
        edges = np.abs(np.subtract(signal.span, other.span)).max()
        same_burst = edges < 2 / resolution and other.sample_start > 0
        if (
            is_vague
            or same_burst
            or (other.power > 30 * signal.power and (is_image or shares_clock))
        ):
            return True
        if touches and (shares_clock or signal.snr_db < 8 or signal.kind in _SHAPELESS):
            return True
    return False


def signals_in(samples: np.ndarray, overrides: Overrides, is_audio: bool = False) -> list[Signal]:
    """Offsets count from the first of the `samples`, which may be at any gain."""
    peak = float(np.abs(samples.view(np.float32)).max(initial=0))
    if not np.isfinite(peak):
        samples = np.where(np.isfinite(samples), samples, 0)
        peak = float(np.abs(samples.view(np.float32)).max())
    if len(samples) < LEAST_SAMPLES or peak < np.finfo(np.float32).tiny:
        return []
    gain = 1.0 if 1e-2 < peak < 1e2 else peak  # keeps eighth powers within float32
    spectrogram = Spectrogram(samples if gain == 1 else samples / np.float32(gain), is_audio)
    if not spectrogram.whole.any():
        return []
    remove_dc_spike(spectrogram)
    scene, found = Scene(spectrogram), []
    if overrides.center is not None and overrides.bandwidth is not None:
        edges = overrides.center + np.array([-0.5, 0.5]) * overrides.bandwidth
        low, high = np.rint(edges * spectrogram.size).astype(int) + spectrogram.zero
        last = spectrogram.cells.shape[1]
        low = min(max(low, 0), last - 1)
        boxes = scene.forced((low, min(max(high, low) + 1, last)))
        found = [signal for box in boxes if (signal := measure(spectrogram, box, overrides))]
    else:
        wanted = (overrides.center or 0) * spectrogram.size + spectrogram.zero
        for box in scene:
            if (
                overrides.center is not None
                and not box.hump.core[0] - 1 <= wanted <= box.hump.core[1]
            ):
                scene.take(box)
            elif (signal := measure(spectrogram, box, overrides)) and (
                signal.symbol_rate or not scene.may_be_passband(box)
            ):
                scene.take(box)
                found.append(signal)
            else:
                scene.dismiss(box)
        found = [each for each in found if not _is_artefact(each, found, 1 / spectrogram.size)]
    if gain != 1:
        found = [
            replace(s, samples=s.samples * np.float32(gain), power=s.power * gain**2) for s in found
        ]
    return found
