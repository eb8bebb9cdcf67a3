from collections.abc import Sequence
from contextlib import ExitStack

from gnuradio import gr

from ..constants import DEFAULT_MODEL, SIMULATED_CLASSES
from ..errors import one_of
from ..formats.files import PathLike
from ..formats.records import Decision, json_lines
from ..formats.results.lines import Appender, Printer
from ..formats.results.spreadsheet import csv_file
from ..formats.results.table import Table
from ..model.model import ModelLike, load_model
from ..model.scoring import Scorer
from .fusing import PORT, Fusing, Writer
from .ports import forward_messages
from .relay import Relay

_FORMATS = ("table", "json", "none")


class decision_sink(gr.hier_block2):
    """Fuses frames into segments, writes them, and publishes them on the port `decisions`.

    Input: probabilities; with `scores` the detector's scores; with `labels` int16 true labels,
    which index `label_classes` and give `accuracy()`.

    `output_format` is table, json or none. The text is added to the file `path`, or goes to
    standard output. With `report_interval_s`, an open segment is reported that often, so a live
    signal is never kept waiting. `decisions` holds the last 10,000.

    Rows are also added to the file `csv_path`, sent as JSON on a ZMQ PUB socket at `publish` (an
    address, or a port on loopback), and given to any other `writers`. `tuned` gives the table the
    columns of the tuner's estimates from its first row.
    """

    def __init__(
        self,
        model: ModelLike = DEFAULT_MODEL,
        output_format: str = "table",
        path: PathLike | None = None,
        per_frame: bool = False,
        report_interval_s: float | None = None,
        scores: bool = False,
        labels: bool = False,
        label_classes: Sequence[str] = SIMULATED_CLASSES,
        *,
        csv_path: PathLike | None = None,
        publish: str | None = None,
        tuned: bool = False,
        writers: Sequence[Writer] = (),
    ) -> None:
        loaded = load_model(model)
        scorer = Scorer(loaded.classes, label_classes) if labels else None
        writers = [*_text_writers(output_format, path, tuned), *writers]
        if csv_path:
            writers.append(csv_file(csv_path))
        if publish:
            from ..formats.results.publisher import Publisher

            writers.append(Publisher(publish))
        self.relay = Relay(PORT)
        self.fusing = Fusing(
            loaded, _Writers(writers), self.relay, per_frame, report_interval_s, scores, scorer
        )
        signature = self.fusing.to_basic_block().input_signature()
        super().__init__("decision_sink", signature, gr.io_signature(0, 0, 0))
        for port in range(signature.max_streams()):
            self.connect((self, port), (self.fusing, port))
        forward_messages(self, PORT, self.relay)
        self.decisions, self.scorer = self.fusing.decisions, scorer

    def accuracy(self) -> float:
        """The share of labelled frames so far that were right, each on its own."""
        return self.scorer.frames_right / max(self.scorer.frames, 1) if self.scorer else 0.0


def _text_writers(output_format: str, path: PathLike | None, tuned: bool) -> list[Writer]:
    if one_of("output format", output_format, _FORMATS) == "none":
        return []
    formatter = Table(tuned) if output_format == "table" else json_lines
    return [Appender(path, formatter) if path else Printer(formatter)]


class _Writers:
    """One that fails does not keep the results from the others."""

    def __init__(self, writers: Sequence[Writer]) -> None:
        self._writers = writers

    def write(self, decisions: list[Decision]) -> None:
        with ExitStack() as calls:
            for writer in reversed(self._writers):
                calls.callback(writer.write, decisions)

    def close(self) -> None:
        with ExitStack() as calls:
            for writer in reversed(self._writers):
                calls.callback(writer.close)
