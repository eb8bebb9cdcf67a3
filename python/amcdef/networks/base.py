"""What every architecture provides."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import torch
from torch import Tensor, nn


def full_precision(like: Tensor) -> torch.autocast:
    return torch.autocast("cuda" if like.is_cuda else "cpu", enabled=False)


class Network(nn.Module):
    """Fixed input `features`, a learned `body`, and a linear `head`."""

    spec: dict[str, Any]  # the architecture's name and options, for the model file
    head: nn.Linear
    describes_input: str
    per_sample_features: bool = True  # (N, 2, L), so that they can be explained
    # Options that turn the classifier into SHAP-AFT's detector and its fine-tuned classifier.
    DETECTOR_OPTIONS: ClassVar[dict[str, Any]] = {}
    TUNED_OPTIONS: ClassVar[dict[str, Any]] = {}
    # Frames per pass that keep the activations in cache, at 128 samples a frame.
    CACHE_FRAMES: ClassVar[int] = 64

    def __init__(self, outputs: int, frame_length: int) -> None:
        super().__init__()
        self.frame_length = frame_length
        self.cache_frames = max(1, min(self.CACHE_FRAMES * 128 // frame_length, self.CACHE_FRAMES))

    def batch_on(self, device: torch.device) -> int:
        return self.cache_frames * (1 if device.type == "cpu" else 16)

    def features(self, iq: Tensor) -> Tensor:
        raise NotImplementedError

    def body(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, iq: Tensor) -> Tensor:
        # Features estimate phases, and logits decide ties: both need full precision.
        with full_precision(iq):
            features = self.features(iq)
        return self.from_features(features)

    def from_features(self, features: Tensor) -> Tensor:
        summary = self.body(features)
        with full_precision(features):
            return self.head(summary.to(features.dtype))


@contextmanager
def frozen(module: nn.Module) -> Iterator[None]:
    """Evaluation mode with no weight gradients, so that gradients of the input change nothing."""
    modes = [(each, each.training) for each in module.modules()]
    learning = [parameter for parameter in module.parameters() if parameter.requires_grad]
    module.eval()
    for parameter in learning:
        parameter.requires_grad_(False)
    try:
        with torch.enable_grad():
            yield
    finally:
        for each, training in modes:
            each.training = training
        for parameter in learning:
            parameter.requires_grad_(True)


class LSTM(nn.LSTM):
    """Batch first, returning only its outputs, and differentiable in evaluation mode."""

    def __init__(self, inputs: int, units: int, layers: int = 1) -> None:
        super().__init__(inputs, units, layers, batch_first=True)

    def forward(self, sequence: Tensor) -> Tensor:  # type: ignore[override]
        # cuDNN keeps what a backward pass needs only in training mode. Without dropout, the
        # mode changes nothing else.
        mode, self.training = self.training, sequence.is_cuda and torch.is_grad_enabled()
        try:
            return super().forward(sequence)[0]
        finally:
            self.training = mode
