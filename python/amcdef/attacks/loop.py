"""The gradient loop that FGSM, BIM, PGD and C&W share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import torch
from torch import Tensor

from .budget import Budget

# Rescaling a frame changes its last bits, which can move an int8 logit by about this much.
_WITNESS_ALLOWANCE = 0.05


def _split(logits: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    # Columns past the classes, such as "flagged", are never wanted.
    wanted = torch.nn.functional.pad(wanted, (0, logits.shape[1] - wanted.shape[1]))
    return logits.masked_fill(~wanted, -math.inf), logits.masked_fill(wanted, -math.inf)


def margin(logits: Tensor, wanted: Tensor) -> Tensor:
    """The lead of the best wanted class. The attack has succeeded where it is positive."""
    good, bad = _split(logits, wanted)
    return good.amax(dim=1) - bad.amax(dim=1)


def log_odds(logits: Tensor, wanted: Tensor) -> Tensor:
    """Has the cross-entropy's gradient direction, but does not vanish when the model is sure."""
    good, bad = _split(logits, wanted)
    return good.logsumexp(dim=1) - bad.logsumexp(dim=1)


Objective = Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Problem:
    """Make `victim` give one of the `wanted` classes (N, classes) for `inputs`, within `budget`."""

    victim: Callable[[Tensor], Tensor]
    inputs: Tensor
    wanted: Tensor
    budget: Budget
    batch: int
    witness: Callable[[Tensor], Tensor] | None = None  # a second victim, whose margin also counts

    def __getitem__(self, rows: Tensor) -> "Problem":
        return replace(
            self, inputs=self.inputs[rows], wanted=self.wanted[rows], budget=self.budget[rows]
        )

    def margins(self, delta: Tensor) -> Tensor:
        with torch.no_grad():
            logits = [self.victim(part) for part in (self.inputs + delta).split(self.batch)]
        return self._witnessed(delta, margin(torch.cat(logits), self.wanted))

    def _witnessed(self, delta: Tensor, margins: Tensor) -> Tensor:
        rows = torch.nonzero(margins > 0)[:, 0]
        if self.witness is not None and len(rows):
            seen = margin(self.witness(self.inputs[rows] + delta[rows]), self.wanted[rows])
            margins[rows] = torch.minimum(margins[rows], seen - _WITNESS_ALLOWANCE)
        return margins

    def gradient(self, delta: Tensor, objective: Objective) -> tuple[Tensor, Tensor]:
        """The margins, and the objective's gradient."""
        margins, gradients = [], []
        points = (self.inputs + delta).split(self.batch)
        for point, wanted in zip(points, self.wanted.split(self.batch), strict=True):
            point = point.detach().requires_grad_()
            with torch.enable_grad():
                logits = self.victim(point)
                gradients += torch.autograd.grad(objective(logits, wanted).sum(), point)
            margins.append(margin(logits.detach(), wanted))
        return self._witnessed(delta, torch.cat(margins)), torch.cat(gradients).nan_to_num_()


@dataclass
class Found:
    """The best perturbation of each frame so far."""

    delta: Tensor
    margin: Tensor
    merit: Tensor

    @staticmethod
    def nothing(like: Tensor) -> "Found":
        worst = like.new_full((len(like),), -math.inf, dtype=torch.float64)
        return Found(torch.zeros_like(like), worst, worst.clone())

    def offer(self, rows: Tensor, delta: Tensor, margin: Tensor, merit: Tensor) -> None:
        better = merit >= self.merit[rows]
        rows = rows[better]
        self.delta[rows] = delta[better]
        self.margin[rows], self.merit[rows] = margin[better].double(), merit[better].double()


class Rule(Protocol):
    objective: Objective

    def merit(self, delta: Tensor, margins: Tensor) -> Tensor | None:
        """How good each iterate is; None to keep simply the last."""

    def step(
        self, index: int, budget: Budget, delta: Tensor, gradient: Tensor, margins: Tensor
    ) -> Tensor:
        """The next iterate, before it is projected onto the budget."""


def ascend(
    problem: Problem, delta: Tensor, rule: Rule, steps: int, stop_margin: float | None = None
) -> Found:
    """Frames leave once they pass `stop_margin`, and the rest are batched anew."""
    found = Found.nothing(delta)
    rows = torch.arange(len(delta), device=delta.device)
    for index in range(steps):
        margins, gradient = problem.gradient(delta, rule.objective)
        if (merit := rule.merit(delta, margins)) is not None:
            found.offer(rows, delta, margins, merit)
        delta = problem.budget.project(rule.step(index, problem.budget, delta, gradient, margins))
        if stop_margin is not None and merit is not None and (margins > stop_margin).any():
            going = margins <= stop_margin
            problem, delta, rows = problem[going], delta[going], rows[going]
            if not len(rows):
                return found
    if merit is None:
        found.delta = delta
    else:
        margins = problem.margins(delta)
        found.offer(rows, delta, margins, rule.merit(delta, margins))  # type: ignore[arg-type]
    return found
