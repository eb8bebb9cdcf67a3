"""The four networks of the AMSA paper, for frames of any length."""

import math

import torch
from torch import Tensor, nn

from .base import LSTM, Network, full_precision
from .features import amplitude_phase, unit_power


class _OnIq(Network):
    describes_input = "I/Q at unit power"
    CACHE_FRAMES = 32

    def features(self, iq: Tensor) -> Tensor:
        return unit_power(iq)


def _along_time(inputs: int, outputs: int, size: int, rows: int = 1) -> nn.Sequential:
    """A convolution over (N, channels, I and Q, time), padded by 2, with its ReLU."""
    convolution = nn.Conv2d(inputs, outputs, (rows, size), padding=(0, 2))
    return nn.Sequential(convolution, nn.ReLU(inplace=True))


def _as_image(iq: Tensor) -> Tensor:
    return iq.unsqueeze(1).contiguous(memory_format=torch.channels_last)


class Cnn(_OnIq):
    """VT-CNN2. Longer frames are averaged down to the 132 steps that 128 samples give."""

    _STEPS = 132

    def __init__(self, outputs: int, frame_length: int) -> None:
        super().__init__(outputs, frame_length)
        self.convolutions = nn.Sequential(
            _along_time(1, 256, 3), _along_time(256, 80, 3, rows=2), nn.Dropout(0.5)
        )
        factor = max(1, (frame_length + 4) // self._STEPS)
        self.pool = nn.AvgPool1d(factor) if factor > 1 else nn.Identity()
        inputs = 80 * ((frame_length + 4) // factor)
        self.dense = nn.Sequential(nn.Linear(inputs, 256), nn.ReLU(), nn.Dropout(0.5))
        self.head = nn.Linear(256, outputs)

    def body(self, features: Tensor) -> Tensor:
        return self.dense(self.pool(self.convolutions(_as_image(features))[:, :, 0]).flatten(1))


class Lstm(Network):
    """Two layers of 128 on amplitude and phase; the last state decides."""

    describes_input = "amplitude and phase"
    CACHE_FRAMES = 32

    def __init__(self, outputs: int, frame_length: int) -> None:
        super().__init__(outputs, frame_length)
        self.lstm = LSTM(2, 128, layers=2)
        self.head = nn.Linear(128, outputs)

    def features(self, iq: Tensor) -> Tensor:
        amplitude, phase = amplitude_phase(iq).unbind(dim=1)
        return torch.stack([amplitude * math.sqrt(self.frame_length), phase], dim=1) * 2

    def body(self, features: Tensor) -> Tensor:
        return self.lstm(features.transpose(1, 2))[:, -1]


class Cldnn(_OnIq):
    """Three convolutions; the first and third, side by side, feed an LSTM."""

    def __init__(self, outputs: int, frame_length: int) -> None:
        super().__init__(outputs, frame_length)
        self.first = _along_time(1, 50, 8)
        self.rest = nn.Sequential(_along_time(50, 50, 8), _along_time(50, 50, 8))
        self.lstm = LSTM(4 * 50, 50)
        self.dense = nn.Sequential(nn.Linear(50, 256), nn.ReLU())
        self.head = nn.Linear(256, outputs)

    def body(self, features: Tensor) -> Tensor:
        first = self.first(_as_image(features))
        both = torch.cat([first[..., 3:-3], self.rest(first)], dim=1)
        return self.dense(self.lstm(both.flatten(1, 2).transpose(1, 2))[:, -1])


class _Encoder(nn.Module):
    """A transformer layer with 4 heads. Torch's own takes a fused path that cannot be exported."""

    def __init__(self, width: int, kept: int | None) -> None:
        super().__init__()
        self.kept = kept
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        normal = self.norms[0](tokens)
        parts = self.query(normal[:, : self.kept]), *self.key_value(normal).chunk(2, dim=2)
        heads = (
            part.reshape(part.shape[0], part.shape[1], 4, -1).transpose(1, 2) for part in parts
        )
        with full_precision(tokens):  # narrow heads are slower in bfloat16
            query, key, value = (head.float() for head in heads)
            attended = nn.functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens[:, : self.kept] + self.merge(attended.transpose(1, 2).flatten(2))
        return tokens + self.feed(self.norms[1](tokens))


class Transformer(_OnIq):
    """After MCformer: a wide convolution, four encoder layers, and the first four tokens."""

    _TOKENS = 4

    def __init__(self, outputs: int, frame_length: int) -> None:
        super().__init__(outputs, frame_length)
        self.convolution = nn.Conv1d(2, 32, 65, padding=32)
        # Only the first tokens are read, so the last layer computes no others.
        self.layers = nn.Sequential(
            *(_Encoder(32, kept) for kept in (None, None, None, self._TOKENS))
        )
        self.dense = nn.Sequential(
            nn.LayerNorm(32), nn.Flatten(), nn.Linear(32 * self._TOKENS, 128)
        )
        self.head = nn.Linear(128, outputs)

    def body(self, features: Tensor) -> Tensor:
        return self.dense(self.layers(self.convolution(features).relu().transpose(1, 2))).relu()
