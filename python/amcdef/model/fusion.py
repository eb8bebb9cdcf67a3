"""Fusing per-frame probabilities into segments: runs of frames with one decision."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from ..constants import NOISE, UNKNOWN
from ..errors import within
from ..formats.records import Decision
from .model import ATTACKED_ABOVE, label_indices, label_names, softmax, unusable_rows

# One frame is worth at most 6.9 nats, so a change of label takes three confident frames.
PROBABILITY_FLOOR = 1e-3
CHANGE_PENALTY = 20.0
_ALARM_EVIDENCE, _ALARM_PENALTY = 2.0, 12.0
_LAG = 64
_CERTAIN = -1e4


def evidence(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities + np.float32(PROBABILITY_FLOOR))


def posterior(mean_evidence: np.ndarray, frames: float, correlation: float) -> np.ndarray:
    """Class probabilities from the mean evidence of `frames` frames.

    Neighbouring frames share a channel and err together, so they count as fewer independent
    ones: never more than 1 / correlation.
    """
    return softmax(mean_evidence * frames / (1 + (frames - 1) * correlation))


def best_labels(chances: np.ndarray, classes: tuple[str, ...]) -> tuple[tuple[str, float], ...]:
    return tuple((classes[i], round(float(chances[i]), 4)) for i in np.argsort(-chances)[:3])


def timed(sample: int, context: dict[str, float]) -> float | None:
    if "sample_rate" not in context:
        return None
    return (
        context.get("time_s", 0) + (sample - context.get("time_sample", 0)) / context["sample_rate"]
    )


def _alarm_evidence(flags: np.ndarray) -> np.ndarray:
    return np.column_stack([~flags, flags]) * np.float32(_ALARM_EVIDENCE)


def smoothed_alarms(flags: np.ndarray, novelty: float) -> np.ndarray:
    """1 for each frame in a run that is mostly flagged."""
    smoother = _core.Smoother(2, _ALARM_PENALTY / novelty, len(flags))
    return np.concatenate([smoother.push(_alarm_evidence(flags)), smoother.flush()])


@dataclass
class _Segment:
    label: int
    attacked: bool
    start: int
    totals: np.ndarray  # of each class's evidence, then of flags
    end: int = 0
    frames: int = 0


class Fuser:
    """Turns a stream of frames into `Decision`s, the same at any chunk size.

    Call `begin` before the first frame and after every gap. With `per_frame`, every frame is
    its own decision.
    """

    def __init__(
        self, classes: tuple[str, ...], correlation: float = 0.25, per_frame: bool = False
    ) -> None:
        within("the frame correlation", correlation, 0, 1)
        self._classes, self._names = classes, label_names(classes)
        self._correlation, self._per_frame = correlation, per_frame
        self._open: _Segment | None = None
        self._waiting = np.empty((0, len(classes) + 1))
        self._has_scores = False
        self._context: dict[str, float] = {}
        self._start_smoothing(0, 1, 1)

    def begin(self, sample: int, length: int, hop: int, **context: float) -> list[Decision]:
        """End the open segment. The next frame starts at `sample`; see `Decision` for `context`."""
        decisions = self.flush()
        self._start_smoothing(sample, length, hop)
        self._context = context
        return decisions

    def push(self, probabilities: np.ndarray, scores: np.ndarray | None = None) -> list[Decision]:
        """The decisions that these frames complete."""
        self._has_scores = scores is not None
        flags = np.zeros(len(probabilities), bool) if scores is None else scores > ATTACKED_ABOVE
        if self._per_frame:
            return self._each_frame(probabilities, flags)

        known = evidence(probabilities)
        self._waiting = np.concatenate([self._waiting, np.column_stack([known, flags])])
        # Two more states take the frames of zeros and those that are not finite, and no others.
        states = np.full((len(known), len(self._classes) + 2), _CERTAIN, np.float32)
        states[:, :-2] = known
        silent, broken = unusable_rows(probabilities)
        states[silent], states[broken] = _CERTAIN, _CERTAIN
        states[silent, -2], states[broken, -1] = 0, 0
        return self._extend(self._labels.push(states), self._alarms.push(_alarm_evidence(flags)))

    def flush(self) -> list[Decision]:
        """Decide every frame so far. The stream may go on."""
        return self._extend(self._labels.flush(), self._alarms.flush()) + self._close()

    def _start_smoothing(self, sample: int, length: int, hop: int) -> None:
        self._next, self._length, self._hop = sample, length, hop
        self._novelty = min(1, hop / length)  # overlapping frames repeat their evidence
        lag = min(round(_LAG / self._novelty), 16 * _LAG)
        self._labels = _core.Smoother(len(self._classes) + 2, CHANGE_PENALTY / self._novelty, lag)
        self._alarms = _core.Smoother(2, _ALARM_PENALTY / self._novelty, lag)

    def _each_frame(self, probabilities: np.ndarray, flags: np.ndarray) -> list[Decision]:
        labels, confidences = label_indices(probabilities, self._classes), probabilities.max(axis=1)
        silent, broken = unusable_rows(probabilities)
        confidences[silent], confidences[broken] = 1, 0
        first, self._next = self._next, self._next + self._hop * len(labels)
        columns = labels.tolist(), confidences.tolist(), flags.tolist()
        return [
            self._decision(start, self._length, self._names[label], confidence, flag, 1, flag)
            for start, label, confidence, flag in zip(
                range(first, self._next, self._hop), *columns, strict=True
            )
        ]

    def _extend(self, labels: np.ndarray, alarms: np.ndarray) -> list[Decision]:
        rows, self._waiting = np.split(self._waiting, [len(labels)])
        decisions: list[Decision] = []
        starts = np.flatnonzero(np.diff(2 * labels + alarms, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(labels)], strict=False):
            state = int(labels[start]), bool(alarms[start])
            if self._open is None or state != (self._open.label, self._open.attacked):
                decisions += self._close()
                self._open = _Segment(*state, self._next, np.zeros(rows.shape[1]))
            # Float32 values of this range add exactly in float64, so the order does not matter.
            self._open.totals += rows[start:stop].sum(axis=0)
            self._open.frames += stop - start
            self._next += self._hop * (stop - start)
            self._open.end = self._next - self._hop + self._length
        return decisions

    def _close(self) -> list[Decision]:
        segment, self._open = self._open, None
        if segment is None:
            return []
        means = segment.totals / segment.frames
        best: tuple[tuple[str, float], ...] = ()
        if segment.label < len(self._classes):
            distinct = 1 + (segment.frames - 1) * self._novelty
            chances = posterior(means[:-1], distinct, self._correlation)
            label, confidence = self._classes[segment.label], float(chances[segment.label])
            best = best_labels(chances, self._classes)
        else:
            label, confidence = ((NOISE, 1.0), (UNKNOWN, 0.0))[segment.label - len(self._classes)]
        span = segment.start, segment.end - segment.start
        counts = segment.attacked, segment.frames, means[-1]
        return [self._decision(*span, label, confidence, *counts)._replace(best_labels=best)]

    def _decision(
        self,
        start: int,
        count: int,
        label: str,
        confidence: float,
        attacked: bool,
        frames: int,
        flagged_share: float,
    ) -> Decision:
        context, judged = self._context, self._has_scores
        return Decision(
            start,
            count,
            label,
            round(confidence, 4),
            attacked if judged else None,
            frames,
            round(float(flagged_share), 4) if judged else None,
            timed(start, context),
            context.get("frequency_hz"),
        )
