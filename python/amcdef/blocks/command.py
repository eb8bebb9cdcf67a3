"""The flowgraph behind `amcdef run`."""

from typing import TYPE_CHECKING, Any

from gnuradio import gr

from ..model.model import Model
from .base import Block
from .decision_sink import decision_sink
from .frame_slicer import frame_slicer
from .pacing import MAX_WAIT_S, TUNED_WAIT_S, Pacer
from .radio_gate import RadioGate
from .runner import run_to_end
from .wiring import connect_decision

if TYPE_CHECKING:
    from ..formats.results.spectrogram import Spectrogram


class Receiver:
    """source, [gate], [tuner], slicer, [injector], the defended decision, sink.

    `labels` come from the source. A radio needs a `gate`. `spectrogram` is fed the
    source's samples.
    """

    def __init__(
        self,
        source: Any,
        model: Model,
        injector: Any = None,
        *,
        labels: bool = False,
        hop: int | None = None,
        squelch_db: float | None = None,
        sample_rate: float | None = None,
        gate: RadioGate | None = None,
        tuner: Any = None,
        spectrogram: "Spectrogram | None" = None,
        **sink_options: Any,
    ) -> None:
        self.graph, self._injector, self._gate = gr.top_block("amcdef run"), injector, gate
        self.slicer = frame_slicer(model.frame_length, hop, squelch_db, sample_rate, labels)
        self.sink = decision_sink(model, scores=model.has_detector, labels=labels, **sink_options)
        head, self._radio = gate or source, source if gate else None
        self._reader = tuner.tuning if tuner else self.slicer
        self._frame_length = model.frame_length
        self.graph.connect(*[source] * bool(gate), head, *[tuner] * bool(tuner), self.slicer)
        if gate:
            gate.backlog = self._backlog
            gate.pacer = Pacer(TUNED_WAIT_S if tuner else MAX_WAIT_S)
        if labels:
            self.graph.connect((source, 1), (self.slicer, 1))
        for port in range(1 + labels if injector else 0):
            self.graph.connect((self.slicer, port), (injector, port))
        truth = (self.slicer, 1) if labels else None
        frames = injector or self.slicer
        self.chain = chain = connect_decision(self.graph, frames, model, self.sink, truth)
        # An attack is slow, so an interrupted run does not wait for the frames queued before it.
        self._heads = [head, injector] if injector else [head]
        self._blocks = [*self._heads, *(tuner.blocks if tuner else []), self.slicer, *chain.blocks]
        if gate and isinstance(source, Block):
            self._blocks.insert(0, source)
        if spectrogram:
            from .spectrogram_sink import SpectrogramSink

            self.watch(picture := SpectrogramSink(spectrogram, sample_rate))
            self.graph.connect(head, picture)

    @property
    def samples_read(self) -> int:
        return self._reader.samples_read

    def _backlog(self) -> int:
        """The samples that have left the gate and are not yet decided."""
        queued = self._heads[0].nitems_written(0) - self._reader.nitems_read(0)
        if self._reader is not self.slicer:  # the tuner stops reading while the rest is behind
            return queued
        frames = self.slicer.frames_made - self.sink.fusing.nitems_read(0)
        return queued + frames * self._frame_length

    def watch(self, block: Block) -> None:
        """Have a further block's failure end the run too."""
        self._blocks.append(block)

    def run_to_end(self) -> None:
        run_to_end(self.graph, self._blocks, self._heads, self._radio)

    def summary(self) -> list[str]:
        lines, scorer = [self._gate.status()] if self._gate else [], self.sink.scorer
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
