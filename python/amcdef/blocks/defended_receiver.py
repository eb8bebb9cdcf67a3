from collections.abc import Sequence
from typing import Any

from gnuradio import gr

from ..constants import DEFAULT_MODEL, SIMULATED_CLASSES
from ..errors import ArgumentError
from ..formats.files import PathLike
from ..model.model import ModelLike, load_model
from . import amc_classifier, attack_detector, decision_sink
from .frame_slicer import frame_slicer
from .ports import forward_messages
from .wiring import connect_decision


class defended_receiver(gr.hier_block2):
    """The whole receiver: tune, slice, detect, prune, classify and fuse.

    Input: complex samples; with `pilots`, also an int16 label for each sample, which indexes
    `label_classes` or is -1. Pilots turn live adaptation on.
    Output: with `stream_outputs`, each frame's probabilities, and its score if there is a detector.
    Messages: `decisions`, `alarm` and `adaptation`, as from the blocks inside.

    `tuner` turns the tuner on or off; None leaves that to the model file.
    The other options are those of `frame_slicer`, `amc_classifier` and `decision_sink`.
    """

    def __init__(
        self,
        model: ModelLike = DEFAULT_MODEL,
        hop: int | None = None,
        squelch_db: float | None = None,
        sample_rate: float | None = None,
        output_format: str = "table",
        path: PathLike | None = None,
        per_frame: bool = False,
        report_interval_s: float | None = None,
        stream_outputs: bool = False,
        pilots: bool = False,
        engine: str = "auto",
        device: str = "cpu",
        label_classes: Sequence[str] = SIMULATED_CLASSES,
        *,
        csv_path: PathLike | None = None,
        publish: str | None = None,
        tuner: bool | None = None,
        **adaptation: Any,
    ) -> None:
        loaded = load_model(model, engine=engine, device=device)
        tuned = loaded.manifest.tuner if tuner is None else tuner
        if tuned and pilots:
            raise ArgumentError("pilots label the source's samples, so they need tuner=False")
        inputs = [gr.sizeof_gr_complex] + [gr.sizeof_short] * pilots
        outputs = [gr.sizeof_float * len(loaded.classes)] + [gr.sizeof_float] * loaded.has_detector
        count = len(outputs) * stream_outputs
        super().__init__(
            "defended_receiver",
            gr.io_signature.makev(len(inputs), len(inputs), inputs),
            gr.io_signature.makev(count, count, outputs),
        )
        self.slicer = frame_slicer(loaded.frame_length, hop, squelch_db, sample_rate, pilots)
        self.sink = decision_sink.decision_sink(
            loaded,
            output_format,
            path,
            per_frame,
            report_interval_s,
            loaded.has_detector,
            csv_path=csv_path,
            publish=publish,
            tuned=tuned,
        )
        self.tuner = None
        if tuned:
            from .tuner import tuner as tuner_block

            self.tuner = tuner_block(loaded, sample_rate, live=bool(report_interval_s))
            self.connect(self, self.tuner, self.slicer)
        for port in range(0 if tuned else len(inputs)):
            self.connect((self, port), (self.slicer, port))
        self.chain = chain = connect_decision(
            self,
            self.slicer,
            loaded,
            self.sink,
            pilots=(self.slicer, 1) if pilots else None,
            label_classes=label_classes,
            **adaptation,
        )
        for port, block in enumerate([chain.classifier, chain.detector][:count]):
            self.connect(block, (self, port))
        publishers = {
            decision_sink.PORT: self.sink.relay,
            attack_detector.PORT: chain.detector,
            amc_classifier.PORT: chain.classifier,
        }
        for name, publisher in publishers.items():
            forward_messages(self, name, publisher)
        self.decisions = self.sink.decisions

    def set_model(self, model: ModelLike) -> None:
        """Go on with a model of the same classes and frame length, losing no frame."""
        self.chain.set_model(model)

    def set_squelch_db(self, squelch_db: float | None) -> None:
        self.slicer.set_squelch_db(squelch_db)

    def save_model(self, path: PathLike) -> None:
        """Write the model that is running now, with any adaptation."""
        self.chain.classifier.save_model(path)
