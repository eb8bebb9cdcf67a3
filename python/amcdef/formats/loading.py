"""Reading a data set: our `.npz`, RadioML's pickles and HDF5, or a folder of recordings."""

import sys
import zipfile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .. import _core
from ..constants import FRAME_LENGTH, MAX_CLASSES, MAX_FRAME_LENGTH, MIN_FRAME_LENGTH
from ..errors import FileError, within
from .dataset import FORMAT_VERSION, Dataset
from .files import PathLike, reading, unpacked_size
from .hdf5 import read_hdf5
from .radioml import read_radioml
from .readers.names import is_recording, stem_of
from .readers.sigmf_files import metadata_path
from .recordings import Recording

MAX_UNPACKED_BYTES = 32 << 30
UNMEASURED_SNR_DB = 99.0  # for recordings, whose SNR nobody states


def _as_frames(iq: np.ndarray) -> np.ndarray:
    if iq.ndim == 2 and iq.dtype.kind == "c":
        return iq.astype(np.complex64, copy=False)
    if iq.ndim == 3 and iq.shape[1] == 2 and iq.dtype.kind in "fiu":
        return np.ascontiguousarray(iq.transpose(0, 2, 1), np.float32).view(np.complex64)[..., 0]
    raise FileError(f"frames must be complex (N, L) or real (N, 2, L), not {iq.dtype} {iq.shape}")


def _read_npz(file: BinaryIO) -> Dataset:
    with zipfile.ZipFile(file) as archive:
        unpacked = unpacked_size(archive)
    within("the unpacked size in bytes", unpacked, 0, MAX_UNPACKED_BYTES)
    file.seek(0)
    arrays = np.load(file, allow_pickle=False)
    if int(arrays.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
        raise FileError("a newer gr-amcdef wrote this data set; upgrade to read it")
    if missing := [name for name in ("iq", "label", "snr") if name not in arrays]:
        raise FileError(f"a data set holds the arrays iq, label and snr; it lacks {missing[0]}")
    frames, snr_db = _as_frames(arrays["iq"]), arrays["snr"].astype(np.float32)
    found, labels = np.unique(arrays["label"].astype(str), return_inverse=True)
    if not labels.shape == snr_db.shape == (len(frames),):
        raise FileError("label and snr must each hold one value per frame")
    dataset = Dataset(frames, labels, snr_db, tuple(found.tolist()))
    return dataset.renumbered(arrays["classes"].tolist()) if "classes" in arrays else dataset


def _read_pickle(file: BinaryIO) -> Dataset:
    groups = read_radioml(file)
    keys = sorted(groups)
    if len(lengths := {array.shape[2] for array in groups.values()}) > 1:
        raise FileError(f"its frames have different lengths: {sorted(lengths)}")
    classes = tuple(sorted({name for name, _ in keys}))
    counts = [len(groups[key]) for key in keys]
    return Dataset(
        np.concatenate([_as_frames(groups.pop(key)) for key in keys]),
        np.repeat([classes.index(name) for name, _ in keys], counts),
        np.repeat(np.array([snr for _, snr in keys], np.float32), counts),
        classes,
    )


def _named_by_its_metadata(path: Path) -> bool:
    """So that a SigMF pair counts once."""
    meta = metadata_path(path)
    return meta is not None and meta != path and meta.exists()


def _frames_of(recording: Recording, length: int) -> np.ndarray:
    runs = np.split(recording.read_all(), [capture.start for capture in recording.captures[1:]])
    return np.concatenate([run[: len(run) // length * length].reshape(-1, length) for run in runs])


def _read_recordings(folder: Path, length: int) -> Dataset:
    """A class is a file named after it, or a folder of files. Silent frames are left out."""
    frames, names = [], []
    for path in sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]):
        if not is_recording(path):
            if path.is_file():
                print(f"amcdef: left out {path}: not a recording's extension", file=sys.stderr)
        elif not _named_by_its_metadata(path):
            cut = _frames_of(Recording(path), length)
            powers = _core.frame_powers(cut)
            frames.append(cut[np.isfinite(powers) & (powers > 0)])
            names.append(stem_of(path) if path.parent == folder else path.parent.name)
            if not len(frames[-1]):
                raise FileError(f"{path} holds no usable frame of {length} samples")
    if not frames:
        raise FileError(f"{folder} holds no recordings")
    classes, of_file = np.unique(names, return_inverse=True)
    labels = np.repeat(of_file, [len(part) for part in frames])
    snr_db = np.full(len(labels), UNMEASURED_SNR_DB, np.float32)
    return Dataset(np.concatenate(frames), labels, snr_db, tuple(classes.tolist()))


def load_dataset(path: PathLike, frame_length: int | None = None) -> Dataset:
    """A data set of any kind, whatever its extension. `frame_length` cuts a folder's recordings."""
    if Path(path).is_dir():
        length = frame_length or FRAME_LENGTH
        within("the frame length", length, MIN_FRAME_LENGTH, MAX_FRAME_LENGTH)
        return _read_recordings(Path(path), length)
    with reading(path, "data set") as file:
        magic = file.read(4)
        file.seek(0)
        if magic == b"\x89HDF":
            dataset = Dataset(*read_hdf5(path))
        else:
            dataset = _read_npz(file) if magic[:2] == b"PK" else _read_pickle(file)
        within("the number of classes", len(dataset.classes), 1, MAX_CLASSES)
        within("the number of frames", len(dataset), 1)
        within("the frame length", dataset.frames.shape[1], MIN_FRAME_LENGTH, MAX_FRAME_LENGTH)
        sound = np.isfinite(dataset.snr_db)
        if dataset.in_memory:
            sound &= np.isfinite(_core.frame_powers(dataset.frames))
        if not sound.all():
            raise FileError(f"frame {np.argmin(sound)} or its SNR holds NaN or infinity")
    return dataset
