"""A frozen network on the int8 kernels, with gradients of its input, for searches that need many.

Its logits are the int8 engine's, and its gradients are about ten times quicker than Torch's.
"""

from typing import Any

import torch
from torch import Tensor

from .. import _core
from ..networks import Network
from ..networks.features import amplitude_phase, unit_power
from ..workers import MAX_THREADS
from .engines import Engine
from .int8 import chosen_kernels, compact_layers, shap_aft_layers, whole_lanes

_MAX_LENGTH = 2048  # the kernels keep the activations of 16 frames at once
_SAMPLES_PER_PASS = 1 << 18


class _Kernels(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, twin: "Int8Twin") -> Tensor:
        context.twin = twin
        context.save_for_backward(features)
        return twin.in_threads(twin.kernels, (twin.outputs,), features)

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        twin, (features,) = context.twin, context.saved_tensors
        return twin.in_threads(twin.kernels.gradient, features.shape[1:], features, upstream), None


class Int8Twin(Network):
    """Holds the weights that `network` has now. Use `int8_twin`."""

    def __init__(self, network: Network) -> None:
        super().__init__(network.head.out_features, network.frame_length)
        self.head, self.outputs = network.head, network.head.out_features
        self.per_sample_features = network.per_sample_features
        tensors = {name: value.numpy() for name, value in network.state_dict().items()}
        build, layers, self._features = {
            "compact": (_core.CompactGradient, compact_layers, unit_power),
            "shap-aft": (_core.ShapAftGradient, shap_aft_layers, amplitude_phase),
        }[network.spec["architecture"]]
        self.kernels = build(layers(tensors), self.frame_length, chosen_kernels())

    def batch_on(self, device: torch.device) -> int:
        return _SAMPLES_PER_PASS // self.frame_length

    def features(self, iq: Tensor) -> Tensor:
        return self._features(iq)

    def from_features(self, features: Tensor) -> Tensor:
        return _Kernels.apply(features, self)

    def in_threads(self, run: Any, shape: tuple[int, ...], *rows: Tensor) -> Tensor:
        threads = min(torch.get_num_threads(), MAX_THREADS)
        # One call for each thread: a call's working memory is costly to set up.
        batch = whole_lanes(len(rows[0]) / threads)
        engine = Engine(run, batch, tuple(shape), threads, padded=False)
        return torch.from_numpy(engine(*(each.detach().numpy() for each in rows)))


def int8_twin(network: Network) -> Network:
    """`network` itself where there are no faster kernels for it."""
    spec, weight = network.spec, network.head.weight
    suits = (
        spec["architecture"] in ("compact", "shap-aft")
        and not spec["options"].get("attention")
        and network.frame_length <= _MAX_LENGTH
        and (weight.device.type, weight.dtype) == ("cpu", torch.float32)
        and chosen_kernels() != "portable"
        and all(value.isfinite().all() for value in network.state_dict().values())
    )
    return Int8Twin(network) if suits else network


def at_training_precision(network: Network) -> Network:
    """Its twin inside a training step that already gives up float32, and otherwise itself."""
    return int8_twin(network) if torch.is_autocast_enabled("cpu") else network
