"""Keeping each finished piece of a long job, so that the job resumes where it stopped."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..formats.files import PathLike, atomic_write, reading
from ..model.model import SUFFIX, Model, load_model
from ..training.checkpoint import Checkpoint

Arrays = dict[str, np.ndarray]


class Store:
    """A piece's `key` must hold everything that its result depends on. No folder, no keeping."""

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = None if folder is None else Path(folder)

    def path(self, key: Any, suffix: str) -> Path | None:
        name = hashlib.sha256(json.dumps(key, sort_keys=True, default=repr).encode()).hexdigest()
        if self.folder is None:
            return None
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{name[:20]}{suffix}"

    def arrays(self, key: Any, compute: Callable[[], Arrays]) -> Arrays:
        path = self.path(key, ".npz")
        if path is not None and path.exists():
            with reading(path, "saved result") as file:
                return dict(np.load(file, allow_pickle=False))
        result = compute()
        if path is not None:
            with atomic_write(path) as file:
                np.savez(file, **result)  # type: ignore[arg-type]
        return result

    def model(self, key: Any, train: Callable[[Path | None], Model], device: str = "cpu") -> Model:
        """`train` gets the path for its checkpoints."""
        path, checkpoint = self.path(key, SUFFIX), self.path(key, ".checkpoint")
        if path is None or checkpoint is None:
            return train(None)
        if not path.exists():
            train(checkpoint).save(path)
            Checkpoint(checkpoint).remove()
        return load_model(path, engine="fast", device=device)
