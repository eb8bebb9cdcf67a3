"""The defended decision as blocks, for `defended_receiver` and for the command."""

from dataclasses import dataclass
from typing import Any

from ..model.model import Model, ModelLike
from .amc_classifier import amc_classifier
from .attack_detector import attack_detector
from .base import Block
from .decision_sink import decision_sink
from .shapley_pruner import shapley_pruner


@dataclass(frozen=True)
class Chain:
    classifier: amc_classifier
    detector: attack_detector | None
    blocks: list[Block]

    def set_model(self, model: ModelLike) -> None:
        """The detector runs ahead, so the classifier changes at the frame where that one did."""
        if self.detector is None:
            self.classifier.set_model(model)
        else:
            ready = self.classifier.ready(model)
            self.detector.set_model(ready.model, lambda at: self.classifier.swap_at(at, ready))


def connect_decision(
    graph: Any,
    frames: Any,
    model: Model,
    sink: decision_sink,
    labels: Any = None,
    pilots: Any = None,
    **classifier_options: Any,
) -> Chain:
    """Join the endpoint `frames` to `sink` through as much defence as the model has."""
    classifier = amc_classifier(
        model, routed=model.has_detector, pilots=pilots is not None, **classifier_options
    )
    blocks: list[Block] = [classifier, sink.fusing]
    to_classifier, to_sink, detector = [frames], [classifier], None
    if model.has_detector:
        detector = attack_detector(model)
        blocks.append(detector)
        graph.connect(frames, detector)
        pruned = frames
        if model.mask:
            blocks.append(pruned := shapley_pruner(model))
            graph.connect(frames, pruned)
        to_classifier += [detector, pruned]
        to_sink.append(detector)  # type: ignore[arg-type]
    for block, sources in ((classifier, [*to_classifier, pilots]), (sink, [*to_sink, labels])):
        for port, source in enumerate(source for source in sources if source is not None):
            graph.connect(source, (block, port))
    return Chain(classifier, detector, blocks)
