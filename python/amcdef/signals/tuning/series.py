"""Small operations on one-dimensional series."""

import numpy as np
from scipy.ndimage import uniform_filter1d

_BLAS_SERIAL = 4000  # multiply-accumulates
Span = tuple[int, int]  # start and stop


def runs(mask: np.ndarray, bridged: int = 0) -> list[Span]:
    """The stretches where `mask` holds, joined across gaps of up to `bridged`."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    spans: list[Span] = []
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        joins = spans and start - spans[-1][1] <= bridged
        spans.append((spans.pop()[0] if joins else start, stop))
    return spans


def overlap(first: tuple[float, float], second: tuple[float, float]) -> float:
    return min(first[1], second[1]) - max(first[0], second[0])


def smoothed(values: np.ndarray, width: float) -> np.ndarray:
    """The mean over an odd number of neighbours near `width`."""
    half = min(int(width) // 2, len(values) - 1)
    return uniform_filter1d(values, 2 * half + 1) if half > 0 else values


def pooled(values: np.ndarray, width: int) -> np.ndarray:
    """The means of whole groups along the first axis."""
    groups = len(values) // width
    return values[: groups * width].reshape(groups, width, *values.shape[1:]).sum(axis=1) / width


def lowest(values: np.ndarray, share: float) -> np.ndarray:
    """The quantile along the first axis, without interpolation."""
    rank = int(share * (len(values) - 1))
    return np.partition(values, rank, axis=0)[rank]


def containing(weights: np.ndarray, share: float) -> tuple[float, float]:
    """The fractional edges that leave equal parts of the weight outside `share` of it."""
    sums = np.maximum.accumulate(np.concatenate([[0], np.cumsum(weights, dtype=np.float64)]))
    wanted = sums[-1] * np.array([1 - share, 1 + share]) / 2
    low, high = np.interp(wanted, sums, np.arange(len(sums)))
    return float(low), float(high)


def power_of(samples: np.ndarray) -> np.ndarray:
    return np.square(np.abs(samples))


def product(rows: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`rows @ other`, in pieces too small for BLAS to start threads, which would then spin."""
    step = max(1, _BLAS_SERIAL * (8 if other.ndim > 1 else 1) // other.size)
    return np.concatenate([rows[at : at + step] @ other for at in range(0, len(rows), step)])


def dot(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.einsum("i,i", first, second))  # not BLAS, for the same reason


def peak_offset(values: np.ndarray, index: int) -> float:
    """Where, from `index`, the parabola through a peak and its neighbours tops out."""
    left, middle, right = np.log(values.take([index - 1, index, index + 1], mode="wrap") + 1e-30)
    return float(np.clip((left - right) / min(2 * (left - 2 * middle + right), -1e-9), -0.5, 0.5))


def chance_level(cells: float) -> float:
    """What the mean of so many cells of unit noise exceeds about once in ten million times."""
    return 1 + 5.2 / np.sqrt(cells) + 10 / cells
