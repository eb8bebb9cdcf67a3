"""AMSA: adversarial examples with mixed labels, their interpolations, and same-class mixing."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..attacks.settings import DEFAULT_PSR_DB, attack_named
from ..errors import within
from ..model.int8_twin import at_training_precision
from ..networks.base import Network, frozen
from .adversarial import attack_batch

Batch = tuple[Tensor, Tensor]
_SIZES = 4


def _blend(first: Batch, second: Batch, alpha: float) -> Batch:
    """Frames and labels alike, by a Beta(alpha, alpha) weight for each pair."""
    concentration = first[0].new_full((len(first[0]), 1), alpha)
    weight = torch.distributions.Beta(concentration, concentration, validate_args=False).sample()
    return torch.lerp(first[0], second[0], weight[..., None]), torch.lerp(
        first[1], second[1], weight
    )


def same_class_partners(targets: Tensor) -> Tensor:
    """For each row, the next of its class in a random cycle; itself if it is the only one."""
    shuffle = torch.randperm(len(targets), device=targets.device)
    labels, order = torch.sort(targets.argmax(dim=1)[shuffle], stable=True)
    following = torch.arange(1, len(labels) + 1, device=labels.device)
    wraps = following == torch.searchsorted(labels, labels, right=True)
    following[wraps] = torch.searchsorted(labels, labels)[wraps]
    rows = shuffle[order]
    return torch.empty_like(rows).scatter_(0, rows, rows[following])


@dataclass(frozen=True)
class Amsa:
    """Each batch becomes the union of the paper's four parts. Zero switches a part off."""

    psr_db: float = DEFAULT_PSR_DB
    steps: int = 3
    share: tuple[float, float] = (0.5, 0.75)  # attacked: drawn for each batch from this range
    predicted_weight: float = 0.1  # of the network's own answer in an example's label
    interpolations: int = 2
    mixes: int = 1
    alpha: float = 1.0

    def __post_init__(self) -> None:
        attack_named("pgd", psr_db=self.psr_db, steps=self.steps)
        within("the least adversarial share", self.share[0], 0, 1)
        within("the greatest adversarial share", self.share[1], self.share[0], 1)
        within("the weight of the predicted label", self.predicted_weight, 0, 1)
        within("the number of interpolations", self.interpolations, 0, 8)
        within("the number of mixes", self.mixes, 0, 8)
        within("alpha", self.alpha, 0.01)

    def __call__(self, network: Network, iq: Tensor, targets: Tensor, done: float) -> Batch:
        parts = [(iq, targets)]
        # Batches are in random order, so their first frames are a random choice.
        if count := self._drawn_count(len(iq)):
            originals = iq[:count], targets[:count]
            examples = self._examples(network, *originals)
            parts += [examples]
            parts += [_blend(originals, examples, self.alpha) for _ in range(self.interpolations)]
        for _ in range(self.mixes):
            parts.append(
                _blend((iq, targets), (iq[same_class_partners(targets)], targets), self.alpha)
            )
        frames, labels = zip(*parts, strict=True)
        return torch.cat(frames), torch.cat(labels)

    def _drawn_count(self, frames: int) -> int:
        """One of a few sizes with the share's mean: Torch prepares its kernels anew for each."""
        low, high = self.share
        stratum = (int(torch.randint(_SIZES, ())) + 0.5) / _SIZES
        return round(frames * (low + stratum * (high - low)))

    def _examples(self, network: Network, iq: Tensor, targets: Tensor) -> Batch:
        attack = attack_named("pgd", psr_db=self.psr_db, steps=self.steps, keep_best=False)
        examples = attack_batch(network, iq, targets, attack)
        if not self.predicted_weight:
            return examples, targets
        judge = at_training_precision(network)
        with frozen(network), torch.no_grad():
            logits = torch.cat([judge(part) for part in examples.split(judge.batch_on(iq.device))])
        predicted = torch.nn.functional.one_hot(logits.argmax(dim=1), targets.shape[1])
        return examples, torch.lerp(targets, predicted.to(targets), self.predicted_weight)
