"""Small operations on one-dimensional series. Those from the core are described in its stub."""

import math

import numpy as np

from ..._core import containing, lowest, pooled, power_of, row_means, runs, smoothed

__all__ = ["containing", "lowest", "pooled", "power_of", "row_means", "runs", "smoothed"]

Span = tuple[int, int]  # start and stop


def overlap(first: tuple[float, float], second: tuple[float, float]) -> float:
    (a, b), (c, d) = first, second
    return (b if b < d else d) - (a if a > c else c)  # `min` and `max` take thrice as long


def mean(values: np.ndarray) -> np.ndarray:
    """Of real values, along the first axis."""
    return pooled(values, len(values))[0]


def normalise(samples: np.ndarray) -> None:
    samples *= np.float32(1 / (math.sqrt(mean(power_of(samples))) + 1e-30))


def peak_of(samples: np.ndarray) -> float:
    """The largest I or Q, either way. It is not finite if any is not."""
    values = samples.view(np.float32)
    return float(np.maximum(values.max(initial=0), -values.min(initial=0)))


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    ranked, count = np.sort(values), values.shape[-1]
    return (ranked[..., (count - 1) // 2] + ranked[..., count // 2]) / 2


def windows(values: np.ndarray, size: int, hop: int = 1) -> np.ndarray:
    """A row for each whole window, as a view of contiguous `values`."""
    shape, step = ((len(values) - size) // hop + 1, size), values.itemsize
    return np.ndarray(shape, values.dtype, values, strides=(hop * step, step))


def dot(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.einsum("i,i", first, second))  # BLAS would start threads, which then spin


def peak_offset(values: np.ndarray, index: int) -> float:
    """Where, from `index`, the parabola through a peak and its neighbours tops out."""
    places = (index - 1, index, (index + 1) % len(values))
    left, middle, right = (math.log(values.item(place) + 1e-30) for place in places)
    return min(max((left - right) / min(2 * (left - 2 * middle + right), -1e-9), -0.5), 0.5)


def chance_level(cells: float) -> float:
    """What the mean of so many cells of unit noise exceeds about once in ten million times."""
    return 1 + 5.2 / math.sqrt(cells) + 10 / cells
