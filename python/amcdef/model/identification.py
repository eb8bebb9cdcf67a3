"""The whole receiver on an array: tune, classify and fuse."""

import numpy as np

from ..constants import AIR_MODEL
from ..formats.records import Decision
from ..signals.tuning.signal import Overrides
from ..signals.tuning.stream import windows_of
from .model import ModelLike, load_model
from .signal_fusion import SignalFuser


def identify(
    samples: np.ndarray,
    sample_rate: float | None = None,
    *,
    model: ModelLike = AIR_MODEL,
    center_hz: float | None = None,
    bandwidth_hz: float | None = None,
    symbol_rate_hz: float | None = None,
) -> list[Decision]:
    """A decision for each signal in `samples`, as `amcdef run` gives. See also `tune`."""
    loaded = load_model(model)
    length, context = loaded.frame_length, {"sample_rate": sample_rate} if sample_rate else {}
    fuser = SignalFuser(loaded.classes, loaded.manifest.frame_correlation, loaded.has_detector)
    decisions = []
    for window in windows_of(
        samples, sample_rate, Overrides(center_hz, bandwidth_hz, symbol_rate_hz)
    ):
        for signal in window.signals:
            result = loaded.classify(signal.frames(length))
            fuser.add(signal, result.probabilities, result.scores, length, length, **context)
        decisions += fuser.end(window, **context)
    return decisions
