"""Torch architectures. Each maps raw I/Q, (N, 2, L) at any gain, to logits."""

from typing import Any

from ..errors import one_of
from .base import Network
from .compact import Compact
from .imported import Imported
from .shap_aft import ShapAft
from .zoo import Cldnn, Cnn, Lstm, Transformer

ARCHITECTURES: dict[str, type[Network]] = {
    "compact": Compact,
    "shap-aft": ShapAft,
    "cnn": Cnn,
    "lstm": Lstm,
    "cldnn": Cldnn,
    "transformer": Transformer,
}


def build_network(architecture: str, outputs: int, frame_length: int, **options: Any) -> Network:
    if architecture == "imported" and options:  # it cannot be trained from nothing
        network: Network = Imported(outputs, frame_length, **options)
    else:
        kind = ARCHITECTURES[one_of("network", architecture, ARCHITECTURES)]
        network = kind(outputs, frame_length, **options)
    network.spec = {"architecture": architecture, "options": options}
    return network
