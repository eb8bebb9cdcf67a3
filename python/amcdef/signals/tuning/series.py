"""Small operations on one-dimensional series."""

import numpy as np

Span = tuple[int, int]  # start and stop


def runs(mask: np.ndarray, bridged: int = 0) -> list[Span]:
    """The stretches where `mask` holds, joined across gaps of up to `bridged`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    apart = starts[1:] - stops[:-1] > bridged
    starts, stops = (
        np.append(starts[:1], starts[1:][apart]),
        np.append(stops[:-1][apart], stops[-1:]),
    )
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def overlap(first: tuple[float, float], second: tuple[float, float]) -> float:
    return min(first[1], second[1]) - max(first[0], second[0])


def smoothed(values: np.ndarray, width: float) -> np.ndarray:
    """The mean over an odd number of neighbours near `width`, and over fewer at the ends."""
    half = min(int(width) // 2, len(values) - 1)
    if half < 1:
        return values
    sums = np.cumsum(values, dtype=np.result_type(values, np.float64))
    sums = np.concatenate([np.zeros(half + 1), sums, np.full(half, sums[-1])])
    places = np.arange(len(values))
    counts = np.minimum(places, half) + np.minimum(places[::-1], half) + 1
    return (sums[2 * half + 1 :] - sums[: -2 * half - 1]) / counts


def pooled(values: np.ndarray, width: int) -> np.ndarray:
    """The means of whole groups along the first axis."""
    groups = len(values) // width
    return values[: groups * width].reshape(groups, width, *values.shape[1:]).mean(axis=1)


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


def peak_offset(values: np.ndarray, index: int) -> float:
    """Where, from `index`, the parabola through a peak and its neighbours tops out."""
    left, middle, right = np.log(values.take([index - 1, index, index + 1], mode="wrap") + 1e-30)
    return float(np.clip((left - right) / min(2 * (left - 2 * middle + right), -1e-9), -0.5, 0.5))


def chance_level(cells: float) -> float:
    """What the mean of so many cells of unit noise exceeds about once in ten million times."""
    return 1 + 5.2 / np.sqrt(cells) + 10 / cells
