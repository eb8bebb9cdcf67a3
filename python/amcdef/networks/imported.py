"""Someone else's Torch module, behind its own input conventions."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from ..constants import LEAST_PROBABILITY
from ..errors import FileError
from .base import Network, full_precision
from .conventions import Conventions
from .features import aligned, angle, unit_power
from .graph import checked_graph


class Adapter(nn.Module):
    """Raw I/Q (N, 2, L) at any gain to what a network with these conventions takes."""

    def __init__(self, conventions: Conventions, frame_length: int) -> None:
        super().__init__()
        self.conventions, self.frame_length = conventions, frame_length

    def features(self, iq: Tensor) -> Tensor:
        iq, length = unit_power(iq), int(iq.shape[2])
        match self.conventions.normalisation:
            case "energy":
                iq = iq / math.sqrt(length)
            case "peak":
                iq = iq / _amplitude(iq).amax(dim=1)[:, None, None]
            case "radioml":
                iq = iq / aligned(_amplitude(iq)).sum(dim=1)[:, None, None]
            case "standard":
                means = aligned(iq.flatten(0, 1)).sum(dim=1).reshape(-1, 2, 1) / length
                centred = iq - means
                squares = aligned((centred * centred).flatten(0, 1)).sum(dim=1).reshape(-1, 2, 1)
                iq = centred * torch.rsqrt(squares / length + 1e-12)
        scale = self.conventions.scale
        if self.conventions.features == "iq":
            return iq * scale
        return torch.stack([_amplitude(iq) * scale, angle(iq[:, 1], iq[:, 0]) / math.pi], dim=1)

    def arranged(self, features: Tensor) -> Tensor:
        """A frame with samples deleted gets zeros at its end, since the graph's sizes are fixed."""
        if missing := self.frame_length - int(features.shape[2]):
            features = pad(features, (0, missing))
        ordered = features.transpose(1, 2) if self.conventions.time_first else features
        return ordered.contiguous().reshape(-1, *self.conventions.shape(self.frame_length))

    def forward(self, iq: Tensor) -> Tensor:
        return self.arranged(self.features(iq))


def _amplitude(iq: Tensor) -> Tensor:
    return torch.sqrt(iq[:, 0] * iq[:, 0] + iq[:, 1] * iq[:, 1] + 1e-14)


class Imported(Network):
    """Replays a `graph` in evaluation mode. The `head` starts as the identity."""

    def __init__(
        self,
        outputs: int,
        frame_length: int,
        graph: str,
        conventions: dict[str, Any],
        probabilities: bool,
    ) -> None:
        super().__init__(outputs, frame_length)
        self.graph, given = checked_graph(graph)
        self.cache_frames, *shape = self.graph.input_shape
        self.adapter = Adapter(Conventions(**conventions), math.prod(shape) // 2)
        if given != outputs:
            raise FileError(f"the network has {given} outputs, but {outputs} classes are named")
        if frame_length > self.adapter.frame_length:
            raise FileError("the network takes shorter frames")
        self.probabilities, self.describes_input = probabilities, str(self.adapter.conventions)
        self.stored = nn.Module()
        for index, tensor in enumerate(self.graph.empty_tensors()):
            if self.graph.tensors[index]["learned"]:
                self.stored.register_parameter(str(index), nn.Parameter(tensor))
            else:
                self.stored.register_buffer(str(index), tensor)
        self.head = nn.Linear(outputs, outputs)
        nn.init.eye_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def batch_on(self, device: torch.device) -> int:
        return self.cache_frames

    def features(self, iq: Tensor) -> Tensor:
        return self.adapter.features(iq)

    def body(self, features: Tensor) -> Tensor:
        tensors = [getattr(self.stored, str(index)) for index in range(len(self.graph.tensors))]
        count, batch = int(features.shape[0]), self.cache_frames
        if missing := -count % batch:  # with a real frame: zeros might give NaN gradients
            features = torch.cat([features, features[:1].detach().expand(missing, -1, -1)])
        with full_precision(features):
            parts = [features[start : start + batch] for start in range(0, count, batch)]
            answers = torch.cat([self.graph(self.adapter.arranged(p), tensors) for p in parts])
        answers = answers[:count].float()
        return answers.clamp_min(LEAST_PROBABILITY).log() if self.probabilities else answers
