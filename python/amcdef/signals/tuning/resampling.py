"""Taking one band out of a stretch of samples, at any new rate."""

import numpy as np
from scipy import fft

from .carrier import turned
from .spectrogram import skirt

_RATE_TOLERANCE = 3e-4
_SKIRT = 0.3  # of the edge


def _sizes(least: int, rate: float) -> tuple[int, int]:
    """Sizes of the two transforms, in the ratio `rate`. Both are quick ones if any such pair is."""
    first = size = fft.next_fast_len(least)
    while size < 1.4 * first:
        count = fft.next_fast_len(int(size * rate * (1 - _RATE_TOLERANCE)) + 1)
        if count < size * rate * (1 + _RATE_TOLERANCE):
            return size, count
        size = fft.next_fast_len(size + 1)
    return first, max(1, round(first * rate))


def resampled(samples: np.ndarray, center: float, edge: float, rate: float) -> np.ndarray:
    """The band within `edge` of `center`, moved to 0 Hz. All are shares of the samples' rate."""
    size, count = _sizes(len(samples) + int(4 / edge), rate)
    middle = round(center * size)
    reach = min(int((1 + _SKIRT) * edge * size) + 1, (count - 1) // 2)
    offsets = np.arange(max(-reach, -(size // 2) - middle), min(reach + 1, size // 2 - middle))
    response = skirt(np.abs(offsets) - edge * size, _SKIRT * edge * size)
    spectrum = np.zeros(count, np.complex64)
    spectrum[offsets] = fft.fft(samples, size, norm="forward")[middle + offsets] * response
    result = fft.ifft(spectrum, norm="forward", overwrite_x=True)[: len(samples) * count // size]
    left = (center * size - middle) / count
    return turned(result, np.array([left])) if abs(left) > 2e-5 else result
