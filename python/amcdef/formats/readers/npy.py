"""NumPy's `.npy`, which is never unpickled."""

from collections.abc import Iterator

import numpy as np

from ...constants import MIN_FRAME_LENGTH
from ...errors import FileError
from ..files import PathLike, reading
from .layout import Encoding, Layout
from .names import NPY
from .plausibility import kind_of

_BLOCK_ROWS = 1 << 17


def _rows(path: PathLike) -> tuple[np.ndarray, bool]:
    """The file mapped as a row for each sample, of I and Q or one real; and if it holds frames."""
    with reading(path, "NumPy array") as file:
        if kind_of(file.read(8)) != NPY:
            raise FileError("this is not a .npy file. If it holds raw I/Q, give --format")
        array = np.atleast_1d(np.load(path, mmap_mode="r", allow_pickle=False).squeeze())
        kind = array.dtype.kind
        frames = array.ndim == 2 and array.shape[1] >= MIN_FRAME_LENGTH and array.flags.c_contiguous
        if kind == "c" and (array.ndim == 1 or frames):
            return array.reshape(-1).view(array.real.dtype).reshape(-1, 2), frames
        if kind in "fiu" and array.ndim == 1:
            return array[:, None], False
        if kind in "fiu" and array.ndim == 2 and 2 in array.shape:
            return array if array.shape[1] == 2 else array.T, False
        raise FileError(
            "samples must be complex (N,) or (frames, length), or real (N,), (N, 2) or (2, N), "
            f"not {array.dtype} {array.shape}"
        )


def npy_file(path: PathLike) -> Layout:
    rows, framed = _rows(path)
    count, columns = rows.shape
    encoding = Encoding(rows.dtype, columns, tuple(range(columns)))

    def chunks() -> Iterator[np.ndarray]:
        for start in range(0, count, _BLOCK_ROWS):
            # Mapped afresh each time, or every page read would stay resident.
            yield encoding.samples(np.array(_rows(path)[0][start : start + _BLOCK_ROWS]))

    extent = (getattr(rows, "offset", 0), rows.nbytes) if rows.flags.c_contiguous else None
    return Layout(chunks, holds_frames=framed, datatype=encoding.datatype, extent=extent)
