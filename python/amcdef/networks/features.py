"""Differentiable views of raw I/Q, (N, 2, L), that do not depend on its gain."""

import math

import torch
from torch import Tensor

_TINY = 1e-30


def aligned(rows: Tensor) -> Tensor:
    """(N, K) with zeros added up to a multiple of 16 columns, before it is summed along them.

    ONNX Runtime orders a sum by its row's address, so a frame's last bits would otherwise depend
    on its place in the batch.
    """
    missing = -int(rows.shape[1]) % 16
    return torch.nn.functional.pad(rows, (0, missing)) if missing else rows


def unit_power(iq: Tensor) -> Tensor:
    squares = aligned((iq * iq).flatten(1))
    power = squares.mean(dim=1) * (int(squares.shape[1]) / int(iq.shape[2]))
    return iq * torch.rsqrt(power + _TINY)[:, None, None]


def angle(y: Tensor, x: Tensor) -> Tensor:
    """atan2 with a finite value and gradient at the origin, the same in Torch and ONNX."""
    left = x < 0
    ratio = torch.atan(y / (x.abs() + 1e-12))
    return torch.where(left, torch.where(y < 0, -math.pi, math.pi) - ratio, ratio)


def amplitude_phase(iq: Tensor) -> Tensor:
    """SHAP-AFT's input: amplitude of unit L2 norm, and phase over pi."""
    i, q = unit_power(iq).unbind(dim=1)
    amplitude = torch.sqrt((i * i + q * q) / iq.shape[2] + 1e-14)
    return torch.stack([amplitude, angle(q, i) / math.pi], dim=1)


def from_amplitude_phase(features: Tensor) -> Tensor:
    """The I/Q, near unit power, that has these features."""
    amplitude, phase = features[:, 0] * math.sqrt(features.shape[2]), features[:, 1] * math.pi
    return torch.stack([amplitude * torch.cos(phase), amplitude * torch.sin(phase)], dim=1)
