"""The routed decision as one differentiable Torch module."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import log_softmax, logsigmoid

from .manifest import CLASSIFIER, DETECTOR, TUNED, Manifest


class Decision(nn.Module):
    """Raw I/Q (N, 2, L) to the logits of whichever classifier each frame is routed to.

    Routing is a step, whose gradient would hide the detector from an attacker. So the value
    is exact, and the gradient is that of the two routes mixed by the detector's probability.
    """

    def __init__(
        self, manifest: Manifest, networks: Mapping[str, nn.Module], device: str = "cpu"
    ) -> None:
        super().__init__()
        self.networks = nn.ModuleDict(networks)
        self.threshold = manifest.detector_threshold
        kept = sorted(set(range(manifest.frame_length)) - set(manifest.mask))
        self.kept: Tensor
        self.register_buffer("kept", torch.tensor(kept, device=device))
        self.eval()

    def batch_on(self, device: torch.device) -> int:
        return min(each.batch_on(device) for each in self.networks.values())  # type: ignore[operator]

    def alarm(self, iq: Tensor) -> Tensor:
        """The detector's logit, (N, 1), positive for a flagged frame."""
        return self.networks[DETECTOR](iq) - self.threshold

    def forward(self, iq: Tensor) -> Tensor:
        base = self.networks[CLASSIFIER](iq)
        if TUNED not in self.networks:
            return base
        alarm, tuned = self.alarm(iq), self.networks[TUNED](iq.index_select(2, self.kept))
        mixed = torch.logaddexp(
            logsigmoid(-alarm) + log_softmax(base, dim=1),
            logsigmoid(alarm) + log_softmax(tuned, dim=1),
        )
        return torch.where(alarm > 0, tuned, base).detach() + (mixed - mixed.detach())

    def unflagged(self, iq: Tensor) -> Tensor:
        """The base logits and one more column, which is the largest when the frame is flagged."""
        base = self.networks[CLASSIFIER](iq)
        return torch.cat([base, base.amax(dim=1, keepdim=True) + self.alarm(iq)], dim=1)
