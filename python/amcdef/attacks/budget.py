"""The set of perturbations that an attacker may use, frame by frame."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .. import _core

_CLIP_AND_FILTER_ROUNDS = 3
_SPECTRUM_SMOOTHING = 32  # the spectrum is averaged over this share of the sample rate, inverted


def measure_psr(clean: np.ndarray, attacked: np.ndarray) -> np.ndarray:
    """Each frame's perturbation-to-signal ratio in dB; -inf where nothing changed."""
    change = _core.frame_powers(np.subtract(attacked, clean))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(change > 0, 10 * np.log10(change / _core.frame_powers(clean)), -np.inf)


def as_complex(planes: Tensor) -> Tensor:
    return torch.complex(planes[..., 0, :], planes[..., 1, :])


def as_planes(frames: Tensor) -> Tensor:
    return torch.stack([frames.real, frames.imag], dim=-2)


def l2(planes: Tensor) -> Tensor:
    return torch.linalg.vector_norm(planes, dim=(1, 2), keepdim=True)


def occupied_band(iq: Tensor) -> Tensor:
    """(N, L) mask of the FFT bins between the first and last that hold each frame's signal.

    Those are within 20 dB of the peak and nearer to it, in dB, than to the noise floor.
    """
    length = iq.shape[2]
    window = torch.hann_window(length, device=iq.device)
    power = torch.fft.fftshift(torch.fft.fft(as_complex(iq) * window), dim=1).abs() ** 2
    half = length // (2 * _SPECTRUM_SMOOTHING)
    power = torch.nn.functional.avg_pool1d(power[:, None], 2 * half + 1, 1, half)[:, 0]
    peak, floor = power.amax(dim=1, keepdim=True), power.median(dim=1, keepdim=True).values
    strong = power >= torch.maximum(peak / 100, (peak * floor).sqrt())
    between = (strong.cumsum(dim=1) > 0) & (strong.flip(1).cumsum(dim=1).flip(1) > 0)
    return torch.fft.ifftshift(between, dim=1)


@dataclass(frozen=True)
class Budget:
    norm: str
    radius: Tensor  # (N, 1, 1), or (N, 2, 1) for a bound per channel
    band: Tensor | None = None

    def __getitem__(self, rows: Tensor) -> "Budget":
        return Budget(self.norm, self.radius[rows], None if self.band is None else self.band[rows])

    def confined(self, planes: Tensor) -> Tensor:
        if self.band is None:
            return planes
        return as_planes(torch.fft.ifft(torch.fft.fft(as_complex(planes)) * self.band))

    def steepest(self, gradient: Tensor) -> Tensor:
        """The step of the budget's size that gains most along `gradient`."""
        gradient = self.confined(gradient)
        if self.norm == "linf":
            return gradient.sign() * self.radius
        return gradient * (self.radius / l2(gradient).clamp_min(1e-30))

    def project(self, delta: Tensor) -> Tensor:
        if self.norm == "l2":
            delta = self.confined(delta)
            size = l2(delta)
        elif self.band is None:
            return torch.clamp(delta, -self.radius, self.radius)
        else:
            # Filtering regrows the peaks and clipping the spectrum; scaling then meets both.
            for _ in range(_CLIP_AND_FILTER_ROUNDS):
                delta = self.confined(torch.clamp(delta, -self.radius, self.radius))
            size = delta.abs().amax(dim=(1, 2), keepdim=True)
        return delta * (self.radius / size.clamp_min(1e-30)).clamp_max(1)

    def filled(self, planes: Tensor) -> Tensor:
        """The allowed perturbation of full strength that is most like `planes`."""
        return self.project(self.steepest(planes))

    def random_point(self, uniform: Tensor, spread: float) -> Tensor:
        """From values uniform on (-1, 1); `spread` is a share of the bound."""
        per_value = 1 if self.norm == "linf" else uniform[0].numel() ** -0.5
        return self.project(uniform * (self.radius * spread * per_value))
