"""One periodic waveform that works on any frame, at any phase and delay, through any channel."""

import math

import numpy as np
import torch
from torch import Tensor

from ..signals.channel import ChannelModel
from .budget import Budget, as_complex, as_planes
from .loop import Problem, log_odds

_CHANNELS = 1024
_FRAMES_PER_STEP = 64
_LEARNING_RATE = 0.1
_SOFTNESS = 4.0  # logits over which a frame's reward fades in


class Air:
    """A bank of the attacker's own fading channels."""

    def __init__(self, rng: np.random.Generator, length: int, device: torch.device) -> None:
        impulses = np.zeros((_CHANNELS, length + 2), np.complex64)
        impulses[:, 0] = 1
        responses = (
            ChannelModel().draw(rng, np.zeros(_CHANNELS), 0).pass_bursts(impulses, 0, length)
        )
        self._responses = torch.fft.fft(torch.from_numpy(responses)).to(device)
        self._cycles = torch.fft.fftfreq(length, 1 / length, device=device)

    def deliver(self, waveform: Tensor, uniform: Tensor) -> Tensor:
        """(2, L) as it arrives at each of N frames; `uniform` (N, 3) on (-1, 1) picks the way."""
        channel = ((uniform[:, 0] + 1) / 2 * _CHANNELS).long() % _CHANNELS
        turn = math.pi * (uniform[:, 1:2] + uniform[:, 2:3] * self._cycles)  # phase and delay
        spectrum = torch.fft.fft(as_complex(waveform)) * self._responses[channel]
        return as_planes(torch.fft.ifft(spectrum * torch.polar(torch.ones_like(turn), turn)))


def train_universal(problem: Problem, steps: int, rng: np.random.Generator) -> Tensor:
    """The (2, L) waveform, of unit power, that fools most of the problem's frames."""
    device, length = problem.inputs.device, problem.inputs.shape[2]

    def uniform(*shape: int) -> Tensor:
        return torch.from_numpy(rng.uniform(-1, 1, shape).astype(np.float32)).to(device)

    air = Air(rng, length, device)
    waveform = uniform(2, length).requires_grad_()
    optimizer = torch.optim.Adam([waveform], maximize=True)
    for step in range(steps):
        rows = torch.from_numpy(rng.integers(len(problem.inputs), size=_FRAMES_PER_STEP))
        part = problem[rows.to(device)]
        # Signs have no gradient, so the waveform is always trained for its power.
        scale = 1 if part.budget.norm == "l2" else math.sqrt(2 * length)
        budget = Budget("l2", part.budget.radius * scale, part.budget.band)
        with torch.enable_grad():
            delta = budget.steepest(air.deliver(waveform, uniform(_FRAMES_PER_STEP, 3)))
            odds = log_odds(part.victim(part.inputs + delta), part.wanted)
            optimizer.zero_grad()
            torch.sigmoid(odds / _SOFTNESS).mean().backward()
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
        optimizer.step()
    return waveform.detach() * (math.sqrt(length) / waveform.detach().norm())
