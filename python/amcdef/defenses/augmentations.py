"""AMSA's baselines, and every augmentation by name."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..attacks.budget import as_complex, as_planes
from ..attacks.settings import DEFAULT_PSR_DB
from ..errors import ArgumentError, one_of, within
from ..networks import Network
from ..training.loop import Augmentation
from .adversarial import AdversarialTraining
from .amsa import Amsa, Batch


@dataclass(frozen=True)
class Rotation:
    """Turns each frame by a random multiple of 90 degrees."""

    def __call__(self, network: Network, iq: Tensor, targets: Tensor, done: float) -> Batch:
        turns = torch.tensor([1, 1j, -1, -1j], device=iq.device)
        return as_planes(as_complex(iq) * turns[torch.randint(4, (len(iq), 1))]), targets


@dataclass(frozen=True)
class Flip:
    """Negates I, Q, both or neither."""

    def __call__(self, network: Network, iq: Tensor, targets: Tensor, done: float) -> Batch:
        return iq * (2 * torch.randint(2, (len(iq), 2, 1), device=iq.device) - 1), targets


@dataclass(frozen=True)
class GaussianNoise:
    """Adds white noise, `psr_db` below the frame's power, to half of the frames."""

    psr_db: float = DEFAULT_PSR_DB

    def __post_init__(self) -> None:
        within("the PSR in dB", self.psr_db, -200, 60)

    def __call__(self, network: Network, iq: Tensor, targets: Tensor, done: float) -> Batch:
        iq[::2] += math.sqrt(10 ** (self.psr_db / 10) / 2) * torch.randn_like(iq[::2])
        return iq, targets


AUGMENTATIONS: dict[str, Callable[..., Augmentation | None]] = {
    "none": lambda: None,
    "rotation": Rotation,
    "flip": Flip,
    "noise": GaussianNoise,
    "mixing": lambda alpha=Amsa.alpha, mixes=1: Amsa(share=(0, 0), alpha=alpha, mixes=mixes),
    "adversarial": AdversarialTraining,
    "amsa": Amsa,
}


def augmentation_named(name: str, **options: Any) -> Augmentation | None:
    """Options that are None keep their defaults."""
    build = AUGMENTATIONS[one_of("augmentation", name, AUGMENTATIONS)]
    given = {key: value for key, value in options.items() if value is not None}
    if unused := sorted(given.keys() - inspect.signature(build).parameters.keys()):
        raise ArgumentError(f"the augmentation {name} has no setting {unused[0]}")
    return build(**given)
