"""The flowgraph behind `amcdef run`."""

from typing import Any

from gnuradio import gr

from ..model.model import Model
from .base import Block
from .decision_sink import decision_sink
from .frame_slicer import frame_slicer
from .runner import run_to_end
from .wiring import connect_decision


class Receiver:
    """source, slicer, [injector], the defended decision, sink. `labels` come from the source."""

    def __init__(
        self,
        source: Block,
        model: Model,
        injector: Any = None,
        *,
        labels: bool = False,
        hop: int | None = None,
        squelch_db: float | None = None,
        sample_rate: float | None = None,
        **sink_options: Any,
    ) -> None:
        self.graph, self._injector = gr.top_block("amcdef run"), injector
        self.slicer = frame_slicer(model.frame_length, hop, squelch_db, sample_rate, labels)
        self.sink = decision_sink(model, scores=model.has_detector, labels=labels, **sink_options)
        # An attack is slow, so an interrupted run does not wait for the frames queued before it.
        self._heads = [source, injector] if injector else [source]
        for port in range(1 + labels):
            self.graph.connect((source, port), (self.slicer, port))
            if injector:
                self.graph.connect((self.slicer, port), (injector, port))
        truth = (self.slicer, 1) if labels else None
        chain = connect_decision(self.graph, injector or self.slicer, model, self.sink, truth)
        self._blocks = [*self._heads, self.slicer, *chain.blocks]

    def run_to_end(self) -> None:
        run_to_end(self.graph, self._blocks, self._heads)

    def summary(self) -> list[str]:
        lines, scorer = [], self.sink.scorer
        if self._injector and (injection := self._injector.injection).frames_attacked:
            lines.append(
                f"Attack: {injection.schedule.attack}, {injection.threat}, on "
                f"{injection.frames_attacked:,} frames; PSR {injection.measured_psr_db():.1f} dB "
                f"measured"
            )
        if scorer and scorer.frames:
            lines.append(
                f"Accuracy: {scorer.frames_right / scorer.frames:.1%} per frame, "
                f"{scorer.fused_right / scorer.frames:.1%} as reported, on {scorer.frames:,} frames"
            )
        return lines
