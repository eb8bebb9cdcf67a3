from collections.abc import Sequence
from typing import Any

import numpy as np
import pmt

from ..constants import DEFAULT_MODEL, SIMULATED_CLASSES
from ..errors import ArgumentError
from ..formats.files import PathLike
from ..model.manifest import CLASSIFIER, DETECTOR, TUNED
from ..model.model import ModelLike, load_model
from ..model.scoring import names_of
from .base import BUFFER_SAMPLES, Block, Items, frames_of
from .tags import PRUNED_BY, key_of

PORT = "adaptation"


class amc_classifier(Block):
    """Classifies every frame that is waiting, in batches.

    Input: frames; with `routed`, also `attack_detector`'s scores and `shapley_pruner`'s frames;
    with `pilots`, last, int16 true labels that index `label_classes`, or -1 if not a pilot.
    Output: probabilities, in the order of `model.classes`. They are all 0 for a frame of zeros,
    and all equal for one with NaN or infinity.

    The model's whole defence is used either way: without `routed`, it runs inside this block.
    With `pilots`, the defence adapts in the background (`adaptation` holds the options of
    `Adapter`), and the port `adaptation` reports each job. Without `defended`, the base
    classifier answers alone, for comparison.
    """

    def __init__(
        self,
        model: ModelLike = DEFAULT_MODEL,
        engine: str = "auto",
        device: str = "cpu",
        routed: bool = False,
        pilots: bool = False,
        label_classes: Sequence[str] = SIMULATED_CLASSES,
        defended: bool = True,
        **adaptation: Any,
    ) -> None:
        if not defended and (routed or pilots):
            raise ArgumentError("an undefended classifier is neither routed nor given pilots")
        self._defended = defended
        self.model = self._wired_model = load_model(model, engine=engine, device=device)
        length = self.model.frame_length
        inputs: list[Any] = [frames_of(length)]
        if routed:
            self.model.require(DETECTOR)
            inputs += [np.float32, frames_of(length - len(self.model.mask))]
        self.model.prepare(CLASSIFIER, TUNED, *[DETECTOR] * (not routed))
        self._routed, self._label_classes, self.adapter = routed, label_classes, None
        if pilots:
            from ..defenses.adaptation import Adapter

            self.adapter = Adapter(self.model, **adaptation)
            inputs.append(np.int16)
        elif adaptation:
            raise ArgumentError(
                f"{', '.join(adaptation)}: unknown option, or one that needs pilots"
            )
        super().__init__(inputs, [(np.float32, len(self.model.classes))], length)
        self.enlarge_input_buffer(BUFFER_SAMPLES // length)
        self.message_port_register_out(pmt.intern(PORT))

    def save_model(self, path: PathLike) -> None:
        """Write the model that is running now."""
        self.model.save(path)

    def process(self, inputs: Items, outputs: Items) -> None:
        frames, scores, pruned = inputs[0], None, None
        if self.adapter:
            for report in self.adapter.advance():
                self.publish(PORT, {**report, "frame": self.nitems_read(0)})
            self.model = self.adapter.model  # one object, so mask and network change together
        if self._routed:
            self._check_pruner(len(frames))
            # The pruner keeps the mask that it started with.
            scores, pruned = inputs[1], inputs[2] if self.model is self._wired_model else None
        elif self._defended and (self.model.has_tuned or self.adapter):
            scores = self.model.detect(frames)
        outputs[0][:] = self.model.route(frames, scores, pruned)
        if self.adapter:
            names = names_of(inputs[-1], self._label_classes)
            self.adapter.observe(frames, names, outputs[0])

    def ended(self) -> None:
        if self.adapter:
            self.adapter.cancel()

    def _check_pruner(self, count: int) -> None:
        for tag in self.tags(count, port=2):
            if key_of(tag) == PRUNED_BY and str(tag.value) != self._wired_model.digest:
                raise ArgumentError("shapley_pruner and amc_classifier must use the same model")
