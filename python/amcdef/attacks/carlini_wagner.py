"""Carlini and Wagner's L2 attack: the smallest perturbation that succeeds."""

import math

import torch
from torch import Tensor

from .budget import Budget, l2
from .loop import Found, Objective, Problem, ascend, margin
from .pgd import Uniform
from .settings import Attack

# A lead that survives rounding to complex64 and the engine's other order of operations.
_SAFETY = 0.01
_FIRST_DECAY, _SECOND_DECAY = 0.9, 0.999
_FAILED = -1e6


class _Adam:
    """Minimises |delta|^2 + constant * max(lead - margin, 0)."""

    def __init__(self, attack: Attack, constant: Tensor, rate: Tensor) -> None:
        self.objective: Objective = margin
        self.attack, self.constant, self.rate = attack, constant, rate
        self.lead = attack.confidence + _SAFETY
        self.first = self.second = constant.new_zeros(())

    def merit(self, delta: Tensor, margins: Tensor) -> Tensor:
        """Any success beats any failure. Successes rank by size, failures by margin."""
        failure = margins.double() + _FAILED
        return torch.where(margins > self.lead, -l2(delta).flatten().double(), failure)

    def step(
        self, index: int, budget: Budget, delta: Tensor, gradient: Tensor, margins: Tensor
    ) -> Tensor:
        pull = self.constant * (margins <= self.lead)[:, None, None]
        descent = budget.confined(pull * gradient) - 2 * delta
        squared, rate, decay = descent**2, self.rate, _FIRST_DECAY
        if self.attack.learning_rate is None:
            # One scale per frame keeps the gradient's direction, which is the shortest way.
            squared, decay = squared.mean(dim=(1, 2), keepdim=True), 0.5
            rate = rate * (1 - index / self.attack.steps)
        self.first = decay * self.first + (1 - decay) * descent
        self.second = _SECOND_DECAY * self.second + (1 - _SECOND_DECAY) * squared
        scale = (self.second / (1 - _SECOND_DECAY ** (index + 1))).sqrt() + 1e-12
        return delta + rate * self.first / (1 - decay ** (index + 1)) / scale


def carlini_wagner(problem: Problem, attack: Attack, uniform: Uniform) -> Found:
    """Searches each frame's constant by bisection. A frame that resists keeps its best try."""
    best = Found.nothing(problem.inputs)
    rows = torch.arange(len(problem.inputs), device=problem.inputs.device)
    margins, gradient = problem.gradient(best.delta, margin)
    slope, root_size = l2(gradient).clamp_min(1e-6), math.sqrt(gradient[0].numel())
    # Were the model linear, this is the distance to go, and half this constant would just do.
    distance = ((attack.confidence - margins).clamp_min(0)[:, None, None] + _SAFETY) / slope
    constant = 4 * distance / slope
    if attack.initial_constant is not None:
        constant = torch.full_like(slope, attack.initial_constant)
    reach = problem.budget.radius * (root_size if problem.budget.norm == "linf" else 1)
    low, high = torch.zeros_like(slope), torch.full_like(slope, math.inf)

    for _ in range(attack.searches):
        rate = torch.minimum(distance, reach) / (2 * root_size)
        start = best.delta.clone()
        if attack.learning_rate is not None:  # as published: a fixed rate, and a fresh start
            rate, start = torch.full_like(slope, attack.learning_rate), torch.zeros_like(start)
        rule = _Adam(attack, constant, rate)
        found = ascend(problem, start, rule, attack.steps)
        best.offer(rows, found.delta, found.margin, found.merit)
        won = (found.margin > rule.lead)[:, None, None]
        low, high = torch.where(won, low, constant), torch.where(won, constant, high)
        constant = torch.where(high.isinf(), 10 * constant, (low + high) / 2)
        distance = torch.where(high.isinf(), 3 * distance, l2(best.delta) / 2)
    return best
