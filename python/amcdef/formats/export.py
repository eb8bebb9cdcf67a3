"""A folder of tuned signals, each a cf32 file whose name gives its place and its rate."""

from pathlib import Path

import numpy as np

from ..errors import FileError
from .files import PathLike, atomic_write


class ExportFolder:
    def __init__(self, path: PathLike) -> None:
        self._folder = Path(path)
        try:
            self._folder.mkdir(exist_ok=True)
            if any(self._folder.iterdir()):
                raise FileError(f"cannot export to {path}: the folder is not empty")
        except OSError as error:
            raise FileError(f"cannot export to {path}: {error.strerror}") from error

    def write(
        self, samples: np.ndarray, start: int, center: float, rate: float, in_hertz: bool
    ) -> None:
        """`center` and `rate` are in Hz, or else shares of the source's sample rate."""
        place = f"{center:.0f}Hz_{rate:.0f}sps" if in_hertz else f"at{center:+.6f}_by{rate:.6f}"
        with atomic_write(self._folder / f"sample{start:012d}_{place}.cf32") as file:
            file.write(samples.tobytes())
