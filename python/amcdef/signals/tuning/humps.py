"""The parts of one spectrum that stand above its noise floor."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from .series import Span, chance_level, containing, lowest, median, runs, smoothed, windows

LINE_COLUMNS = 5  # the widest that a steady tone appears
_LEAST_RATIO = 1.5
_VALLEY = 6.0  # how far below both of its sides a valley must be to part two signals
_DEEP = 100.0  # such a valley parts even a line from a wide signal
_MOST_VALLEYS = 3  # tried in one place, deepest first


@dataclass(frozen=True)
class Hump:
    extent: Span  # columns above the floor
    core: Span  # columns that hold nearly all of its power
    width: float  # of the columns that hold most of it
    power: float
    peak: int


def noise_floor(spectrum: np.ndarray) -> np.ndarray:
    """Follows a receiver's gentle roll-off, but not so far up as to hide a wide signal."""
    level = smoothed(spectrum, len(spectrum) / 64)
    step = max(1, len(level) // 64)
    coarse = median(windows(level, step, step))
    for extreme in (np.min, np.max):  # an opening, over nearly a third of the band
        half = len(coarse) // 7
        coarse = extreme(windows(np.pad(coarse, half, "edge"), 2 * half + 1), axis=1)
    shape = np.interp(np.arange(len(level)), (np.arange(len(coarse)) + 0.5) * step, coarse)
    return np.minimum(shape, 4 * lowest(level, 0.1))


def without_lines(spectrum: np.ndarray) -> np.ndarray:
    return median_filter(spectrum, 2 * min(max(LINE_COLUMNS, len(spectrum) // 12), 30) + 1)


def level_beside(spectrum: np.ndarray, core: Span) -> float:
    """The quiet level on the louder side of a band."""
    width = max((core[1] - core[0]) // 2, 2 * LINE_COLUMNS)
    sides = spectrum[max(core[0] - width, 0) : max(core[0], 0)], spectrum[core[1] : core[1] + width]
    return float(max((lowest(side, 0.3) for side in sides if len(side)), default=0))


def _above(ratio: np.ndarray, rows: float) -> np.ndarray:
    """Tests at three widths, since a wide, weak signal shows only on average."""
    found = ratio > _LEAST_RATIO * chance_level(rows)
    for width in (5, 25):
        level = _LEAST_RATIO * chance_level(rows * width / 2)
        wide = smoothed(np.minimum(ratio, 2 * level), width) > level
        found |= wide & (smoothed(ratio, 30 / rows) > 1.3)
    return found


def _pedestal(level: np.ndarray, is_audio: bool) -> float | None:
    """The height of a receiver's passband, if something more than a spur stands on one."""
    inside = np.flatnonzero(level > lowest(level, 0.75) / 30)  # not its skirts
    if len(level := level[inside[0] : inside[-1] + 1]) < 4 * LINE_COLUMNS:
        return None
    height = float(lowest(level, 0.3))
    flat, is_raised = (level > height / 1.6) & (level < height * 1.6), level > 2.3 * height
    if not len(raised := np.flatnonzero(is_raised)):
        return None
    is_wide = max(stop - start for start, stop in runs(is_raised)) > 1.5 * LINE_COLUMNS
    if not is_wide and level[raised].sum() - height * len(raised) < level.sum() / 2:
        return None
    rim = len(level) // 6
    if not is_audio and min(flat[:rim].mean(), flat[-rim:].mean()) < 0.5:
        return None  # FM has shoulders too, but they slope away
    flanks = flat[: raised[0]].sum() + flat[raised[-1] :].sum()
    return height if flanks > 0.3 * len(level) or flat.mean() > 0.5 else None


def _parted(level: np.ndarray, line: float) -> list[int]:
    """The deep valleys between humps. Those between the lines of a comb do not count."""
    rims = np.minimum(np.maximum.accumulate(level), np.maximum.accumulate(level[::-1])[::-1])
    depths = rims / level
    valleys = [start + int(depths[start:stop].argmax()) for start, stop in runs(depths >= _VALLEY)]
    for valley in sorted(valleys, key=lambda valley: -depths[valley])[:_MOST_VALLEYS]:
        sides = level[:valley], level[valley:]
        combs = sum(_is_comb(side, level[valley], line) for side in sides)
        if not combs or (combs == 1 and depths[valley] > _DEEP):
            later = (valley + place for place in _parted(sides[1], line))
            return [*_parted(sides[0], line), valley, *later]
    return []


def _is_comb(level: np.ndarray, valley: float, line: float) -> bool:
    """Lines on a wide base are no comb, and a deep `valley` beside them shows their base."""
    top = level.max()
    base = min(top / 4, max(top / _DEEP, _VALLEY * valley))
    return all(stop - start <= line for start, stop in runs(level > base))


def hump_over(spectrum: np.ndarray, floor: np.ndarray, extent: Span) -> Hump:
    first, columns = extent[0], slice(*extent)
    excess = np.maximum(spectrum[columns] - floor[columns], 1e-30)
    low, high = containing(excess, 0.98)
    low = min(int(low), len(excess) - 1)
    core = first + low, first + max(int(np.ceil(high)), low + 1)
    low, high = containing(excess, 0.7)
    return Hump(extent, core, max(high - low, 1), float(excess.sum()), first + int(excess.argmax()))


def with_pedestals(
    spectrum: np.ndarray, floor: np.ndarray, rows: int, is_audio: bool
) -> np.ndarray:
    """The floor, raised under signals that stand on a receiver's passband."""
    level, floor = smoothed(spectrum, 30 / rows), floor.copy()
    for extent in runs(_above(spectrum / floor, rows), bridged=2):
        columns = slice(*extent)
        if (height := _pedestal(level[columns], is_audio)) is not None:
            floor[columns] = np.maximum(floor[columns], height)
    return floor


def find_humps(spectrum: np.ndarray, floor: np.ndarray, rows: int, is_audio: bool) -> list[Hump]:
    """Strongest first. `spectrum` is the mean of `rows` rows."""
    blur = 30 / rows
    level, humps = smoothed(spectrum, blur), []
    for start, stop in runs(_above(spectrum / floor, rows), bridged=2):
        # In audio, a valley is more likely a null of unscrambled data than a neighbour.
        part = np.maximum(level, floor)[start:stop]
        valleys = [] if is_audio else _parted(part, LINE_COLUMNS + blur)
        edges = [start, *(start + valley for valley in valleys), stop]
        humps += [hump_over(spectrum, floor, span) for span in pairwise(edges)]
    return sorted(humps, key=lambda hump: -hump.power)
