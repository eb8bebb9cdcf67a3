import numpy as np
import pmt

from ..constants import DEFAULT_MODEL
from ..errors import within
from ..model.model import ModelLike, load_model
from .base import BUFFER_SAMPLES, PRODUCED, Block, Items, frames_of
from .tags import PRUNED_BY


class shapley_pruner(Block):
    """Deletes the model's mask, the positions of most negative Shapley value, from each frame.

    Input: frames. Output: pruned frames, shorter by the size of the mask.

    With `explain_every` above 0, a second output has one float vector for every such number of
    frames: that frame's Shapley value at each sample, for the class it is given, from `samples`
    gradients. The background is the frames just before it. This needs Torch, and slows the stream.
    """

    def __init__(
        self,
        model: ModelLike = DEFAULT_MODEL,
        explain_every: int = 0,
        samples: int = 64,
        seed: int = 0,
    ) -> None:
        within("explain_every", explain_every, 0)
        self.model = load_model(model)
        length, outputs = self.model.frame_length, []
        self._explainer = None
        if explain_every:
            from ..defenses.shapley import StreamExplainer

            self._explainer = StreamExplainer(self.model, explain_every, samples, seed)
            outputs = [(np.float32, length)]
        pruned = frames_of(length - len(self.model.mask))
        super().__init__([frames_of(length)], [pruned, *outputs], length)
        self.enlarge_input_buffer(BUFFER_SAMPLES // length)

    def move(self, inputs: Items, outputs: Items) -> int:
        frames = inputs[0][: min(map(len, outputs))]
        outputs[0][: len(frames)] = self.model.prune(frames)
        if self.nitems_written(0) == 0:
            self.add_item_tag(0, 0, pmt.intern(PRUNED_BY), pmt.intern(self.model.digest))
        for tag in self.tags(len(frames)):
            self.add_item_tag(0, tag.offset, tag.key, tag.value)
        if self._explainer:
            values = self._explainer.push(frames)
            outputs[1][: len(values)] = values
            self.produce(1, len(values))
        self.produce(0, len(frames))
        self.consume_each(len(frames))
        return PRODUCED
