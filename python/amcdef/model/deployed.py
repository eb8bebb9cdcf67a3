"""A model's engine as a Torch module, so that an attack can aim at what is deployed."""

import torch
from torch import Tensor, nn

from .. import _core
from ..networks import Network
from .decision import Decision
from .engines import Engine
from .int8 import int8_roles
from .int8_twin import int8_twin
from .manifest import CLASSIFIER
from .model import Model

_BATCHES_PER_PASS = 64


class _StraightThrough(nn.Module):
    """The engine's logits, with the gradient of the float network if there is one."""

    def __init__(self, engine: Engine, network: Network | None) -> None:
        super().__init__()
        self.engine, self.network = engine, network

    def batch_on(self, device: torch.device) -> int:
        return (
            _BATCHES_PER_PASS * self.engine.batch
            if self.network is None
            else self.network.batch_on(device)
        )

    def forward(self, iq: Tensor) -> Tensor:
        frames = torch.complex(iq[:, 0], iq[:, 1]).detach().cpu().numpy()
        logits = torch.from_numpy(self.engine(_core.unit_planes(frames)[0])).to(iq.device)
        if self.network is None or not iq.requires_grad:
            return logits
        exact = self.network(iq)
        return logits + (exact - exact.detach())


def deployed_module(model: Model, defended: bool = True) -> Decision:
    """Like `Model.torch_module`, with the logits of the int8 engine or an imported ONNX graph."""

    def deployed(role: str) -> nn.Module:
        if not model.has_gradients:
            return _StraightThrough(model.engine_for(role), None)
        network = model.network(role)
        if role not in int8_roles(model.manifest):
            return network
        twin = int8_twin(network)
        return _StraightThrough(model.engine_for(role), network) if twin is network else twin

    roles = model.manifest.networks if defended else [CLASSIFIER]
    return Decision(model.manifest, {role: deployed(role) for role in roles}, model.device)
