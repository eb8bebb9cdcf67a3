"""FGSM, BIM and PGD: steepest ascent, with one step or many, from the frame or near it."""

from collections.abc import Callable

import torch
from torch import Tensor

from .budget import Budget
from .loop import Found, Objective, Problem, ascend, log_odds, margin
from .settings import Attack

Uniform = Callable[[int], Tensor]  # a stream's number to values on (-1, 1), shaped like the inputs


class _Steepest:
    def __init__(self, attack: Attack, objective: Objective) -> None:
        self.attack, self.objective = attack, objective

    def merit(self, delta: Tensor, margins: Tensor) -> Tensor | None:
        return margins if self.attack.keep_best or self.attack.restarts > 1 else None

    def step(
        self, index: int, budget: Budget, delta: Tensor, gradient: Tensor, margins: Tensor
    ) -> Tensor:
        size = self.attack.step_size
        if size is None:  # wide steps explore and narrow ones settle, at any number of steps
            size = 2 * (1 - index / self.attack.steps)  # the first crosses the whole budget
        return delta + size * budget.steepest(gradient)


def projected_gradient(problem: Problem, attack: Attack, uniform: Uniform) -> Found:
    """Each restart takes only the frames that still resist, and alternates the objective."""
    best = Found.nothing(problem.inputs)
    for restart in range(attack.restarts):
        rows = torch.nonzero(best.margin <= 0)[:, 0]
        if not len(rows):
            break
        part = problem[rows]
        start = torch.zeros_like(part.inputs)
        if attack.random_start:
            start = part.budget.random_point(uniform(restart)[rows], attack.random_start)
        rule = _Steepest(attack, margin if restart % 2 else log_odds)
        found = ascend(part, start, rule, attack.steps, attack.stop_margin)
        best.offer(rows, found.delta, found.margin, found.merit)
    return best
