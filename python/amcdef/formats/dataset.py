"""Labelled frames: our `.npz` data sets and RadioML's pickles, and splits that do not leak."""

import hashlib
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from .. import _core
from ..constants import MAX_CLASSES, MAX_FRAME_LENGTH, MIN_FRAME_LENGTH
from ..errors import ArgumentError, FileError, within
from .files import PathLike, atomic_write, reading
from .radioml import read_radioml

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 32 << 30
DEFAULT_SPLIT = (0.6, 0.2, 0.2)


@dataclass(frozen=True)
class Dataset:
    frames: np.ndarray  # complex64 (N, L)
    labels: np.ndarray  # (N,) indices into `classes`
    snr_db: np.ndarray  # (N,)
    classes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: np.ndarray | slice) -> "Dataset":
        return Dataset(self.frames[rows], self.labels[rows], self.snr_db[rows], self.classes)

    @property
    def names(self) -> np.ndarray:
        """Each frame's class name."""
        return np.array(self.classes)[self.labels]

    def fingerprint(self) -> str:
        digest = hashlib.sha256(np.ascontiguousarray(self.frames).data)
        digest.update(repr(self.classes).encode() + self.labels.astype("<i8").tobytes())
        return digest.hexdigest()[:16]

    def select(self, classes: Sequence[str] | None, min_snr_db: float | None = None) -> "Dataset":
        """Only these classes, renumbered in this order, and only from this SNR up."""
        chosen = self if min_snr_db is None else self[self.snr_db >= min_snr_db]
        if classes:
            if missing := sorted(set(classes) - set(self.classes)):
                raise ArgumentError(f"the data has no frames of {', '.join(missing)}")
            chosen = chosen[np.isin(chosen.names, classes)].renumbered(classes)
        if not len(chosen):
            raise ArgumentError("no frames are left after choosing classes and SNRs")
        return chosen

    def renumbered(self, classes: Sequence[str]) -> "Dataset":
        """The same frames, with labels that index a model's `classes`."""
        labels = class_indices(self.classes, classes, np.unique(self.labels))[self.labels]
        return Dataset(self.frames, labels, self.snr_db, tuple(classes))

    def strata(self) -> list[np.ndarray]:
        """The rows of each class and whole-dB SNR, in stored order."""
        levels = np.unique(np.rint(self.snr_db), return_inverse=True)[1]
        keys = levels * len(self.classes) + self.labels
        order = np.argsort(keys, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)

    def sample(self, per_stratum: int, seed: int = 0) -> "Dataset":
        rng = np.random.default_rng(seed)
        kept = [rng.permutation(rows)[:per_stratum] for rows in self.strata()]
        return self[np.sort(np.concatenate(kept))]

    def split(self, shares: Sequence[float] = DEFAULT_SPLIT, seed: int = 0) -> list["Dataset"]:
        """Stratified parts, in which no frame repeats samples from an earlier part.

        Neighbouring frames may overlap or share a transmission, so each part is a run of
        neighbours. The seed moves the cuts, by the same share in every stratum.
        """
        if not (min(shares) > 0 and np.isclose(sum(shares), 1)):
            raise ArgumentError(f"split shares must be positive and sum to 1, not {shares}")
        rotation = np.random.default_rng(seed).random()
        part_of = np.empty(len(self), np.intp)
        for rows in self.strata():
            places = (np.arange(len(rows)) + 0.5) / len(rows)
            rotated = np.roll(rows, int(rotation * len(rows)))
            part_of[rotated] = np.searchsorted(np.cumsum(shares), places)
        halves = _half_frame_hashes(self.frames)
        parts = []
        for part in range(len(shares)):
            repeats = np.isin(halves, halves[part_of < part]).any(axis=1)
            parts.append(self[(part_of == part) & ~repeats])
        if not all(len(part) for part in parts):
            raise ArgumentError("there are too few distinct frames of each class and SNR to split")
        return parts

    def save(self, path: PathLike) -> None:
        with atomic_write(path) as file:
            np.savez(
                file,
                format_version=FORMAT_VERSION,
                iq=self.frames,
                label=self.names,
                snr=self.snr_db,
                classes=np.array(self.classes),
            )


def class_indices(
    names: Sequence[str], classes: Sequence[str], used: np.ndarray | None = None
) -> np.ndarray:
    """Where each name stands in a model's `classes`. The `used` names must be there."""
    indices = np.array([classes.index(name) if name in classes else -1 for name in names], np.int64)
    if missing := [names[i] for i in (range(len(names)) if used is None else used) if indices[i] < 0]:
        raise ArgumentError(
            f"the model has no class {', '.join(missing)}; its classes are {', '.join(classes)}"
        )
    return indices


def _half_frame_hashes(frames: np.ndarray) -> np.ndarray:
    half = frames.shape[1] // 2
    weights = np.random.default_rng(0).integers(2**64, size=2 * half, dtype=np.uint64)
    words = np.ascontiguousarray(frames).view(np.uint32)
    parts = (words[:, : 2 * half], words[:, -2 * half :])
    return np.stack([np.einsum("nk,k->n", part, weights) for part in parts], axis=1)


def _as_frames(iq: np.ndarray) -> np.ndarray:
    if iq.ndim == 2 and iq.dtype.kind == "c":
        return iq.astype(np.complex64, copy=False)
    if iq.ndim == 3 and iq.shape[1] == 2 and iq.dtype.kind in "fiu":
        return np.ascontiguousarray(iq.transpose(0, 2, 1), np.float32).view(np.complex64)[..., 0]
    raise FileError(f"frames must be complex (N, L) or real (N, 2, L), not {iq.dtype} {iq.shape}")


def _read_npz(file: BinaryIO) -> Dataset:
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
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


def load_dataset(path: PathLike) -> Dataset:
    """An `.npz` data set, or any RadioML pickle, whatever its extension."""
    with reading(path, "data set") as file:
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        dataset = _read_npz(file) if is_zip else _read_pickle(file)
        within("the number of classes", len(dataset.classes), 1, MAX_CLASSES)
        within("the number of frames", len(dataset), 1)
        within("the frame length", dataset.frames.shape[1], MIN_FRAME_LENGTH, MAX_FRAME_LENGTH)
        sound = np.isfinite(_core.frame_powers(dataset.frames)) & np.isfinite(dataset.snr_db)
        if not sound.all():
            raise FileError(f"frame {np.argmin(sound)} or its SNR holds NaN or infinity")
    return dataset
