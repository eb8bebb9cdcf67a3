import sys
import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pmt
from gnuradio import gr

from ..constants import DEFAULT_MODEL, SIMULATED_CLASSES
from ..errors import FileError, one_of, within
from ..formats.files import PathLike
from ..formats.records import TABLE_HEADER, Decision, json_lines, table_rows
from ..model.fusion import Fuser
from ..model.model import Model, ModelLike, load_model
from ..model.scoring import Scorer
from .base import Block, Items
from .relay import Relay
from .tags import ORIGIN, key_of, placement

PORT = "decisions"
_FORMATS = {"table": table_rows, "json": json_lines, "none": None}
_KEPT_DECISIONS = 10_000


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
        self.fusing = _Fusing(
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


class _Fusing(Block):
    def __init__(
        self,
        model: Model,
        writer: _Writer,
        relay: Relay,
        per_frame: bool,
        report_interval_s: float | None,
        scores: bool,
        scorer: Scorer | None,
    ) -> None:
        within("the report interval in seconds", report_interval_s or 0, 0)
        extra = [np.float32] * scores + [np.int16] * (scorer is not None)
        super().__init__([(np.float32, len(model.classes)), *extra], [])
        self._fuser = Fuser(model.classes, model.manifest.frame_correlation, per_frame)
        self._fuser.begin(0, model.frame_length, model.frame_length)
        self._writer, self._relay, self._scorer, self._scores = writer, relay, scorer, scores
        self._interval_s, self._stopped = report_interval_s, threading.Event()
        self._lock = threading.Lock()
        self.decisions: deque[Decision] = deque(maxlen=_KEPT_DECISIONS)

    def start(self) -> bool:
        if self._interval_s:
            self._stopped = threading.Event()
            threading.Thread(target=self._report_often, args=[self._stopped], daemon=True).start()
        return super().start()

    def process(self, inputs: Items, outputs: Items) -> None:
        probabilities, first = inputs[0], self.nitems_read(0)
        tags: dict[int, dict[str, Any]] = {}
        for tag in self.tags(len(probabilities)):
            tags.setdefault(tag.offset - first, {})[key_of(tag)] = tag.value
        runs = {index: placement(found) for index, found in tags.items() if ORIGIN in found}
        edges, decisions = sorted({0, *runs}), []
        with self._lock:
            if self._scorer:
                self._scorer.add_frames(probabilities, inputs[-1])
            for start, stop in zip(edges, [*edges[1:], len(probabilities)], strict=True):
                if start in runs:
                    decisions += self._fuser.begin(**runs[start])
                scores = inputs[1][start:stop] if self._scores else None
                decisions += self._fuser.push(probabilities[start:stop], scores)
            self._report(decisions)

    def ended(self) -> None:
        self._stopped.set()
        try:
            self._flush()
        finally:
            self._relay.close()

    def _report_often(self, stopped: threading.Event) -> None:
        try:
            while not stopped.wait(self._interval_s):
                self._flush()
        except BaseException as error:
            self.fail(error)

    def _flush(self) -> None:
        with self._lock:
            self._report(self._fuser.flush())

    def _report(self, decisions: list[Decision]) -> None:
        if not decisions:
            return
        self.decisions += decisions
        if self._scorer:
            self._scorer.add_decisions(decisions)
        self._writer.write(decisions)
        if not pmt.is_null(self._relay.message_subscribers(pmt.intern(PORT))):
            for decision in decisions:
                self._relay.publish(PORT, decision._asdict())
