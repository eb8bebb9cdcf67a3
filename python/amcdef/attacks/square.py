"""A gradient-free attack: the Square Attack's random search, on runs of samples."""

import torch

from .loop import Found, Problem
from .pgd import Uniform
from .settings import Attack

_WIDEST_RUN = 12


def square_search(problem: Problem, attack: Attack, uniform: Uniform) -> Found:
    """Stays at full strength, and keeps each redrawn run of signs that raises the margin."""
    best = Found.nothing(problem.inputs)
    rows = torch.arange(len(problem.inputs), device=problem.inputs.device)
    length = problem.inputs.shape[2]
    # Stripes put the power in the signal's band, where a classifier must listen.
    signs = uniform(0).sign().repeat_interleave(_WIDEST_RUN // 2, dim=2)[:, :, :length]
    places = torch.Generator().manual_seed(0)  # the same for every frame, so batches do not matter
    for query in range(attack.steps):
        trial = signs.clone()
        if query:
            width = 1 + round((_WIDEST_RUN - 1) * (1 - query / attack.steps) ** 2)
            draw = int(torch.randint(2 * (length - width + 1), (), generator=places))
            run = trial[:, draw % 2, draw // 2 : draw // 2 + width]
            run[:] = torch.where(run.sum(dim=1, keepdim=True) > 0, -1.0, 1.0)
        delta = problem.budget.filled(trial)
        margins = problem.margins(delta)
        signs = torch.where((margins >= best.margin[rows])[:, None, None], trial, signs)
        best.offer(rows, delta, margins, margins)
        if not (going := margins <= (attack.stop_margin or 0)).all():
            problem, signs, rows = problem[going], signs[going], rows[going]
            if not len(rows):
                break
    return best
