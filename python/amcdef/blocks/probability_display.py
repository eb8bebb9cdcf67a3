import numpy as np

from ..constants import DEFAULT_MODEL
from ..errors import within
from ..model.model import ModelLike, load_model
from .base import Block, Items
from .qt.bars import BarPanel


class probability_display(Block):
    """Shows each class's probability as a named bar, averaged over the last `window` frames.

    Input: probabilities. Add `widget` to a Qt layout.
    """

    def __init__(self, model: ModelLike = DEFAULT_MODEL, title: str = "", window: int = 32) -> None:
        classes = load_model(model).classes
        within("the window in frames", window, 1, 1 << 16)
        self._window, self._recent = window, np.empty((0, len(classes)), np.float32)
        self.widget = BarPanel(title, classes, self.fail)
        super().__init__([(np.float32, len(classes))], [])

    def process(self, inputs: Items, outputs: Items) -> None:
        self._recent = np.concatenate([self._recent, inputs[0]])[-self._window :]
        self.widget.shares = np.nan_to_num(self._recent.mean(axis=0))
