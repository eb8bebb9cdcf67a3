"""The tuner's tags: how it describes what it sends, and how the sink reads that back."""

from dataclasses import fields
from typing import Any

import numpy as np
import pmt

from ..formats.records import Decision
from ..model.model import Model
from ..model.signal_fusion import SignalFuser
from ..signals.tuning.signal import Kind, Signal, Window
from .tags import WINDOW

_CONTEXT = ("sample_rate", "frequency_hz", "time_s", "time_sample")


def description(piece: Signal | Window, context: dict[str, float], **more: Any) -> Any:
    values = {field.name: getattr(piece, field.name) for field in fields(piece)}
    plain = {
        name: value.item() if isinstance(value, np.generic) else getattr(value, "value", value)
        for name, value in values.items()
        if name not in ("samples", "signals")
    }
    return pmt.to_pmt(plain | context | more)


class TunedFusion:
    """Gathers each signal's frames for a `SignalFuser`."""

    def __init__(self, model: Model, has_scores: bool, per_frame: bool) -> None:
        correlation = model.manifest.frame_correlation
        self._fuser = SignalFuser(model.classes, correlation, has_scores, per_frame)
        self._framing = model.frame_length, model.frame_length
        self._no_frames = np.empty((0, len(model.classes)), np.float32), np.empty(0, np.float32)
        self._has_scores, self.has_begun = has_scores, False
        self._current: tuple[Signal, dict[str, float]] | None = None
        self._frames: list[tuple[np.ndarray, np.ndarray]] | None = None

    def begin(self, key: str, value: Any) -> list[Decision]:
        # A signal with samples but no frames has been squelched.
        if self._current and (self._frames is None or self._frames):
            columns = zip(self._no_frames, *self._frames or [], strict=True)
            probabilities, scores = (np.concatenate(column) for column in columns)
            (signal, context), (length, hop) = self._current, self._framing
            judged = scores if self._has_scores else None
            self._fuser.add(signal, probabilities, judged, length, hop, **context)
        values = pmt.to_python(value)
        context = {name: values.pop(name) for name in _CONTEXT if name in values}
        self._current, self._frames, self.has_begun = None, None, True
        if key == WINDOW:
            return self._fuser.end(Window(**values, signals=[]), **context)
        self._frames = None if values.pop("is_filler") else []
        self._current = (
            Signal(**values | {"kind": Kind(values["kind"])}, samples=np.empty(0)),
            context,
        )
        return []

    def push(
        self, probabilities: np.ndarray, scores: np.ndarray | None, run: dict[str, Any] | None
    ) -> None:
        if run:
            self._framing = run["length"], run["hop"]
        if self._frames is not None:
            kept = self._no_frames[1] if scores is None else scores.copy()
            self._frames.append((probabilities.copy(), kept))

    def flush(self) -> list[Decision]:
        return self._fuser.flush()
