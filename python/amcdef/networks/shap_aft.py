"""The networks of the SHAP-AFT paper."""

import math
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from .base import LSTM, Network
from .features import amplitude_phase

_WIDTH = 128


class ShapAft(Network):
    """Convolution, LSTM, sum over time, batch norm, dense. The detector adds self-attention."""

    describes_input = "amplitude and phase"
    DETECTOR_OPTIONS: ClassVar[dict[str, Any]] = {"attention": True}
    TUNED_OPTIONS: ClassVar[dict[str, Any]] = {"dense": 128}
    CACHE_FRAMES = 32

    def __init__(
        self, outputs: int, frame_length: int, dense: int = 256, attention: bool = False
    ) -> None:
        super().__init__(outputs, frame_length)
        self.attention = attention
        self.convolution = nn.Conv1d(2, _WIDTH, 8)
        self.lstm = LSTM(_WIDTH, _WIDTH)
        self.norm = nn.BatchNorm1d(_WIDTH)
        self.dense = nn.Linear(_WIDTH, dense)
        self.head = nn.Linear(dense, outputs)
        # A fixed gain that brings the amplitude to the phase's size. It could be folded into
        # the kernels; kept apart, the amplitude is learnt in a few epochs.
        self.gain: Tensor
        self.register_buffer("gain", torch.tensor([[math.sqrt(128)], [1.0]]) * 2)

    def features(self, iq: Tensor) -> Tensor:
        return amplitude_phase(iq) * self.gain

    def body(self, features: Tensor) -> Tensor:
        states = self.lstm(self.convolution(features).relu().transpose(1, 2))
        if self.attention:
            weights = torch.softmax(states @ states.transpose(1, 2) / math.sqrt(_WIDTH), dim=2)
            # Summing the weights first gives the same total for half the products.
            states = weights.sum(dim=1).unsqueeze(2) * states
        return self.dense(self.norm(states.float().sum(dim=1))).relu()
