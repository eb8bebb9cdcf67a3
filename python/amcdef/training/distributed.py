"""Data-parallel training under `torchrun`. In a single process, each of these does nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from torch import distributed

from ..errors import ArgumentError
from ..model.compilation import device_named

T = TypeVar("T")


def _active() -> bool:
    return distributed.is_available() and distributed.is_initialized()


@contextmanager
def joined_group(device: str) -> Iterator[str]:
    """Joins the processes that `torchrun` started, if any. Yields this process's device."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield device
        return
    on_gpu = device_named(device).type == "cuda"
    if on_gpu:
        torch.cuda.set_device(device := f"cuda:{os.environ['LOCAL_RANK']}")
    distributed.init_process_group("nccl" if on_gpu else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if _active() else 0


def own_share(rows: np.ndarray) -> np.ndarray:
    """This process's part of a batch."""
    processes = distributed.get_world_size() if _active() else 1
    if len(rows) < 2 * processes:
        raise ArgumentError("a batch needs at least two frames for each process")
    return rows[rank() :: processes]


def replicated(network: torch.nn.Module) -> torch.nn.Module:
    return torch.nn.parallel.DistributedDataParallel(network) if _active() else network


def from_leader(compute: Callable[[], T]) -> T:
    """The first process's result, so that all decide alike and only it needs the files."""
    box: list[Any] = [compute() if rank() == 0 else None]
    if _active():
        distributed.broadcast_object_list(box)
    return box[0]
