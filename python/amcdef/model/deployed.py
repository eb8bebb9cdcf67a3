"""A model's int8 engine as a Torch module, so that an attack can aim at what is deployed."""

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


class _StraightThrough(nn.Module):
    """The engine's logits, with the float network's gradient."""

    def __init__(self, engine: Engine, network: Network) -> None:
        super().__init__()
        self.engine, self.network, self.batch_on = engine, network, network.batch_on

    def forward(self, iq: Tensor) -> Tensor:
        frames = torch.complex(iq[:, 0], iq[:, 1]).detach().cpu().numpy()
        logits = torch.from_numpy(self.engine(_core.unit_planes(frames)[0])).to(iq.device)
        if not iq.requires_grad:
            return logits
        exact = self.network(iq)
        return logits + (exact - exact.detach())


def deployed_module(model: Model, defended: bool = True) -> Decision:
    """Like `Model.torch_module`, but with the logits of the int8 engine."""

    def deployed(role: str) -> nn.Module:
        network = model.network(role)
        if role not in int8_roles(model.manifest):
            return network
        twin = int8_twin(network)
        return _StraightThrough(model.engine_for(role), network) if twin is network else twin

    roles = model.manifest.networks if defended else [CLASSIFIER]
    return Decision(model.manifest, {role: deployed(role) for role in roles}, model.device)
