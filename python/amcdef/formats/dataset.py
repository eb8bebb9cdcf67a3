"""Labelled frames, and splits of them that do not leak."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import ArgumentError
from .files import PathLike, atomic_write

FORMAT_VERSION = 1
DEFAULT_SPLIT = (0.6, 0.2, 0.2)


@dataclass(frozen=True)
class Dataset:
    frames: Any  # complex64 (N, L): an array, or `StoredFrames`, which reads what is indexed
    labels: np.ndarray  # (N,) indices into `classes`
    snr_db: np.ndarray  # (N,)
    classes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: np.ndarray | slice) -> "Dataset":
        frames = self.frames[rows] if self.in_memory else self.frames.subset(rows)
        return Dataset(frames, self.labels[rows], self.snr_db[rows], self.classes)

    @property
    def in_memory(self) -> bool:
        return isinstance(self.frames, np.ndarray)

    def loaded(self) -> "Dataset":
        return self.with_frames(self.frames[:])

    @property
    def names(self) -> np.ndarray:
        """Each frame's class name."""
        return np.array(self.classes)[self.labels]

    def with_frames(self, frames: np.ndarray) -> "Dataset":
        return Dataset(frames, self.labels, self.snr_db, self.classes)

    def fingerprint(self) -> str:
        frames = self.frames if self.in_memory else self.frames[:: len(self) // 256 + 1]
        digest = hashlib.sha256(np.ascontiguousarray(frames).data)
        digest.update(repr(self.classes).encode() + self.labels.astype("<i8").tobytes())
        return digest.hexdigest()[:16]

    def select(self, classes: Sequence[str] | None, min_snr_db: float | None = None) -> "Dataset":
        """Only these classes, renumbered in this order, and only from this SNR up."""
        chosen = self if min_snr_db is None else self[self.snr_db >= min_snr_db]
        if classes:
            if len(set(classes)) < len(classes):
                raise ArgumentError("name each class only once")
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
        # Frames on disk are not compared: RML2018.01a's do not overlap.
        halves = _half_frame_hashes(self.frames) if self.in_memory else np.c_[: len(self)]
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
                iq=self.frames[:],
                label=self.names,
                snr=self.snr_db,
                classes=np.array(self.classes),
            )


def joined(parts: Sequence[Dataset]) -> Dataset:
    """Data sets with the same classes, end to end."""
    columns = zip(*((part.frames[:], part.labels, part.snr_db) for part in parts), strict=True)
    frames, labels, snr_db = (np.concatenate(column) for column in columns)
    return Dataset(frames, labels, snr_db, parts[0].classes)


def class_indices(
    names: Sequence[str], classes: Sequence[str], used: np.ndarray | None = None
) -> np.ndarray:
    """Where each name stands in a model's `classes`. The `used` names must be there."""
    indices = np.array([classes.index(name) if name in classes else -1 for name in names], np.int64)
    if missing := [
        names[i] for i in (range(len(names)) if used is None else used) if indices[i] < 0
    ]:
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
