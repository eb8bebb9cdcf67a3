"""Adversarial training: learning from frames attacked as the network stands now."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..attacks.budget import Budget
from ..attacks.loop import Problem
from ..attacks.pgd import projected_gradient
from ..attacks.settings import DEFAULT_PSR_DB, Attack, attack_named
from ..errors import within
from ..model.int8_twin import at_training_precision
from ..networks.base import Network, frozen


def attack_batch(network: Network, iq: Tensor, targets: Tensor, attack: Attack) -> Tensor:
    """Unit-power I/Q attacked away from its heaviest label, inside a training step."""
    if not len(iq):
        return iq
    radius = iq.new_full((len(iq), 1, 1), attack.unit_bound(iq.shape[2]))
    wanted = targets < targets.amax(dim=1, keepdim=True)
    victim = at_training_precision(network)
    problem = Problem(
        victim, iq, wanted, Budget(attack.norm, radius), 2 * victim.batch_on(iq.device)
    )
    with frozen(network):
        return iq + projected_gradient(problem, attack, lambda _: 2 * torch.rand_like(iq) - 1).delta


@dataclass(frozen=True)
class AdversarialTraining:
    """Replaces a share of each batch with PGD examples, after a clean warm-up."""

    psr_db: float = DEFAULT_PSR_DB
    steps: int = 3
    share: float | tuple[float, ...] = 0.5  # for all classes, or for each
    warm_up: float = 0.1  # of the run, over which the attack grows from nothing

    def __post_init__(self) -> None:
        for share in np.atleast_1d(self.share):
            within("the adversarial share", share, 0, 1)
        within("the warm-up", self.warm_up, 0, 1)
        self.attack(1)

    def attack(self, done: float) -> Attack:
        growth = min(1, done / self.warm_up + 1e-3) if self.warm_up else 1
        psr_db = self.psr_db - 20 * (1 - growth)
        return attack_named("pgd", psr_db=psr_db, steps=self.steps, keep_best=False)

    def __call__(
        self, network: Network, iq: Tensor, targets: Tensor, done: float
    ) -> tuple[Tensor, Tensor]:
        shares = (targets * targets.new_tensor(self.share)).sum(dim=1)
        rows = torch.rand_like(shares) < shares
        iq[rows] = attack_batch(network, iq[rows], targets[rows], self.attack(done))
        return iq, targets
