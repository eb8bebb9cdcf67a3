from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pmt

from ..constants import DEFAULT_MODEL, SIMULATED_CLASSES
from ..errors import ArgumentError
from ..formats.files import PathLike
from ..model.manifest import CLASSIFIER, DETECTOR, TUNED
from ..model.model import Model, ModelLike, load_model
from ..model.scoring import names_of
from .base import BUFFER_SAMPLES, Block, Items, frames_of
from .swapping import successor
from .tags import PRUNED_BY, key_of

if TYPE_CHECKING:
    from ..defenses.adaptation import Adapter

PORT = "adaptation"


class Ready(NamedTuple):
    """A model with its engines loaded, so that taking it up cannot fail."""

    model: Model
    adapter: "Adapter | None"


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
        if adaptation and not pilots:
            raise ArgumentError(
                f"{', '.join(adaptation)}: unknown option, or one that needs pilots"
            )
        self._defended, self._routed, self._label_classes = defended, routed, label_classes
        self._adaptation = adaptation if pilots else None
        self._wired_model = load_model(model, engine=engine, device=device)
        self.model, self.adapter = self.ready(self._wired_model)
        self._swaps: deque[tuple[int, Ready]] = deque()  # each with its first frame
        length = self.model.frame_length
        inputs: list[Any] = [frames_of(length)]
        if routed:
            inputs += [np.float32, frames_of(length - len(self.model.mask))]
        inputs += [np.int16] * pilots
        super().__init__(inputs, [(np.float32, len(self.model.classes))], length)
        self.enlarge_input_buffer(BUFFER_SAMPLES // length)
        self.message_port_register_out(pmt.intern(PORT))

    def set_model(self, model: ModelLike) -> None:
        """Go on with a model of the same classes and frame length, from the next frame."""
        self.swap_at(0, self.ready(model))

    def ready(self, model: ModelLike) -> Ready:
        """Raises if the model cannot run here."""
        loaded = successor(self._wired_model, model)
        if self._routed:
            loaded.require(DETECTOR)
        loaded.prepare(CLASSIFIER, TUNED, *[DETECTOR] * (not self._routed))
        if self._adaptation is None:
            return Ready(loaded, None)
        from ..defenses.adaptation import Adapter

        return Ready(loaded, Adapter(loaded, **self._adaptation))

    def swap_at(self, frame: int, ready: Ready) -> None:
        self._swaps.append((frame, ready))

    def save_model(self, path: PathLike) -> None:
        """Write the model that is running now."""
        self.model.save(path)

    def began(self) -> None:
        while self._swaps:  # their frame numbers are the last stream's
            self._swap()

    def process(self, inputs: Items, outputs: Items) -> int:
        first, count = self.nitems_read(0), len(inputs[0])
        while self._swaps:
            if (ahead := self._swaps[0][0] - first) > 0:
                count = min(count, ahead)
                break
            self._swap()
        self._classify([items[:count] for items in inputs], outputs[0][:count])
        return count

    def _swap(self) -> None:
        if self.adapter:
            self.adapter.cancel()
        self.model, self.adapter = self._swaps.popleft()[1]

    def _classify(self, inputs: Items, probabilities: np.ndarray) -> None:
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
        probabilities[:] = self.model.route(frames, scores, pruned)
        if self.adapter:
            names = names_of(inputs[-1], self._label_classes)
            self.adapter.observe(frames, names, probabilities)

    def ended(self) -> None:
        if self.adapter:
            self.adapter.cancel()

    def _check_pruner(self, count: int) -> None:
        for tag in self.tags(count, port=2):
            if key_of(tag) == PRUNED_BY and str(tag.value) != self._wired_model.digest:
                raise ArgumentError("shapley_pruner and amc_classifier must use the same model")
