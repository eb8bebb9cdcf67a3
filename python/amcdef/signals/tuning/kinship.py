"""Whether separate parts of a spectrum come from one transmitter."""

import numpy as np

from .humps import Hump
from .series import Span, dot, lowest, mean, peak_offset, power_of, row_means, smoothed
from .spectrogram import Spectrogram, fast_even

_MOST_ROWS = 192
_MOST_SAMPLES = 3072


def sidebands(spectrogram: Spectrogram, rows: np.ndarray, column: int, lit: np.ndarray) -> int:
    """How far from a carrier its sidebands reach, in columns, among those that are `lit`.

    Sidebands mirror each other in phase as well as in size, which neighbours and noise do not.
    """
    chosen = rows[:: len(rows) // _MOST_ROWS + 1]
    near = spectrogram.cells[chosen[:, None], np.clip(column + np.arange(-1, 2), 0, len(lit) - 1)]
    twice = round(2 * (column + peak_offset(mean(power_of(near)), 1)))
    upper = np.arange(column + 3, min(len(lit), twice + 1))
    upper = upper[lit[upper] & lit[twice - upper]]
    if not len(upper):
        return 0
    above, below = (spectrogram.cells[chosen[:, None], side] for side in (upper, twice - upper))
    reference = np.exp(-2j * np.angle(near[:, 1])).astype(np.complex64)
    products = above * below
    sizes = np.abs(products).sum(axis=0) + 1e-30
    coherence = np.abs(np.einsum("t,tk->k", reference, products)) / sizes
    spread = np.sqrt(power_of(products).sum(axis=0)) / sizes
    mirrored = coherence > np.maximum(0.45, 3.3 * spread)
    if not mirrored.any():
        return 0
    weights = np.cumsum(sizes[mirrored])
    return int(upper[mirrored][np.searchsorted(weights, 0.97 * weights[-1])]) - column


def remove_dc_spike(spectrogram: Spectrogram) -> None:
    """Unless the line at 0 Hz is the carrier of a signal."""
    zero, rows = spectrogram.zero, np.flatnonzero(spectrogram.whole)
    totals = row_means(spectrogram.power)[rows]
    quiet = rows[totals <= 1.3 * lowest(totals, 0.1)]

    def has_sidebands(chosen: np.ndarray) -> bool:
        spectrum = mean(spectrogram.power[chosen[:: len(chosen) // _MOST_ROWS + 1]])
        if not zero or spectrum[zero] < 10 * lowest(spectrum, 0.5):
            return False
        reach = sidebands(spectrogram, chosen, zero, np.ones(len(spectrum), bool))
        return reach > 0 and spectrum[zero] > 0.19 * spectrum[zero - reach : zero + reach + 1].sum()

    line = spectrogram.power[:, zero]
    has_bursts_on_it = lowest(line[rows], 0.97) > 3 * line[quiet].mean()
    if not has_sidebands(quiet if has_bursts_on_it else rows):
        spectrogram.remove_dc(quiet if has_bursts_on_it else rows)


def move_together(spectrogram: Spectrogram, rows: Span, first: Hump, second: Hump) -> bool:
    """The tones of FSK take turns; side lobes and Manchester's two lobes rise and fall as one."""
    width = fast_even(max(hump.core[1] - hump.core[0] for hump in (first, second)) * 1.5 + 8)
    count = min(rows[1] - rows[0] - 2, 2 * _MOST_SAMPLES // width + 2)
    if count < 2:
        return False
    start = (rows[0] + rows[1] - count) // 2
    sizes = [
        np.abs(spectrogram.baseband((start, start + count), h.core, sum(h.core) // 4 * 2, width))
        for h in (first, second)
    ]
    narrowest = min(hump.core[1] - hump.core[0] for hump in (first, second))
    least = max(0.2, 4 / np.sqrt(count * narrowest / 3))

    def correlation(one: np.ndarray, other: np.ndarray) -> float:
        one, other = one - mean(one), other - mean(other)
        return float(dot(one, other) / np.sqrt(dot(one, one) * dot(other, other) + 1e-30))

    # A receiver's gain moves all signals together, but slowly.
    quick = [size - smoothed(size, 12 * width / narrowest) for size in sizes]
    return correlation(*sizes) < -least or correlation(*quick) > 1.5 * least
