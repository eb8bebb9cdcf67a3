from collections.abc import Sequence
from typing import Any

import numpy as np

TAPS: int
KERNELS: tuple[str, ...]

def frame_powers(frames: np.ndarray) -> np.ndarray: ...
def unit_planes(
    frames: np.ndarray, constant_is_silent: bool = False
) -> tuple[np.ndarray, np.ndarray]: ...
def probabilities(logits: np.ndarray, powers: np.ndarray, /) -> np.ndarray: ...

class ChannelSettings:
    def __init__(
        self,
        clock: tuple[float, float],
        carrier: tuple[float, float],
        path_taps: Sequence[Sequence[float]],
        sinusoids_per_path: int,
        level_for: Sequence[float],
        /,
    ) -> None: ...

class Channel:
    noise_amplitude: float
    def process(self, samples: np.ndarray) -> np.ndarray: ...

class Draws:
    def __init__(
        self,
        settings: ChannelSettings,
        starts: np.ndarray,
        sinusoids: np.ndarray,
        seeds: np.ndarray,
        /,
    ) -> None: ...
    def channel(self, row: int) -> Channel: ...
    def pass_bursts(self, bursts: np.ndarray, skip: int, length: int) -> np.ndarray: ...

_Layers = Sequence[tuple[np.ndarray, np.ndarray]]

class Compact:
    def __init__(self, layers: _Layers, length: int, kernels: str, /) -> None: ...
    def __call__(self, planes: np.ndarray, /) -> np.ndarray: ...

class ShapAft:
    def __init__(self, layers: _Layers, length: int, attention: bool, kernels: str, /) -> None: ...
    def __call__(self, planes: np.ndarray, /) -> np.ndarray: ...

class _Gradient:
    def __init__(self, layers: _Layers, length: int, kernels: str, /) -> None: ...
    def __call__(self, planes: np.ndarray, /) -> np.ndarray: ...
    def gradient(self, planes: np.ndarray, upstream: np.ndarray, /) -> np.ndarray: ...

class CompactGradient(_Gradient): ...
class ShapAftGradient(_Gradient): ...

class Smoother:
    def __init__(self, states: int, penalty: float, lag: int) -> None: ...
    def push(self, evidence: np.ndarray) -> np.ndarray: ...
    def flush(self) -> np.ndarray: ...

# The tuner's statistics. They keep float32, and take any other real type as float64.
def smoothed(values: np.ndarray, width: float, /) -> np.ndarray:
    """The mean over an odd number of neighbours near `width`. The values may be complex."""

def pooled(values: np.ndarray, width: int, /) -> np.ndarray:
    """The means of whole groups along the first axis."""

def row_means(table: np.ndarray, /) -> np.ndarray: ...
def lowest(values: np.ndarray, share: float, /) -> Any:
    """The quantile of a series, or of each row of a table, without interpolation."""

def containing(weights: np.ndarray, share: float, /) -> tuple[float, float]:
    """The fractional edges that leave equal parts of the weight outside `share` of it."""

def runs(mask: np.ndarray, bridged: int = 0) -> list[tuple[int, int]]:
    """The stretches where `mask` holds, joined across gaps of up to `bridged`."""

# The tuner's filters, on complex64. Frequencies are in cycles a sample.
def power_of(samples: np.ndarray, /) -> np.ndarray: ...
def turn(samples: np.ndarray, offsets: np.ndarray) -> None:
    """Takes out, in place, a frequency offset that is given for each of equal stretches."""

def correlated(samples: np.ndarray, taps: np.ndarray, /) -> np.ndarray:
    """As `numpy.correlate` gives, for real taps."""

def resampled(samples: np.ndarray, center: float, cutoff: float, rate: float, /) -> np.ndarray:
    """The band within `cutoff` of `center`, moved to 0 Hz, at `rate` times the sample rate.

    The gain is 1 up to 0.87 of the cutoff, and 0 from 1.13. The band is cut at half of
    either rate, and the samples must hold nothing beyond 0.87 of their own half.
    """
