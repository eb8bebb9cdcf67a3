"""The training loop that every network and every defence goes through."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot, pad

from .. import _core, progress
from ..errors import AmcdefError, one_of, within
from ..formats.dataset import Dataset
from ..model.compilation import device_named, torch_engine
from ..model.model import passes
from ..networks import Network, build_network
from ..signals.simulation import generator
from . import distributed
from .checkpoint import Checkpoint
from .muon import Muon

OPTIMIZERS = ("muon", "adam")
PRECISIONS = ("auto", "float32", "bfloat16")
_WEIGHT_DECAY = 0.02

# (network, unit-power I/Q, label weights (N, classes), progress from 0 to 1) to a batch to learn.
# Its randomness is Torch's, which the loop seeds.
Augmentation = Callable[[Network, Tensor, Tensor, float], tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Settings:
    epochs: int = 30
    batch_size: int = 512
    learning_rate: float = 5e-3
    patience: int = 15  # epochs with no better validation loss; 0 trains to the end, keeps the last
    optimizer: str = "muon"
    precision: str = "auto"
    device: str = "cpu"
    seed: int = 0
    augment_from_db: float | None = None  # frames of lower SNR are learnt as they are

    def __post_init__(self) -> None:
        within("the number of epochs", self.epochs, 1)
        within("the batch size", self.batch_size, 2)
        within("the learning rate", self.learning_rate, 1e-9, 1)
        within("the patience", self.patience, 0)
        within("the seed", self.seed, 0)
        one_of("optimizer", self.optimizer, OPTIMIZERS)
        one_of("precision", self.precision, PRECISIONS)
        device_named(self.device)

    def uses_bfloat16(self) -> bool:
        if self.precision != "auto":
            return self.precision == "bfloat16"
        if device_named(self.device).type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.cpu._is_avx512_bf16_supported()


def seeded_network(seed: int, architecture: str, *shape: int, **options: Any) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return build_network(architecture, *shape, **options)


def _two_columns(logits: Tensor) -> Tensor:
    """A detector's one logit, as the second of two classes."""
    return pad(logits, (1, 0)) if logits.shape[1] == 1 else logits


def logits_of(network: Network, frames: np.ndarray) -> np.ndarray:
    engine = torch_engine(network.eval())
    return np.concatenate([engine(_core.unit_planes(frames[r])[0]) for r in passes(frames.shape)])


def validate(network: Network, data: Dataset) -> tuple[float, float]:
    """Loss and accuracy."""
    logits = _two_columns(torch.from_numpy(logits_of(network, data.frames)))
    labels = torch.from_numpy(data.labels.astype(np.int64))
    return cross_entropy(logits, labels).item(), (logits.argmax(1) == labels).float().mean().item()


def _optimizers(network: Network, settings: Settings) -> list[torch.optim.Optimizer]:
    def is_hidden_matrix(weight: Tensor) -> bool:
        return (
            settings.optimizer == "muon" and weight.ndim > 1 and weight is not network.head.weight
        )

    rate = settings.learning_rate
    matrices = [weight for weight in network.parameters() if is_hidden_matrix(weight)]
    others = [weight for weight in network.parameters() if not is_hidden_matrix(weight)]
    adam = torch.optim.AdamW(others, rate, weight_decay=_WEIGHT_DECAY, fused=True)
    return [adam, Muon(matrices, rate, _WEIGHT_DECAY)] if matrices else [adam]


def _rate_factor(done: float) -> float:
    """A short warm-up, a plateau, and a straight descent over the last two thirds."""
    return min(0.02 + 40 * done, 1, 1.5 * (1 - done))


def _augmented(
    augment: Augmentation,
    network: Network,
    iq: Tensor,
    targets: Tensor,
    chosen: np.ndarray,
    done: float,
) -> tuple[Tensor, Tensor]:
    if not chosen.any():
        return iq, targets
    new_iq, new_targets = augment(network, iq[chosen], targets[chosen], done)
    return torch.cat([new_iq, iq[~chosen]]), torch.cat([new_targets, targets[~chosen]])


