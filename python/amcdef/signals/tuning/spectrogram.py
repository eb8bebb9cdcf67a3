"""One window of samples as overlapping spectra, which also serve as its channeliser."""

import numpy as np
from scipy import fft

from ...workers import default_threads, share
from .series import Span, containing, lowest, mean, median, power_of, smoothed, windows

_SKIRT = np.array([1, 0.75, 0.25], np.complex64)  # the gain, by columns outside a band
_DYNAMIC_RANGE = 1e7
_CELLS_IN_CACHE = 1 << 16


def _is_baseband(real: np.ndarray) -> bool:
    """A modulator's BPSK or AM also has a Q of 0, but unlike audio it peaks at 0 Hz."""
    size = min(len(real), 2048)
    segments = (real[: len(real) // size * size] - real.mean()).reshape(-1, size)
    spectrum = power_of(fft.rfft(segments * np.hanning(size).astype(np.float32))).mean(axis=0)
    level = smoothed(spectrum, containing(spectrum + 1e-30, 0.5)[1] / 16 + 1)
    near_zero = level[:4].max()
    is_carrier = real.mean() ** 2 > real.var()
    return bool(is_carrier or near_zero > max(level.max() / 4, 8 * lowest(level, 0.2)))


class Spectrogram:
    """Row `t` is centred on sample `t * hop`, and column `zero` is 0 Hz.

    White noise of unit power gives cells of unit `power`. Real samples keep only their positive
    frequencies.
    """

    def __init__(self, samples: np.ndarray, is_audio: bool = False) -> None:
        self.count = len(samples)
        self.is_real = not samples[::61].imag.any() and (is_audio or not _is_baseband(samples.real))
        # Audio's signals are narrow, and it uses only half of the columns.
        self.size = size = int(
            np.clip(2 ** round(np.log2(2 * len(samples)) / 2 + self.is_real), 32, 2048)
        )
        self.hop = hop = size // 2
        rows = -(-len(samples) // hop) + 1
        padded = np.zeros((rows + 1) * hop, np.complex64)
        padded[hop : hop + len(samples)] = samples
        # Hann windows that overlap by half sum to one; alternating signs put 0 Hz in the middle.
        window = np.hanning(size + 1)[:-1] * np.tile([1, -1], hop)
        self._gain = float(np.sum(window**2)) ** -0.5
        window = (window * self._gain).astype(np.complex64)
        self.zero = 0 if self.is_real else hop
        self.cells = np.empty((rows, hop + self.zero), np.complex64)
        self.power = np.empty(self.cells.shape, np.float32)
        segments, step = windows(padded, size, hop), _CELLS_IN_CACHE // size

        def transform(first: int) -> None:
            part = slice(first, first + step)
            spectra = fft.fft(segments[part] * window, overwrite_x=True)[:, hop - self.zero :]
            self.cells[part], self.power[part] = spectra, power_of(spectra)

        share(transform, range(0, rows, step), default_threads())

        # Below this lie only the window's leakage and rounding.
        self.faintest = float(mean(self.power).max()) / _DYNAMIC_RANGE + 1e-30

        # A row that the window's end or a run of zeros cuts short is all splatter.
        halves = padded.reshape(-1, hop)
        sounding = halves[:, : hop // 4].any(axis=1) | halves[:, -hop // 4 :].any(axis=1)
        self.live = sounding[:-1] | sounding[1:]
        whole = halves[:, :4].any(axis=1) & halves[:, -4:].any(axis=1)
        self.whole = whole[:-1] & whole[1:]
        if self.whole.sum() < self.live.sum() / 2:  # zeros are part of the signal, as in keying
            self.whole = self.live
        kept = np.flatnonzero(self.whole)
        for row in np.flatnonzero(self.live & ~self.whole) if len(kept) else ():
            self.power[row] = self.power[kept[np.abs(kept - row).argmin()]]

    def remove_dc(self, rows: np.ndarray) -> None:
        """Take the offset that these rows have from every row."""
        middle = self.cells[rows, self.zero]
        offset = median(middle.real) + 1j * median(middle.imag)
        for column, weight in ((self.zero - 1, -0.5), (self.zero, 1), (self.zero + 1, -0.5)):
            if column >= 0:
                self.cells[self.live, column] -= weight * offset
                self.power[:, column] = power_of(self.cells[:, column]) * self.whole

    def baseband(self, rows: Span, passed: Span, middle: int, width: int) -> np.ndarray:
        """The columns `passed`, from the centre of the first row to that of the last.

        Column `middle` becomes 0 Hz, and `width` columns the sample rate. Both must be even.
        """
        low = max(passed[0] - 2, middle - width // 2, 0)
        high = min(passed[1] + 2, middle + width // 2, self.cells.shape[1])
        columns = np.arange(low, high)
        taper = _SKIRT[np.maximum(np.maximum(passed[0] - columns, columns - passed[1] + 1), 0)]
        taper *= width / self.size / self._gain
        cells, below = self.cells[slice(*rows), low:high], middle - low
        samples, step = (
            np.empty((len(cells) - 1, width // 2), np.complex64),
            _CELLS_IN_CACHE // width,
        )
        for first in range(0, len(samples), step):
            some = cells[first : first + step + 1]
            spectra = np.zeros((len(some), width), np.complex64)
            np.multiply(some[:, below:], taper[below:], out=spectra[:, : high - middle])
            np.multiply(some[:, :below], taper[:below], out=spectra[:, width - below :])
            pieces = fft.ifft(spectra, overwrite_x=True)
            halves = pieces[:-1, width // 2 :], pieces[1:, : width // 2]
            np.add(*halves, out=samples[first : first + step])
        return samples.ravel()


def fast_even(least: float) -> int:
    return 2 * fft.next_fast_len(int(np.ceil(least / 2)))
