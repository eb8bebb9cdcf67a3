"""Modulation classification for GNU Radio that holds up under adversarial attack.

Names load on first use, so importing the package costs neither GNU Radio nor Torch.
"""

from importlib import import_module
from typing import Any

from . import libraries  # noqa: F401
from .constants import MODULATIONS, SIMULATED_CLASSES
from .errors import AmcdefError

_BLOCKS = (
    "accuracy_meter", "decision_display", "probability_display", "radio_source",
    "amc_classifier", "attack_detector", "decision_sink", "defended_receiver", "frame_slicer",
    "perturbation_injector", "recording_source", "rml_channel", "rml_source", "shapley_pruner",
    "tuner",
)  # fmt: skip
_HOMES = {
    "identify": "model.identification",
    "tune": "signals.tuning.stream",
    "import_model": "model.importing",
    "load_dataset": "formats.loading",
    "load_model": "model.model",
    "measure_psr": "attacks.budget",
    "perturb": "attacks.attacker",
    "read_recording": "formats.recordings",
    "shapley_explanation": "defenses.shapley",
    "shapley_values": "defenses.shapley",
    "simulate": "signals.simulation",
    **{block: f"blocks.{block}" for block in _BLOCKS},
}
__all__ = ["MODULATIONS", "SIMULATED_CLASSES", "AmcdefError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
