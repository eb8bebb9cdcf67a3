"""The gain of a receiver's AGC, row by row, from what it does to the noise."""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter

from .humps import without_lines
from .series import lowest

_LEAST_COLUMNS = 16


def agc_gains(power: np.ndarray, live: np.ndarray) -> np.ndarray:
    """Below 1 where the noise sinks although the total power does not."""
    mean = power[live].mean(axis=0)
    passband = mean > without_lines(mean).max() / 300
    gains = np.ones(len(power), np.float32)
    if passband.sum() < _LEAST_COLUMNS or live.sum() < 32:
        return gains
    heard, level = power[live][:, passband], without_lines(mean)[passband]
    quiet = level <= lowest(level, 0.3)  # the columns that are least likely to hold a signal
    noise = lowest(np.abs(uniform_filter(heard[:, quiet] / level[quiet], 3)), 0.4)
    noise, totals = (median_filter(series, 9) for series in (noise, heard.sum(axis=1)))
    loudest = noise >= lowest(noise, 0.9)
    ratios = noise / (lowest(noise[loudest], 0.1) + 1e-30)
    turned_down = (ratios < 0.5) & (totals > 0.5 * lowest(totals[loudest], 0.5))
    gains[live] = np.where(turned_down, np.maximum(1.15 * ratios, 1e-3), 1)
    return gains