def _train_epoch(
    network: Network,
    replica: torch.nn.Module,
    optimizers: list[torch.optim.Optimizer],
    data: Dataset,
    epoch: int,
    settings: Settings,
    augment: Augmentation | None,
    advance: Callable[[float], None],
) -> float:
    device = network.head.weight.device
    rng = generator(settings.seed, epoch)
    torch.manual_seed(int(rng.integers(2**62)) + distributed.rank())
    # Even batches: batch norm cannot learn from a last one of a single frame.
    batches = np.array_split(rng.permutation(len(data)), max(1, len(data) // settings.batch_size))
    total, bfloat16 = torch.zeros((), device=device), settings.uses_bfloat16()
    least_db = settings.augment_from_db
    network.train()
    for step, rows in enumerate(map(distributed.own_share, batches)):
        done = (epoch + step / len(batches)) / settings.epochs
        iq = torch.from_numpy(_core.unit_planes(data.frames[rows])[0]).to(device)
        labels = torch.from_numpy(data.labels[rows]).long().to(device)
        targets = one_hot(labels, len(data.classes)).float()
        with torch.autocast(device.type, torch.bfloat16, bfloat16, cache_enabled=False):
            if augment is not None:
                chosen = (
                    np.ones(len(rows), bool) if least_db is None else data.snr_db[rows] >= least_db
                )
                iq, targets = _augmented(augment, network, iq, targets, chosen, done)
            loss = cross_entropy(_two_columns(replica(iq)), targets)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = settings.learning_rate * _rate_factor(done)
            with torch.autocast(device.type, torch.bfloat16, bfloat16, cache_enabled=False):
                optimizer.step()  # Muon's products need no more precision than the network's
        total += loss.detach()
        advance(1 / len(batches))
    return total.item() / len(batches)


def fit(
    network: Network,
    epoch_data: Callable[[int], Dataset],
    validation: Dataset,
    settings: Settings,
    *,
    augment: Augmentation | None = None,
    checkpoint: Checkpoint | None = None,
    name: str = "training",
) -> list[dict[str, float]]:
    """Train `network` in place, leave it at its best epoch, and return each epoch's figures.

    Every epoch is seeded by its number, so a resumed run ends as an unbroken one does.
    """
    checkpoint = checkpoint or Checkpoint()
    network.to(device_named(settings.device)).requires_grad_(True)
    optimizers = _optimizers(network, settings)
    history: list[dict[str, float]] = []
    best = network.state_dict()
    if state := distributed.from_leader(checkpoint.load):
        network.load_state_dict(state["network"])
        for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        history, best = state["history"], state["best"]
        progress.note(f"{name}: resuming after epoch {len(history)} from {checkpoint.path}")

    replica = distributed.replicated(network)

    def epochs_since_best() -> int:
        losses = [figures["validation_loss"] for figures in reversed(history)]
        return losses.index(min(losses)) if losses and settings.patience else 0

    with progress.task(name, settings.epochs) as advance, torch.random.fork_rng(devices=[]):
        advance(len(history))
        for epoch in range(len(history), settings.epochs):
            if 0 < settings.patience <= epochs_since_best():
                break
            data = epoch_data(epoch)
            with torch.enable_grad():
                loss = _train_epoch(
                    network, replica, optimizers, data, epoch, settings, augment, advance
                )
            if not math.isfinite(loss):
                raise AmcdefError(f"{name} diverged in epoch {epoch + 1}; lower the learning rate")
            validation_loss, accuracy = distributed.from_leader(
                lambda: validate(network, validation)
            )
            history.append({"loss": loss, "validation_loss": validation_loss, "accuracy": accuracy})
            if epochs_since_best() == 0:
                best = copy.deepcopy(network.state_dict())
            if distributed.rank() == 0:
                saved = [optimizer.state_dict() for optimizer in optimizers]
                state = {"network": network.state_dict(), "optimizers": saved}
                checkpoint.save(state | {"history": history, "best": best})
            progress.note(
                f"{name}: epoch {epoch + 1}/{settings.epochs}, loss {loss:.3f}, "
                f"validation loss {validation_loss:.3f}, accuracy {accuracy:.1%}"
            )
    network.load_state_dict(best)
    network.eval().requires_grad_(False)
    return history
