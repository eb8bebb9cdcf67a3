"""Taking the signals out of a window one by one, strongest first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from .changes import changes
from .gain import agc_gains
from .humps import (
    LINE_COLUMNS,
    Hump,
    find_humps,
    hump_over,
    level_beside,
    noise_floor,
    with_pedestals,
    without_lines,
)
from .kinship import move_together, sidebands
from .series import (
    Span,
    chance_level,
    lowest,
    mean,
    median,
    overlap,
    pooled,
    row_means,
    runs,
    smoothed,
)
from .spectrogram import Spectrogram

MAX_BOXES = 400  # in one window
_ROUNDS = 5
_LEAST_FLOOR_ROWS = 9  # fewer are the edge of a burst
_PASSBAND = 100  # the least by which a receiver's passband stands above its stop band
_MOST_RELATIVES = 8
_PAUSE = 90  # a gap shorter than this over the bandwidth lies inside a burst
_WHOLE_BURST = 400  # over the bandwidth
_BURST_SCALES = ((1, 1), (4, 1), (16, 1), (1, 8), (8, 8))  # in rows and columns of pooled cells


@dataclass(frozen=True)
class Box:
    rows: Span
    hump: Hump
    room: Span  # the columns that no neighbour holds
    is_steady: bool
    noise: float  # the floor under it
    spectrum: np.ndarray  # of the whole band, during its rows
    gain: float  # of the samples, over the levels above


def _joined(spans: list[Span], pause: float, whole: float) -> list[Span]:
    """Across short pauses, unless both sides are long enough to be bursts of their own."""
    joined = spans[:1]
    for before, after in pairwise(spans):
        apart = after[0] - before[1] > pause or min(b - a for a, b in (before, after)) > whole
        joined.append(after if apart else (joined.pop()[0], after[1]))
    return joined


def _pooled_columns(table: np.ndarray, width: int) -> np.ndarray:
    return pooled(table.ravel(), width).reshape(len(table), -1)


class Scene:
    """Iterating gives boxes. Answer each with `take`, or with `dismiss` if it was only noise."""

    def __init__(self, spectrogram: Spectrogram) -> None:
        self._spectrogram = spectrogram
        self._power, self._live = spectrogram.power, spectrogram.live
        self._all = 0, len(self._power)
        self._taken: list[Box] = []
        self._is_audio = spectrogram.is_real
        self._passband = np.zeros(self._power.shape[1])
        self._gains = np.ones(len(self._power), np.float32)
        if spectrogram.is_real:  # the search sees the levels from before the AGC
            self._gains = agc_gains(self._power, self._live)
            self._power /= self._gains[:, None]
        # What is nearly always there: noise, spurs and continuous signals.
        live = self._power if self._live.all() else self._power[self._live]
        group = max(min(4, len(live)), len(live) // 100)
        self._background = lowest(pooled(live, group).T, 0.15) * (1 + 1.4 / np.sqrt(group))
        if not self._is_audio:  # a single silence shows that a signal is not the background
            silence = smoothed(pooled(live, min(4, len(live))).min(axis=0), 5)
            self._background = np.minimum(self._background, 16 * np.abs(silence))
        self._means, self._is_stale = mean(self._power), np.zeros(self._power.shape[1], bool)
        usual = self._means if live is self._power else mean(live)
        self._floor = np.minimum(noise_floor(usual), 1.2 * noise_floor(self._background))
        self._floor = self._floor.clip(spectrogram.faintest)
        self._background = np.minimum(self._background, usual).clip(self._floor / 2)

    def __iter__(self) -> Iterator[Box]:
        for seeds_of in (self._lasting_seeds, self._brief_seeds):
            for _ in range(_ROUNDS):
                before = len(self._taken), self._floor.sum()
                for seed in seeds_of():
                    for rows in self._active(seed):
                        if len(self._taken) >= MAX_BOXES:
                            return
                        if box := self._grown(seed, rows):
                            yield box
                if before == (len(self._taken), self._floor.sum()):
                    break

    def forced(self, columns: Span) -> Iterator[Box]:
        """The boxes of a band that the user has named."""
        for rows in self._active(columns):
            spectrum = self._spectrum(rows)
            hump = replace(hump_over(spectrum, self._floor, columns), core=columns)
            noise = self._noise_under(columns, spectrum, self._floor)
            yield Box(
                rows, hump, columns, self._is_steady(rows), noise, spectrum, self._gain_in(rows)
            )

    def take(self, box: Box) -> None:
        """Wipe a signal, and the splatter that comes and goes with it."""
        self._taken.append(box)
        (low, high), spectrum = box.hump.core, box.spectrum
        level, columns = spectrum[low:high].mean(), np.arange(len(spectrum))
        wiped = (columns >= box.hump.extent[0] - 1) & (columns <= box.hump.extent[1])
        self._find_passband(box)
        # Side lobes come in pairs.
        blurred = smoothed(spectrum, 5)
        wiped |= (
            (np.abs(2 * columns - low - high) < 8 * (high - low))
            & (blurred < level / (60 if box.is_steady else 15))
            & (blurred < 3 * blurred.take(low + high - 1 - columns, mode="clip"))
        )
        if box.is_steady or self._background[low:high].mean() > level / 2:
            self._background[wiped] = np.minimum(self._background, self._floor)[wiped]
        if not box.is_steady:
            wiped |= spectrum < level / 300
        rows = slice(max(box.rows[0] - 2, 0), box.rows[1] + 2)
        for start, stop in runs(wiped):
            self._power[rows, start:stop] = self._background[start:stop].astype(np.float32)
        self._is_stale |= wiped
        self._spectrogram.cells[slice(*box.rows), low:high] = 0

    def dismiss(self, box: Box) -> None:
        """Noise that stands above the floor is a passband, or a receiver turning up its gain."""
        columns, spectrum = slice(*box.hump.extent), box.spectrum
        level, background = spectrum[columns], self._background[columns]
        if level.sum() > 2 * background.sum() or box.rows[1] - box.rows[0] < _LEAST_FLOOR_ROWS:
            self.take(replace(box, is_steady=False))
            return
        self._floor[columns] = np.maximum(
            self._floor[columns], without_lines(np.minimum(level, 2 * background))
        )

    def _find_passband(self, box: Box) -> None:
        """What a signal stands on is probably noise, however far that lies above the floor."""
        beside = level_beside(self._background, box.hump.core) if self._is_audio else 0
        noise = max(box.noise, min(beside, box.spectrum[slice(*box.hump.core)].mean() / 4))
        if noise > _PASSBAND * self._floor[box.hump.peak]:
            for span in runs(self._background > self._floor, bridged=LINE_COLUMNS):
                if overlap(span, box.hump.core) > 0:
                    self._passband[slice(*span)] = noise

    def may_be_passband(self, box: Box) -> bool:
        core = slice(*box.hump.core)
        return bool(box.spectrum[core].mean() < 4 * self._passband[core].max())

    def _spectrum(self, rows: Span) -> np.ndarray:
        if rows == self._all:  # each continuous signal asks for it, and changes few columns
            for start, stop in runs(self._is_stale):
                self._means[start:stop] = mean(self._power[:, start:stop])
            self._is_stale[:] = False
        means = self._means if rows == self._all else mean(self._power[slice(*rows)])
        return means * ((rows[1] - rows[0]) / max(1, self._live_in(rows)))

    def _live_in(self, rows: Span) -> int:
        return int(np.count_nonzero(self._live[slice(*rows)]))

    def _is_steady(self, rows: Span) -> bool:
        return self._live_in(rows) > 0.8 * self._live_in(self._all)

    def _lasting_seeds(self) -> list[Span]:
        spectrum, count = self._spectrum(self._all), self._live_in(self._all)
        humps = find_humps(
            spectrum,
            with_pedestals(spectrum, self._floor, count, self._is_audio),
            count,
            self._is_audio,
        )
        return [hump.core for hump in humps]

    def _brief_seeds(self) -> list[Span]:
        """Bands with a burst too short or weak to show in the mean spectrum."""
        usual = np.maximum(smoothed(self._background, 5), self._floor).clip(self._background)
        ratio = pooled(self._power, 2) / usual.astype(np.float32)
        ratio = _pooled_columns(ratio, 4)
        lit = np.zeros(ratio.shape[1], bool)
        for rows, columns in _BURST_SCALES:
            if rows <= len(ratio) and columns <= len(lit):
                means = _pooled_columns(pooled(ratio, rows), columns)
                lit |= np.repeat(
                    means.max(axis=0) > 1.7 * chance_level(4 * rows * columns), columns
                )
        return [(4 * start, 4 * stop) for start, stop in runs(lit)]

    def _active(self, columns: Span, known: Box | None = None) -> list[Span]:
        """When a band is at its strongest, or as strong as it is in a `known` box."""
        width, around = columns[1] - columns[0], known and known.rows
        free = self._live.copy()
        for box in self._taken:
            narrower = min(width, box.hump.core[1] - box.hump.core[0])
            if overlap(columns, box.hump.core) > narrower / 2 and narrower > width / 8:
                free[slice(*box.rows)] = False
        if not free[slice(*around or self._all)].any():
            return []
        level = np.abs(smoothed(row_means(self._power[:, slice(*columns)]), 24 / width))
        high = (level * free)[slice(*around or self._all)].max()
        if around:
            high = lowest(level[slice(*around)][free[slice(*around)]], 0.8)
        low = lowest(level[free], 0.05)
        if around and (silence := level[free].min()) < high / 20:
            low = min(low, 2 * silence)
        if high < low * (2.5 if around else 1.5 + 14 / np.sqrt(max(width, 24))):
            return [span for span in runs(free, bridged=1) if overlap(span, around or span) > 0]
        on = free & (level > max(high / 8, np.sqrt(high * low)))
        cycle = 2 / (max(known.hump.width, width / 8) if known else width)  # in rows
        spans = _joined(runs(on), _PAUSE * cycle, _WHOLE_BURST * cycle)
        if around:
            return [span for span in spans if overlap(span, around) > 0]
        return [span for span in spans if level[slice(*span)].max() > high / 3]

    def _grown(self, seed: Span, rows: Span) -> Box | None:
        """Band and time, each found from the other."""
        level = mean(self._power[slice(*rows), slice(*seed)]) / self._floor[slice(*seed)]
        if level.max() < 1.5 * chance_level(rows[1] - rows[0]) and level.mean() < 1.5:
            return None  # it went with a stronger signal
        box = self._boxed(seed, rows)
        for _ in range(2):
            if box is None or not (spans := self._active(box.hump.core, box)):
                return None
            rows = max(spans, key=lambda span: overlap(span, box.rows))  # type: ignore[union-attr]
            if 0.9 < (rows[1] - rows[0]) / (box.rows[1] - box.rows[0]) < 1.1:
                return replace(box, rows=rows)
            box = self._boxed(box.hump.core, rows)
        return box

    def turns(self, box: Box) -> list[Box]:
        """A box for each shape that the spectrum takes in turn; none if it keeps to one."""
        (first, last), (low, high) = box.rows, box.hump.core
        if (width := high - low) <= LINE_COLUMNS:
            return []
        noise = box.noise if self._is_audio else float(median(self._floor[low:high]))
        columns = slice(max(low - width, box.room[0]), min(high + width, box.room[1]))
        cuts = [first + cut for cut in changes(self._power[first:last, columns], noise, width)]
        parts = (self._boxed(box.hump.core, rows, box) for rows in pairwise([first, *cuts, last]))
        return [part for part in parts if part] if cuts else []

    def _boxed(self, seed: Span, rows: Span, whole: Box | None = None) -> Box | None:
        spectrum, is_steady = self._spectrum(rows), self._is_steady(rows)
        count, in_seed = max(1, self._live_in(rows)), slice(*seed)
        # Where transmitters take turns with no pause, the background is the weaker of them.
        is_burst = not (whole.is_steady if whole else is_steady)
        if is_burst and spectrum[in_seed].sum() > 2 * self._background[in_seed].sum():
            floor = np.maximum(self._floor, self._background)
        else:
            floor = with_pedestals(spectrum, self._floor, count, self._is_audio)
        humps = find_humps(spectrum, floor, count, self._is_audio)

        def share_of_seed(hump: Hump) -> float:
            return spectrum[max(hump.extent[0], seed[0]) : min(hump.extent[1], seed[1])].sum()

        main = max(humps, key=share_of_seed, default=None)
        if main is None or overlap(main.extent, seed) <= 0:
            return None
        hump, strangers = self._with_relatives(main, humps, rows, spectrum, floor)
        below = [other.core[1] for other in strangers if other.core[1] <= hump.core[0]]
        above = [other.core[0] for other in strangers if other.core[0] >= hump.core[1]]
        for box in self._taken:
            if overlap(box.rows, rows) > 0:
                below += [box.hump.core[1]] * (box.hump.core[1] <= hump.core[0])
                above += [box.hump.core[0]] * (box.hump.core[0] >= hump.core[1])
        low = (max(below) + hump.core[0]) // 2 if below else 0
        high = (min(above) + hump.core[1] + 1) // 2 if above else len(spectrum)
        return Box(
            rows,
            hump,
            (low, high),
            is_steady,
            self._noise_under(hump.core, spectrum, floor),
            spectrum,
            self._gain_in(rows),
        )

    def _are_related(self, main: Hump, other: Hump, rows: Span, spectrum: np.ndarray) -> bool:
        pair = main, other
        if all(spectrum[hump.peak] > 10 * self._background[hump.peak] for hump in pair):
            # Only their coming and going links a preamble's two tones, or the lobes of odd data.
            are_tones = max(main.width, other.width) < LINE_COLUMNS and other.power > main.power / 2
            unlit = self._unlit(main, rows)
            mismatch = np.abs(unlit - self._unlit(other, rows)).sum()
            are_tones &= unlit.sum() > 2  # neighbours that never stop have nothing in common
            if mismatch <= 2 and (are_tones or overlap(main.extent, other.extent) >= 0):
                return True
            if (
                mismatch > 5
                and min(main.width, other.width) > 2 * LINE_COLUMNS
                and other.power > main.power / 30
            ):
                return False
        widest = max(hump.core[1] - hump.core[0] for hump in pair)
        is_near = abs(other.peak - main.peak) < 12 * widest
        return is_near and move_together(self._spectrogram, rows, main, other)

    def _unlit(self, hump: Hump, rows: Span) -> np.ndarray:
        """How many rows pass before a hump is at its strength, and after, from a few rows out.

        Those between do not count, because a tone of FSK comes and goes with the data.
        """
        level = self._power[max(rows[0] - 8, 0) : rows[1] + 8, slice(*hump.core)].sum(axis=1)
        lit = level > hump.power / 3
        return np.array([lit.argmax(), lit[::-1].argmax()])

    def _gain_in(self, rows: Span) -> float:
        return float(lowest(self._gains[slice(*rows)], 0.5))

    def _noise_under(self, core: Span, spectrum: np.ndarray, floor: np.ndarray) -> float:
        """A pedestal that ends where the signal does was its sidebands."""
        under = slice(max(core[0] - LINE_COLUMNS, 0), core[1] + LINE_COLUMNS)
        least, most = (float(lowest(level[under], 0.5)) for level in (self._floor, floor))
        return min(max(level_beside(spectrum, core), least), most)

    def _with_relatives(
        self, main: Hump, humps: list[Hump], rows: Span, spectrum: np.ndarray, floor: np.ndarray
    ) -> tuple[Hump, list[Hump]]:
        """`main` with the other parts of its signal, and the humps that are not such parts."""
        core, extent = main.core, main.extent
        if spectrum[max(main.peak - 1, 0) : main.peak + 2].sum() > 0.4 * main.power:
            lit = spectrum > 1.3 * self._floor
            if reach := sidebands(self._spectrogram, np.arange(*rows), main.peak, lit):
                core = min(core[0], main.peak - reach), max(core[1], main.peak + reach + 1)
        strangers = []
        for rank, other in enumerate(hump for hump in humps if hump is not main):
            inside = core[0] <= other.peak < core[1]
            if not inside and other.power < main.power / 100 and not self._is_steady(rows):
                continue  # a faint part of a burst is wiped with its splatter
            if inside or (
                rank < _MOST_RELATIVES and self._are_related(main, other, rows, spectrum)
            ):
                extent = min(extent[0], other.extent[0]), max(extent[1], other.extent[1])
                if other.power > main.power / 12:
                    core = min(core[0], other.core[0]), max(core[1], other.core[1])
            elif other.power > main.power / 100:
                strangers.append(other)
        extent = max(min(extent[0], core[0]), 0), min(max(extent[1], core[1]), len(spectrum))
        power = float(np.sum((spectrum - floor)[slice(*core)]))
        return replace(main, extent=extent, core=core, power=max(power, main.power)), strangers
