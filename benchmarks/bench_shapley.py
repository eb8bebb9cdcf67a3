"""The values behind the mask, at 200 samples a frame, beside shap and Captum."""

import shap
import torch
from captum.attr import GradientShap
from gnuradio import amcdef
from gnuradio.amcdef.defenses.pruning import TUNING, position_values
from gnuradio.amcdef.training.data import generate
from timing import header, row, timed, unit_planes

_SAMPLES = 200


class FromFeatures(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.network.from_features(features).softmax(dim=1)  # type: ignore[operator]


def main() -> None:
    model = amcdef.load_model("paper")
    data = generate(model.classes, [12], 2, profile="rml2016", seed=1)
    background = generate(model.classes, [12], 30, profile="rml2016", seed=2).frames
    network = model.network()
    module = FromFeatures(network)
    inputs, reference = (network.features(unit_planes(x)) for x in (data.frames, background))

    def captum() -> None:
        for frame, label in zip(inputs, data.labels.tolist(), strict=True):
            GradientShap(module).attribute(frame[None], reference, _SAMPLES, target=label)

    jobs = {
        "`shap.GradientExplainer` (it explains every class)": lambda: shap.GradientExplainer(
            module, reference
        ).shap_values(inputs, _SAMPLES),
        "Captum's `GradientShap`": captum,
        "`shapley_values`": lambda: amcdef.shapley_values(
            model, data.frames, data.names, background=background, output="probability"
        ),
        "The mask in `amcdef aft`": lambda: position_values(
            network, data, background, _SAMPLES, TUNING
        ),
    }
    header("Tool", f"Seconds for {len(data)} frames", "× shap")
    times = {name: timed(job)[0] for name, job in jobs.items()}
    for name, seconds in times.items():
        row(name, f"{seconds:.2f}", f"{next(iter(times.values())) / seconds:.1f}")
