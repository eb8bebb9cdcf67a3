from collections.abc import Sequence

import numpy as np

TAPS: int

def frame_powers(frames: np.ndarray) -> np.ndarray: ...
def unit_planes(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...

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

class Smoother:
    def __init__(self, states: int, penalty: float, lag: int) -> None: ...
    def push(self, evidence: np.ndarray) -> np.ndarray: ...
    def flush(self) -> np.ndarray: ...
