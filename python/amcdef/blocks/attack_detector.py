from collections import deque
from collections.abc import Callable

import numpy as np
import pmt

from ..constants import DEFAULT_MODEL
from ..model.alarm import Alarm
from ..model.manifest import DETECTOR
from ..model.model import ATTACKED_ABOVE, Model, ModelLike, load_model
from .base import BUFFER_SAMPLES, Block, Items, frames_of
from .swapping import successor
from .tags import FrameLocator

PORT = "alarm"


class attack_detector(Block):
    """Scores each frame for signs of an adversarial attack.

    Input: frames. Output: a score from 0 to 1, above 0.5 for a flagged frame.

    The port `alarm` gets {attacked, sample_start, flagged_share} when the flagged share of the
    last `window` frames reaches `raise_at`, and again when it falls to `clear_at`.
    """

    def __init__(
        self,
        model: ModelLike = DEFAULT_MODEL,
        window: int = 32,
        raise_at: float = 0.5,
        clear_at: float = 0.2,
        engine: str = "auto",
        device: str = "cpu",
    ) -> None:
        self.model = _ready(load_model(model, engine=engine, device=device))
        self._swaps: deque[tuple[Model, Callable[[int], None] | None]] = deque(maxlen=1)
        self.alarm = Alarm(window, raise_at, clear_at)
        length = self.model.frame_length
        super().__init__([frames_of(length)], [np.float32], length)
        self.enlarge_input_buffer(BUFFER_SAMPLES // length)
        self.message_port_register_out(pmt.intern(PORT))

    def set_model(self, model: ModelLike, then: Callable[[int], None] | None = None) -> None:
        """Go on with a model of the same classes and frame length, from the next frame.

        `then` gets that frame's number before its score is sent, unless a later model overtakes.
        """
        self._swaps.append((_ready(successor(self.model, model)), then))

    def began(self) -> None:
        self._locator = FrameLocator(self.model.frame_length)

    def process(self, inputs: Items, outputs: Items) -> None:
        if self._swaps:
            self.model, then = self._swaps.pop()
            if then:
                then(self.nitems_read(0))
        outputs[0][:] = self.model.detect(inputs[0])
        self._locator.observe(self.tags(len(inputs[0])))
        for index, attacked, share in self.alarm.push(outputs[0] > ATTACKED_ABOVE):
            sample = self._locator.sample_of(self.nitems_read(0) + index)
            self.publish(
                PORT, {"attacked": attacked, "sample_start": sample, "flagged_share": share}
            )


def _ready(model: Model) -> Model:
    model.require(DETECTOR)
    model.prepare(DETECTOR)
    return model
