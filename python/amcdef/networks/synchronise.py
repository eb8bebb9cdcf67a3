"""Blind symbol timing and carrier phase, so that a network need not learn every offset."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from ..signals.modulators import SAMPLES_PER_SYMBOL as SYMBOL
from ..signals.modulators import root_raised_cosine
from .features import aligned, angle, unit_power

_SPAN = 5  # symbols under the matched filter
_KEPT = 2 * SYMBOL  # raw samples around each symbol


class SymbolTokens(nn.Module):
    """(N, 2, L) to (N, L / 8, width): one token for each symbol period.

    A token holds the 16 raw samples around the symbol and its matched-filter value, turned so
    that square constellations stand upright, and that value's |I|, |Q| and magnitude. Signals
    with another symbol rate, or none, only get an arbitrary shift and turn.

    If `oriented`, each token also says how far it was turned. A bound on I and Q lets an attacker
    move a symbol furthest along a diagonal, so a robust network needs to know where those lie.
    """

    matched: Tensor
    clock: Tensor
    lags: Tensor

    def __init__(self, oriented: bool = False) -> None:
        super().__init__()
        self.oriented, self.width = oriented, 2 * (_KEPT + 1) + 3 + 2 * oriented
        pulse, phases = root_raised_cosine(), np.arange(SYMBOL + 1)
        delays = np.arange(_SPAN * SYMBOL)[:, None] - 2 * SYMBOL - phases
        turn = 2 * np.pi * phases / SYMBOL
        constants = {
            "matched": pulse[len(pulse) // 2 + delays] * 2 / SYMBOL,
            "clock": -np.stack([np.cos(turn), np.sin(turn)], axis=1) * (phases < SYMBOL)[:, None],
            "lags": np.arange(3 * SYMBOL)[:, None] - np.arange(_KEPT),
        }
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32))

    def forward(self, iq: Tensor) -> Tensor:
        count, length = int(iq.shape[0]), int(iq.shape[2])
        tokens = -(-length // SYMBOL)
        padded = pad(unit_power(iq), (2 * SYMBOL, (tokens + 2) * SYMBOL - length))
        periods = padded.reshape(count, 2, tokens + _SPAN - 1, SYMBOL)
        windows = torch.cat([periods[:, :, k : k + tokens] for k in range(_SPAN)], dim=3)
        windows = windows.reshape(count, 2 * tokens, _SPAN * SYMBOL)
        filtered = windows @ self.matched

        # Oerder and Meyr: the envelope's line at the symbol rate points at the symbol centres.
        line = (filtered * filtered).sum(dim=1) @ self.clock
        centre = (angle(line[:, 1], line[:, 0]) / math.pi + 1) * (SYMBOL / 2)
        interpolator = (1 - (self.lags - centre[:, None, None]).abs()).relu()
        raw = windows[:, :, SYMBOL : 4 * SYMBOL] @ interpolator
        symbols = filtered @ interpolator[:, : SYMBOL + 1, :1]

        # The fourth power removes the data from every square constellation.
        i, q = symbols.reshape(count, 2, tokens).unbind(dim=1)
        real, imaginary = i * i - q * q, 2 * i * q
        fourth_real = aligned(real * real - imaginary * imaginary).sum(dim=1)
        fourth_imaginary = aligned(2 * real * imaginary).sum(dim=1)
        phase = angle(fourth_imaginary, fourth_real) / 4
        cos, sin = torch.cos(phase), torch.sin(phase)
        turn = torch.stack([cos, sin, -sin, cos], dim=1).reshape(count, 2, 2)
        turned = turn @ torch.cat([raw, symbols], dim=2).reshape(count, 2, -1)

        rails = turned.reshape(count, 2, tokens, _KEPT + 1)
        sizes = rails[:, :, :, _KEPT:].abs()
        magnitude = torch.sqrt(i * i + q * q + 1e-6).unsqueeze(2)
        parts = [rails[:, 0], rails[:, 1], sizes[:, 0], sizes[:, 1], magnitude]
        if self.oriented:
            scale = torch.rsqrt(fourth_real**2 + fourth_imaginary**2 + 1e-6)
            orientation = torch.stack([fourth_real * scale, fourth_imaginary * scale], dim=1)
            parts.append(orientation[:, None].expand(count, tokens, 2))
        return torch.cat(parts, dim=2)
