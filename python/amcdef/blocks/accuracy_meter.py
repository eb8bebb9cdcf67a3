from collections.abc import Sequence

import numpy as np

from ..constants import DEFAULT_MODEL, NO_LABEL, SIMULATED_CLASSES
from ..errors import within
from ..model.model import ModelLike, label_indices, label_names, load_model
from ..model.scoring import names_of
from .base import Block, Items


class accuracy_meter(Block):
    """Measures running accuracy, for a plot or a number sink.

    Input: probabilities, and int16 true labels that index `label_classes`, or -1 for none.
    Output: after `every` frames, the percentage right of the last `window` labelled frames, or 0
    before the first. Each reading comes last of `history` readings, so that a time sink of that
    many points scrolls.
    """

    def __init__(
        self,
        model: ModelLike = DEFAULT_MODEL,
        window: int = 100,
        every: int = 10,
        history: int = 1,
        label_classes: Sequence[str] = SIMULATED_CLASSES,
    ) -> None:
        within("the window in frames", window, 1, 1 << 20)
        within("the frames between readings", every, 1)
        within("the history in readings", history, 1, 1 << 14)
        self._classes, self._label_classes = load_model(model).classes, label_classes
        self._window, self._every = window, every
        self._right, self._readings = np.empty(0, bool), np.zeros(history, np.float32)
        super().__init__([(np.float32, len(self._classes)), np.int16], [np.float32])
        self.set_output_multiple(history)

    def move(self, inputs: Items, outputs: Items) -> int:
        history, since = len(self._readings), self.nitems_read(0) % self._every
        count = min(*map(len, inputs), len(outputs[0]) // history * self._every - since)
        probabilities, labels = inputs[0][:count], inputs[1][:count]
        given = np.array(label_names(self._classes))[label_indices(probabilities, self._classes)]
        labelled = labels != NO_LABEL
        new = (given == names_of(labels, self._label_classes))[labelled]
        right = np.concatenate([self._right, new])
        ends = (len(self._right) + np.cumsum(labelled))[self._every - since - 1 :: self._every]
        for index, end in enumerate(ends):
            counted = right[max(end - self._window, 0) : end]
            self._readings[:] = np.append(self._readings[1:], 100 * counted.mean() if end else 0)
            outputs[0][index * history :][:history] = self._readings
        self._right = right[-self._window :]
        self.consume_each(count)
        return len(ends) * history
