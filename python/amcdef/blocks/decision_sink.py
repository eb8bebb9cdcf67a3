import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from gnuradio import gr

from ..constants import DEFAULT_MODEL, SIMULATED_CLASSES
from ..errors import FileError, one_of
from ..formats.files import PathLike
from ..formats.records import TABLE_HEADER, Decision, json_lines, table_rows
from ..model.model import ModelLike, load_model
from ..model.scoring import Scorer
from .fusing import PORT, Fusing
from .relay import Relay

_FORMATS = {"table": table_rows, "json": json_lines, "none": None}


class decision_sink(gr.hier_block2):
    """Fuses frames into segments, writes them, and publishes them on the port `decisions`.

    Input: probabilities; with `scores` the detector's scores; with `labels` int16 true labels,
    which index `label_classes` and give `accuracy()`.

    `output_format` is table, json or none. The text is added to the file `path`, or goes to
    standard output. With `report_interval_s`, an open segment is reported that often, so a live
    signal is never kept waiting. `decisions` holds the last 10,000.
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
    ) -> None:
        loaded = load_model(model)
        scorer = Scorer(loaded.classes, label_classes) if labels else None
        writer = _Writer(output_format, path)
        self.relay = Relay(PORT)
        self.fusing = Fusing(
            loaded, writer, self.relay, per_frame, report_interval_s, scores, scorer
        )
        signature = self.fusing.to_basic_block().input_signature()
        super().__init__("decision_sink", signature, gr.io_signature(0, 0, 0))
        for port in range(signature.max_streams()):
            self.connect((self, port), (self.fusing, port))
        self.message_port_register_hier_out(PORT)
        self.msg_connect(self.relay, PORT, self, PORT)
        self.decisions, self.scorer = self.fusing.decisions, scorer

    def accuracy(self) -> float:
        """The share of labelled frames so far that were right, each on its own."""
        return self.scorer.frames_right / max(self.scorer.frames, 1) if self.scorer else 0.0


class _Writer:
    def __init__(self, output_format: str, path: PathLike | None) -> None:
        self._format = _FORMATS[one_of("output format", output_format, _FORMATS)]
        self._path = path if self._format else None
        self._header = TABLE_HEADER if output_format == "table" else ""
        if self._path:
            self._opened().close()

    def _opened(self) -> TextIO:
        try:
            return Path(self._path or "").open("a", encoding="utf-8")
        except OSError as error:
            raise FileError(f"cannot write {self._path}: {error.strerror}") from error

    def write(self, decisions: list[Decision]) -> None:
        if self._format is None:
            return
        text, self._header = self._header + self._format(decisions), ""
        if self._path:
            with self._opened() as file:
                file.write(text)
        else:
            sys.stdout.write(text)
            sys.stdout.flush()

    def close(self) -> None:
        pass
