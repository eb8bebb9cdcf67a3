"""The state of a training run between two epochs."""

import glob
import json
from pathlib import Path
from typing import Any

import torch

from ..errors import FileError
from ..formats.files import atomic_write, reading


class Checkpoint:
    """A file that only the run described by `identity` may resume. No path, no checkpoint."""

    def __init__(self, path: Path | None = None, identity: object = None) -> None:
        self.path, self._identity = path, json.dumps(identity, sort_keys=True)

    def stage(self, name: str) -> "Checkpoint":
        """The checkpoint of one of several runs that make up a job."""
        path = self.path and self.path.with_suffix(f".stage-{name}{self.path.suffix}")
        return Checkpoint(path, [self._identity, name])

    def remove(self) -> None:
        """Delete this checkpoint and those of its stages."""
        if self.path is not None:
            pattern = f"{glob.escape(self.path.stem)}.stage-*{self.path.suffix}"
            for path in (self.path, *self.path.parent.glob(pattern)):
                path.unlink(missing_ok=True)

    def load(self) -> dict[str, Any] | None:
        if self.path is None or not self.path.exists():
            return None
        with reading(self.path, "checkpoint") as file:
            state = torch.load(file, map_location="cpu", weights_only=True)
            if state.pop("identity") != self._identity:
                raise FileError(
                    "this checkpoint is from a run with other settings or data; "
                    "repeat that run's command to resume it, or delete the file to start afresh"
                )
        return state

    def save(self, state: dict[str, Any]) -> None:
        if self.path is not None:
            with atomic_write(self.path) as file:
                torch.save({"identity": self._identity, **state}, file)
