"""The stream block inside `decision_sink`."""

import threading
from collections import deque
from functools import partial
from typing import Any, Protocol

import numpy as np
import pmt

from ..errors import within
from ..formats.records import Decision
from ..model.fusion import Fuser
from ..model.model import Model
from ..model.scoring import Scorer
from .base import Block, Items
from .relay import Relay
from .tags import ORIGIN, SIGNAL, WINDOW, key_of, placement
from .tuned import TunedFusion

PORT = "decisions"
_KEPT_DECISIONS = 10_000


class Writer(Protocol):
    def write(self, decisions: list[Decision]) -> None: ...

    def close(self) -> None:
        """The stream has ended. It may be started again."""


class Fusing(Block):
    def __init__(
        self,
        model: Model,
        writer: Writer,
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
        self._length = model.frame_length
        self._new_tuned = partial(TunedFusion, model, scores, per_frame)
        self._tuned = self._new_tuned()
        self._writer, self._relay, self._scorer, self._scores = writer, relay, scorer, scores
        self._interval_s, self._stopped = report_interval_s, threading.Event()
        self._lock = threading.Lock()
        self.decisions: deque[Decision] = deque(maxlen=_KEPT_DECISIONS)

    def name(self) -> str:
        return "decision_sink"

    def start(self) -> bool:
        if self._interval_s:
            self._stopped = threading.Event()
            threading.Thread(target=self._report_often, args=[self._stopped], daemon=True).start()
        return super().start()

    def began(self) -> None:
        with self._lock:
            self._fuser.begin(0, self._length, self._length)
            self._tuned = self._new_tuned()

    def process(self, inputs: Items, outputs: Items) -> None:
        probabilities, first = inputs[0], self.nitems_read(0)
        tags: dict[int, dict[str, Any]] = {}
        pieces: dict[int, list[Any]] = {}
        for tag in self.tags(len(probabilities)):
            tags.setdefault(tag.offset - first, {})[key := key_of(tag)] = tag.value
            if key in (SIGNAL, WINDOW):
                pieces.setdefault(tag.offset - first, []).append(tag)
        runs = {index: placement(found) for index, found in tags.items() if ORIGIN in found}
        edges, decisions = sorted({0, *runs, *pieces}), []
        with self._lock:
            if self._scorer:
                self._scorer.add_frames(probabilities, inputs[-1])
            for start, stop in zip(edges, [*edges[1:], len(probabilities)], strict=True):
                for tag in pieces.get(start, ()):
                    decisions += self._tuned.begin(key_of(tag), tag.value)
                scores = inputs[1][start:stop] if self._scores else None
                if self._tuned.has_begun:
                    self._tuned.push(probabilities[start:stop], scores, runs.get(start))
                    continue
                if start in runs:
                    decisions += self._fuser.begin(**runs[start])
                decisions += self._fuser.push(probabilities[start:stop], scores)
            self._report(decisions)

    def ended(self) -> None:
        self._stopped.set()
        try:
            self._flush()
        finally:
            self._relay.close()
            self._writer.close()

    def _report_often(self, stopped: threading.Event) -> None:
        try:
            while not stopped.wait(self._interval_s):
                self._flush()
        except BaseException as error:
            self.fail(error)

    def _flush(self) -> None:
        with self._lock:
            self._report(self._fuser.flush() + self._tuned.flush())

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
