"""The compact network: synchronise to the symbols, then reason about them as a set."""

from typing import Any, ClassVar, cast

import torch
from torch import Tensor, nn

from ..errors import within
from .base import Network
from .synchronise import SymbolTokens


class _ContextBlock(nn.Module):
    """Revises each token in the light of the mean of all, as a receiver revises gain and phase."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width * 3 // 2)
        self.context = nn.Linear(width, width * 3 // 2, bias=False)
        self.out = nn.Linear(width * 3 // 2, width)

    def forward(self, tokens: Tensor) -> Tensor:
        context = self.context(tokens.mean(dim=1, keepdim=True))
        return tokens + self.out((self.own(tokens) + context).relu_())


class Compact(Network):
    """About a million multiply-accumulates for 128 samples, all in plain matrix products."""

    describes_input = "I/Q, synchronised in symbol timing and carrier phase"
    per_sample_features = False
    DETECTOR_OPTIONS: ClassVar[dict[str, Any]] = {"width": 48, "blocks": 1}
    CACHE_FRAMES = 128

    def __init__(
        self,
        outputs: int,
        frame_length: int,
        width: int = 64,
        blocks: int = 3,
        oriented: bool = False,
    ) -> None:
        super().__init__(outputs, frame_length)
        within("the number of blocks", blocks, 0, 64)
        wide = 2 * width
        self.tokens = SymbolTokens(bool(oriented))
        self.each_token = nn.Sequential(
            nn.Linear(self.tokens.width, wide),
            nn.ReLU(inplace=True),
            nn.Linear(wide, width),
            *(_ContextBlock(width) for _ in range(blocks)),
            nn.Linear(width, wide),
            nn.ReLU(inplace=True),
        )
        self.dense = nn.Linear(wide, wide)
        self.head = nn.Linear(wide, outputs)

    def orient(self) -> None:
        """Add the orientation to the tokens, at first with no weight."""
        if not self.tokens.oriented:
            self.tokens, first = SymbolTokens(oriented=True), cast(nn.Linear, self.each_token[0])
            first.weight = nn.Parameter(nn.functional.pad(first.weight, (0, 2)))
            first.in_features = self.tokens.width
            self.spec = self.spec | {"options": self.spec["options"] | {"oriented": True}}

    def batch_on(self, device: torch.device) -> int:
        # Its operations are too small to share between Torch's threads at the usual size.
        return super().batch_on(device) * (1 if torch.get_num_threads() == 1 else 4)

    def features(self, iq: Tensor) -> Tensor:
        return self.tokens(iq)

    def body(self, features: Tensor) -> Tensor:
        return self.dense(self.each_token(features).mean(dim=1)).relu()
