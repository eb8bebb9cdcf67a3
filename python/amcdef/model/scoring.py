"""Running accuracy of a receiver whose true labels are known."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from ..constants import NO_LABEL
from ..errors import ArgumentError
from ..formats.records import Decision
from .model import label_indices, label_names


def names_of(labels: np.ndarray, label_classes: Sequence[str]) -> np.ndarray:
    """Class names for a stream of true labels; an empty name where there is none."""
    if len(labels) and not NO_LABEL <= labels.min() <= labels.max() < len(label_classes):
        raise ArgumentError(f"true labels must be from {NO_LABEL} to {len(label_classes) - 1}")
    return np.array([*label_classes, ""])[labels]


class Scorer:
    """Counts the labelled frames that are right on their own, and right once fused."""

    def __init__(self, classes: tuple[str, ...], label_classes: Sequence[str]) -> None:
        self._classes, self._label_classes = classes, label_classes
        self._undecided: deque[list] = deque()  # runs of [true name, frames]
        self.frames = self.frames_right = self.fused_right = 0

    def add_frames(self, probabilities: np.ndarray, labels: np.ndarray) -> None:
        truth = names_of(labels, self._label_classes)
        given = np.array(label_names(self._classes))[label_indices(probabilities, self._classes)]
        self.frames += int(np.sum(labels != NO_LABEL))
        self.frames_right += int(np.sum(given == truth))
        starts = np.flatnonzero(np.diff(labels, prepend=NO_LABEL - 1))
        for name, size in zip(truth[starts], np.diff(starts, append=len(labels)), strict=True):
            self._undecided.append([name, int(size)])

    def add_decisions(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            left = decision.frames
            while left:
                run = self._undecided[0]
                used = min(left, run[1])
                self.fused_right += used * (run[0] == decision.label)
                left, run[1] = left - used, run[1] - used
                if not run[1]:
                    self._undecided.popleft()
