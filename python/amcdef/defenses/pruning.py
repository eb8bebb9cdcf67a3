"""SHAP-AFT's mask, and the classifier that is fine-tuned for frames without those samples."""

import numpy as np
import torch

from ..formats.dataset import Dataset
from ..model.int8_twin import int8_twin
from ..model.manifest import DETECTOR
from ..model.model import Model, load_model
from ..networks import Imported, Network
from ..training.checkpoint import Checkpoint
from ..training.loop import Settings, fit, seeded_network
from .shapley import network_values

_DETECTOR_LENDER = "rml"
LABELLED_FRAMES = 330
TUNING = Settings(epochs=60, batch_size=20, learning_rate=5e-4, patience=3, optimizer="adam")


def position_values(
    network: Network, labelled: Dataset, background: np.ndarray, samples: int, settings: Settings
) -> np.ndarray:
    """The Shapley value of the probability of each frame's label, at each position: (N, L)."""
    device = network.head.weight.device.type
    with torch.autocast(device, torch.bfloat16, settings.uses_bfloat16()):
        values = network_values(
            int8_twin(network),
            labelled.frames,
            labelled.labels[:, None],
            background,
            samples,
            settings.seed,
            output="probability",
        )
    return values[:, 0]


def misleading_values(
    model: Model, frames: Dataset, labelled: int, samples: int, settings: Settings
) -> np.ndarray:
    """Each position's value, summed over the first `labelled` frames that fool the base classifier.

    A frame that is still right adds to every position, and a few such hide all negative ones.
    """
    fooled = frames[model.route(frames.frames).argmax(axis=1) != frames.labels][:labelled]
    background = frames[-LABELLED_FRAMES:].frames
    return position_values(model.network(), fooled, background, samples, settings).sum(axis=0)


def lowest(values: np.ndarray, size: int) -> tuple[int, ...]:
    return tuple(sorted(np.argsort(values, kind="stable")[:size].tolist()))


def most_negative(values: np.ndarray, size: int) -> tuple[int, ...]:
    """The mask: up to `size` positions, and only ones that mislead."""
    return lowest(values, min(size, int(np.sum(values < 0))))


def derived_network(
    start: Network, outputs: int, length: int, seed: int, options: dict[str, object]
) -> Network:
    """A network of `start`'s architecture that begins with every weight of its that fits."""
    options = start.spec["options"] | options
    network = seeded_network(seed, start.spec["architecture"], outputs, length, **options)
    shapes = {name: value.shape for name, value in network.state_dict().items()}
    fitting = {n: value for n, value in start.state_dict().items() if value.shape == shapes.get(n)}
    network.load_state_dict(fitting, strict=False)
    return network


def starting_detector(classifier: Network, seed: int) -> Network:
    """An imported graph has no detector's form, so it borrows one that already knows attacks."""
    if isinstance(classifier, Imported):
        start, options = load_model(_DETECTOR_LENDER).network(DETECTOR), {}
    else:
        start, options = classifier, classifier.DETECTOR_OPTIONS
    return derived_network(start, 1, classifier.frame_length, seed, options)


def pruned(data: Dataset, mask: tuple[int, ...]) -> Dataset:
    return data.with_frames(np.delete(data.frames, mask, axis=1))


def fine_tune(
    start: Network,
    mask: tuple[int, ...],
    training: Dataset,
    validation: Dataset,
    settings: Settings = TUNING,
    checkpoint: Checkpoint | None = None,
) -> Network:
    """A classifier for whole frames like these once `mask` is deleted from them."""
    training, validation = pruned(training, mask), pruned(validation, mask)
    shape = len(training.classes), training.frames.shape[1]
    network = derived_network(start, *shape, settings.seed, start.TUNED_OPTIONS)
    name = f"fine-tuning, m = {len(mask)}"
    fit(network, lambda _: training, validation, settings, checkpoint=checkpoint, name=name)
    return network
