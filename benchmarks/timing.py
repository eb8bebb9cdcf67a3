import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch

T = TypeVar("T")


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The least of several times, in seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def unit_planes(frames: np.ndarray) -> torch.Tensor:
    frames = frames / np.sqrt(np.mean(np.abs(frames) ** 2, axis=1, keepdims=True))
    return torch.from_numpy(np.stack([frames.real, frames.imag], axis=1))
