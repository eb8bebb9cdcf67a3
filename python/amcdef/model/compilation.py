"""Between Torch networks and the members of a model file."""

import copy
import io
import threading
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from ..errors import ArgumentError, FileError, first_line
from ..networks import Network, build_network
from .engines import Engine
from .manifest import CLASSIFIER, Manifest, engine_member, weights_member
from .model import Model

_OPSET = 17
_EXPORTING = threading.Lock()  # Torch's exporter keeps global state


def device_named(name: str) -> torch.device:
    """ "cpu", "cuda", "cuda:1" and so on; "auto" is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, RuntimeError) as error:
        raise ArgumentError(f"cannot use the device {name}: {error}".splitlines()[0]) from error


def restore(manifest: Manifest, role: str, weights: bytes, device: str) -> Network:
    spec = manifest.networks[role]
    shape = manifest.outputs(role), manifest.input_length(role)
    try:
        # On the meta device nothing is allocated, whatever sizes the manifest claims.
        with torch.device("meta"):
            network = build_network(spec["architecture"], *shape, **spec["options"])
        network.load_state_dict(safetensors.torch.load(weights), assign=True)
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        raise FileError(f"the model's {role} weights do not fit its manifest: {cause}") from error
    return network.to(device_named(device)).eval().requires_grad_(False)


def torch_engine(network: Network) -> Engine:
    device = network.head.weight.device

    def run(planes: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return network(torch.from_numpy(planes).to(device)).cpu().numpy()

    return Engine(run, network.batch_on(device), network.head.out_features)


class _FlopCounter(TorchDispatchMode):
    """Torch's own hooks every module in the process, which breaks an attack in another thread."""

    flops = 0

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = operator(*args, **kwargs or {})
        if formula := flop_registry.get(operator.overloadpacket):
            self.flops += formula(*args, **kwargs or {}, out_val=result)
        return result


def count_macs(network: Network) -> int:
    """Multiply-accumulates per frame in matrix products and convolutions."""
    shapes_only = copy.deepcopy(network).to("meta").eval()  # there an LSTM is plain products
    with _FlopCounter() as counter, torch.no_grad():
        iq = torch.empty(network.cache_frames, 2, network.frame_length, device="meta")
        shapes_only.head(shapes_only.body(shapes_only.features(iq)))
    return counter.flops // (2 * network.cache_frames)


def export_onnx(network: torch.nn.Module, batch: int, length: int) -> bytes:
    example = torch.ones(batch, 2, length)
    graph = io.BytesIO()
    with _EXPORTING, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # shapes are fixed on purpose
        try:
            torch.onnx.export(
                network,
                (example,),
                graph,  # type: ignore[arg-type]
                input_names=["iq"],
                output_names=["logits"],
                opset_version=_OPSET,
                dynamo=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise FileError(f"cannot compile the network: {first_line(error)}") from error
    return graph.getvalue()


def compile_networks(networks: dict[str, Network]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The manifest's entries, and the file's members, for networks by role."""
    entries, members = {}, {}
    for role, trained in networks.items():
        network = copy.deepcopy(trained).cpu().eval()
        entries[role] = {
            **network.spec,
            "features": network.describes_input,
            "parameters": sum(parameter.numel() for parameter in network.parameters()),
            "macs": count_macs(network),
        }
        state = {name: value.contiguous() for name, value in network.state_dict().items()}
        members[weights_member(role)] = safetensors.torch.save(state)
        members[engine_member(role)] = export_onnx(
            network, network.cache_frames, network.frame_length
        )
    return entries, members


def new_model(networks: dict[str, Network], **fields: Any) -> Model:
    entries, members = compile_networks(networks)
    return Model(Manifest(networks=entries, **fields), members)


def revised(model: Model, networks: dict[str, Network], **fields: Any) -> Model:
    """A copy of `model` with some networks, and some fields of its manifest, replaced."""
    entries, members = compile_networks(networks)
    manifest = replace(model.manifest, networks=model.manifest.networks | entries, **fields)
    return model.with_content(manifest, model.members | members)


def undefended(model: Model) -> Model:
    """Only the base classifier of `model`."""
    manifest = model.manifest
    recipe = {name: part for name, part in manifest.recipe.items() if "defence" not in name}
    networks = {CLASSIFIER: manifest.networks[CLASSIFIER]}
    manifest = replace(manifest, networks=networks, mask=(), detector_threshold=0.0, recipe=recipe)
    members = {name: model.members[name] for name in manifest.members(CLASSIFIER)}
    return model.with_content(manifest, members)
