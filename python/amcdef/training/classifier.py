"""From data to a calibrated, compiled classifier."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..constants import NOISE
from ..errors import ArgumentError, within
from ..model.compilation import new_model
from ..model.manifest import CLASSIFIER
from ..model.model import Model
from ..networks import Compact
from ..signals.profiles import profile_named
from .calibration import calibrate_correlation, calibrate_noise, calibrate_temperature
from .checkpoint import Checkpoint
from .data import SimulatedData, TrainingData
from .loop import Augmentation, Settings, fit, seeded_network

_MAX_NOISE_PASSES = 100


def train_classifier(
    data: TrainingData,
    architecture: str = "compact",
    settings: Settings | None = None,
    *,
    augment: Augmentation | None = None,
    start: Model | None = None,
    checkpoint: Path | None = None,
    oriented: bool = False,
) -> Model:
    """Train, calibrate on the validation part, and score the compiled engine on the test part.

    With `start`, that model's base classifier is trained further, whatever the `architecture`.
    `oriented` lets a compact network see the carrier phase that it removes.
    """
    settings = settings or Settings()
    within("the number of classes", len(data.classes), 2)
    recipe: dict[str, Any] = {
        "data": data.describe(),
        "training": asdict(settings),
        "augmentation": augment and repr(augment),
    }
    validation = data.validation()
    network = seeded_network(settings.seed, architecture, len(data.classes), data.frame_length)
    if start is not None:
        if (start.classes, start.frame_length) != (data.classes, data.frame_length):
            raise ArgumentError(f"the data's classes or frame length differ from {start.name}'s")
        network = start.network()
        recipe["started_from"] = start.manifest.recipe
    if oriented:
        if not isinstance(network, Compact):
            raise ArgumentError("only the compact network can be oriented")
        network.orient()
        recipe["oriented"] = True
    resumable = Checkpoint(checkpoint, [architecture, recipe])
    history = fit(network, data.epoch, validation, settings, augment=augment, checkpoint=resumable)

    outcome = {"epochs": len(history), "temperature": calibrate_temperature(network, validation)}
    tuned = isinstance(data, SimulatedData) and profile_named(data.profile).tuned
    if NOISE in data.classes and not tuned:  # the tuner keeps white noise from such a model
        passes = int(np.clip(len(history) * len(validation) // 5000, 1, _MAX_NOISE_PASSES))
        noise_class = data.classes.index(NOISE)
        outcome["noise_bias"] = calibrate_noise(network, noise_class, passes, settings.seed)
    model = new_model(
        {CLASSIFIER: network},
        classes=data.classes,
        frame_length=data.frame_length,
        frame_correlation=calibrate_correlation(network, data.runs()),
        recipe={**recipe, "outcome": outcome},
        tuner=tuned,
    )
    outcome["test_accuracy"] = model.accuracy(data.test())
    return model
