import numpy as np
import pmt

from ..constants import DEFAULT_MODEL
from ..model.alarm import Alarm
from ..model.manifest import DETECTOR
from ..model.model import ATTACKED_ABOVE, ModelLike, load_model
from .base import BUFFER_SAMPLES, Block, Items, frames_of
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
        self.model = load_model(model, engine=engine, device=device)
        self.model.require(DETECTOR)
        self.model.prepare(DETECTOR)
        self.alarm = Alarm(window, raise_at, clear_at)
        length = self.model.frame_length
        super().__init__([frames_of(length)], [np.float32], length)
        self.enlarge_input_buffer(BUFFER_SAMPLES // length)
        self._locator = FrameLocator(length)
        self.message_port_register_out(pmt.intern(PORT))

    def process(self, inputs: Items, outputs: Items) -> None:
        outputs[0][:] = self.model.detect(inputs[0])
        self._locator.observe(self.tags(len(inputs[0])))
        for index, attacked, share in self.alarm.push(outputs[0] > ATTACKED_ABOVE):
            sample = self._locator.sample_of(self.nitems_read(0) + index)
            self.publish(
                PORT, {"attacked": attacked, "sample_start": sample, "flagged_share": share}
            )
