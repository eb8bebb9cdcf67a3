"""RML2018.01a's layout, read a few frames at a time."""

from typing import Any

import numpy as np

from ..constants import MAX_CLASSES
from ..errors import FileError, within
from .files import PathLike

# The order of the one-hot columns. The classes.txt that comes with the data set is wrong.
RML2018_CLASSES = (
    "OOK", "4ASK", "8ASK", "BPSK", "QPSK", "8PSK", "16PSK", "32PSK", "16APSK", "32APSK", "64APSK",
    "128APSK", "16QAM", "32QAM", "64QAM", "128QAM", "256QAM", "AM-SSB-WC", "AM-SSB-SC", "AM-DSB-WC",
    "AM-DSB-SC", "FM", "GMSK", "OQPSK",
)  # fmt: skip
MAX_FRAMES = 20_000_000
_LABELS_PER_READ = 1 << 16


class StoredFrames:
    """Some rows of `X`. Indexing reads them as complex64 (N, L)."""

    def __init__(self, stored: Any, rows: np.ndarray) -> None:
        self._stored, self._rows = stored, rows
        self.shape = len(rows), stored.shape[1]

    def __len__(self) -> int:
        return len(self._rows)

    def subset(self, rows: np.ndarray | slice) -> "StoredFrames":
        return StoredFrames(self._stored, self._rows[rows])

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        chosen = self._rows[rows]
        values = np.empty((len(chosen), self.shape[1], 2), np.float32)
        for frame, row in zip(values, chosen.tolist(), strict=True):
            frame[:] = self._stored[row]  # h5py's own selection of scattered rows is far slower
        if not (sound := np.isfinite(values).all(axis=(1, 2))).all():
            name = self._stored.file.filename
            raise FileError(f"{name}: frame {chosen[np.argmin(sound)]} holds NaN or infinity")
        return values.view(np.complex64)[..., 0]


def read_hdf5(path: PathLike) -> tuple[StoredFrames, np.ndarray, np.ndarray, tuple[str, ...]]:
    """Frames, labels, SNRs and class names. An attribute `classes` may name other classes."""
    import h5py

    file = h5py.File(path, "r")
    if missing := [name for name in "XYZ" if name not in file]:
        raise FileError(f"an HDF5 data set holds X, Y and Z; it lacks {missing[0]}")
    frames, one_hot, snr_db = (file[name] for name in "XYZ")
    count = len(frames)
    within("the number of frames", count, 1, MAX_FRAMES)
    if frames.shape[2:] != (2,) or one_hot.shape[:-1] != (count,) or snr_db.size != count:
        raise FileError("X, Y and Z must have the shapes (N, L, 2), (N, classes) and (N, 1)")
    within("the number of classes", one_hot.shape[1], 1, MAX_CLASSES)
    classes = tuple(np.asarray(file.attrs.get("classes", RML2018_CLASSES)).astype(str).tolist())
    if len(classes) != one_hot.shape[1]:
        raise FileError(f"Y has {one_hot.shape[1]} classes; name them in the attribute `classes`")
    starts = range(0, count, _LABELS_PER_READ)
    labels = np.concatenate([one_hot[at : at + _LABELS_PER_READ].argmax(axis=1) for at in starts])
    return StoredFrames(frames, np.arange(count)), labels, snr_db[:].ravel().astype("f4"), classes
