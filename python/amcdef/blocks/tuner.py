import queue
import threading
import time
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, gr

from ..constants import AIR_MODEL
from ..errors import ArgumentError, within
from ..formats.export import ExportFolder
from ..formats.files import PathLike
from ..model.model import ModelLike, load_model
from ..signals.tuning.signal import Overrides, Signal, Window
from ..signals.tuning.stream import Tuner
from .base import DONE, NO_LIMIT, Block, Items
from .tags import GAP, SIGNAL, TIME, WINDOW, SourceClock, split_tags
from .tuned import description

_PATIENCE_S = 1.0  # a source that gives nothing is not called again for a quarter of a second
_QUEUED_SAMPLES = 1 << 21
_UNSENT_SAMPLES = 1 << 20  # tuned ones; a window can give many times its own number
_UNSENT_WINDOWS = 2
_IDLE_S, _LONGEST_WINDOW_S = 0.75, 5.0

Piece = tuple[str, Any, np.ndarray]  # a tag's key and value, and the samples that it heads


class tuner(gr.hier_block2):
    """Finds the signals in a band, and centres and resamples each for the `model`.

    Input: complex samples; real audio has Q = 0. Output: the tuned signals one after another, each
    a whole number of frames, for `frame_slicer`. A `signal` tag describes each. One frame of ones
    stands for a signal that is too short, and another, tagged `window`, ends each window.

    `center_hz`, `bandwidth_hz` and `symbol_rate_hz` replace its estimates; without a sample rate
    they are shares of it. `sample_rate` stands in for a source that sends no `rx_rate`. With
    `path`, each tuned signal is also written to that folder. With `live`, a window also ends when
    its source pauses or has taken 5 s to fill it. With `audio`, samples with a Q of 0 are never
    taken for a modulator's baseband.
    """

    def __init__(
        self,
        model: ModelLike = AIR_MODEL,
        sample_rate: float | None = None,
        center_hz: float | None = None,
        bandwidth_hz: float | None = None,
        symbol_rate_hz: float | None = None,
        path: PathLike | None = None,
        *,
        live: bool = False,
        audio: bool = False,
    ) -> None:
        within("the sample rate in Hz", sample_rate or 0, 0)
        overrides = Overrides(center_hz, bandwidth_hz or None, symbol_rate_hz or None)
        length = load_model(model).frame_length
        stream = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        super().__init__("tuner", stream, stream)
        # Two blocks, since only a sink is told that its stream has ended while it can still act.
        self.sending = _Sending()
        self.tuning = _Tuning(self.sending, length, sample_rate, overrides, path, live, audio)
        self.blocks = [self.tuning, self.sending]
        self.connect(self, self.tuning.queue, self.tuning)
        self.connect(self.sending, self)


class _Sending(Block):
    def __init__(self) -> None:
        super().__init__([], [np.complex64])
        self._windows: queue.Queue[list[Piece]] = queue.Queue()
        self._progress, self._offered, self._sent = threading.Condition(), 0, 0
        self._pieces: list[Piece] = []
        self._unsent = np.empty(0, np.complex64)
        self.is_closed, self._has_stopped = threading.Event(), False

    def name(self) -> str:
        return "tuner"

    def close(self) -> None:
        self.is_closed.set()
        self._windows.put([])

    def offer(self, pieces: list[Piece]) -> bool:
        """Returns once little is unsent. False if nothing listens any more."""

        def has_room() -> bool:
            is_few = self._offered - self._sent < _UNSENT_SAMPLES
            return is_few and self._windows.qsize() <= _UNSENT_WINDOWS

        with self._progress:
            self._windows.put(pieces)
            self._offered += sum(len(samples) for *_, samples in pieces)
            self._progress.wait_for(lambda: self._has_stopped or has_room())
            return not self._has_stopped

    def began(self) -> None:
        self._windows, self._pieces, self._unsent = queue.Queue(), [], self._unsent[:0]
        self._offered = self._sent = 0
        self._has_stopped = False

    def process(self, inputs: Items, outputs: Items) -> int:
        if not len(self._unsent) and not self._pieces:
            is_closed = self.is_closed.is_set()
            try:
                self._pieces = self._windows.get(not is_closed, _PATIENCE_S)[::-1]
            except queue.Empty:
                return DONE if is_closed else 0
            if not self._pieces:  # woken by `close`
                return self.process(inputs, outputs)
        room, made = outputs[0], 0
        while made < len(room) and (len(self._unsent) or self._pieces):
            if not len(self._unsent):
                key, value, self._unsent = self._pieces.pop()
                for tag in ((GAP, pmt.PMT_NIL), (key, value)):
                    self.tag_outputs(self.nitems_written(0) + made, pmt.intern(tag[0]), tag[1])
            part, self._unsent = np.split(self._unsent, [len(room) - made])
            room[made : made + len(part)] = part
            made += len(part)
        if not len(self._unsent):
            self._unsent = self._unsent.copy()  # an empty view would keep the whole signal
        with self._progress:
            self._sent += made
            self._progress.notify()
        return made

    def ended(self) -> None:
        with self._progress:
            self._has_stopped = True
            self._progress.notify()
        self.is_closed.clear()


class _Tuning(Block):
    def __init__(
        self,
        sending: _Sending,
        length: int,
        sample_rate: float | None,
        overrides: Overrides,
        path: PathLike | None,
        live: bool,
        audio: bool,
    ) -> None:
        self._folder = ExportFolder(path) if path else None
        super().__init__([np.complex64], [])
        # A radio goes on sending while a window is worked on.
        self.queue = blocks.copy(gr.sizeof_gr_complex)
        self.queue.set_min_output_buffer(0, _QUEUED_SAMPLES)
        self._sending, self._overrides, self._clock = sending, overrides, SourceClock(sample_rate)
        self._filler = np.ones(length, np.complex64)  # a squelch would drop zeros
        self._tuner: Tuner | None = None
        self._context: dict[str, float] = {}
        self._live, self._audio, self._lock = live, audio, threading.Lock()
        self._stopped = threading.Event()
        self._heard_at = self._window_at = 0.0
        self._missed: ArgumentError | None = None
        self._has_tuned, self.samples_read = False, 0

    def name(self) -> str:
        return "tuner"

    def start(self) -> bool:
        self._sending.is_closed.clear()
        self.queue.set_max_output_buffer(0, NO_LIMIT)  # as `Block.start` does for ours
        if self._live:
            self._stopped = threading.Event()
            threading.Thread(
                target=self._end_slow_windows, args=[self._stopped], daemon=True
            ).start()
        return super().start()

    def began(self) -> None:
        self._tuner = None
        self._clock.rewind()

    def _end_slow_windows(self, stopped: threading.Event) -> None:
        try:
            while not stopped.wait(_IDLE_S / 4):
                with self._lock:
                    now = time.monotonic()
                    if now > min(self._heard_at + _IDLE_S, self._window_at + _LONGEST_WINDOW_S):
                        self._finish_run()
        except BaseException as error:
            self.fail(error)

    def process(self, inputs: Items, outputs: Items) -> int | None:
        with self._lock:
            result = self._tune(inputs[0])
            self._heard_at = time.monotonic()
        return result

    def _tune(self, samples: np.ndarray) -> int | None:
        first = self.nitems_read(0)
        placing, _ = split_tags(self.tags(len(samples)))
        edges = sorted({first, *placing})
        for start, stop in zip(edges, [*edges[1:], first + len(samples)], strict=True):
            if start in placing and self._clock.observe(start, placing[start]):
                self._finish_run()
            self._tuner = self._tuner or self._new_run(start)
            if self._tuner and not self._send(
                self._tuner.push(samples[start - first : stop - first])
            ):
                return DONE
        self.samples_read += len(samples)
        return None

    def ended(self) -> None:
        self._stopped.set()
        try:
            with self._lock:
                if not self.error and self.samples_read >= len(self._filler):  # else not a frame
                    self._finish_run()
            if self._missed and not self._has_tuned:
                raise self._missed
        finally:
            self._sending.close()

    def _new_run(self, item: int) -> Tuner | None:
        """None while a retuned source leaves the wanted centre out."""
        self._window_at = time.monotonic()
        clock, sample = self._clock, self._clock.sample_of(item)
        known = {"sample_rate": clock.sample_rate, "frequency_hz": clock.frequency_hz}
        self._context = {name: float(value) for name, value in known.items() if value is not None}
        if (stamp := clock.tags_at(item).get(TIME)) is not None:
            self._context |= {"time_s": sum(pmt.to_python(stamp)), "time_sample": sample}
        try:
            shares = self._overrides.as_shares(clock.sample_rate, clock.frequency_hz)
        except ArgumentError as error:
            if not clock.frequency_hz or (self._live and not self._has_tuned):
                raise
            self._missed = error
            return None
        self._has_tuned = True
        return Tuner(clock.sample_rate, shares, sample, self._audio)

    def _finish_run(self) -> None:
        tuner, self._tuner = self._tuner, None
        if tuner:
            self._send(tuner.flush())

    def _send(self, windows: list[Window]) -> bool:
        for window in windows:
            end = WINDOW, description(window, self._context), self._filler
            if not self._sending.offer([*map(self._piece, window.signals), end]):
                return False
            self._window_at = time.monotonic()
        return True

    def _piece(self, signal: Signal) -> Piece:
        if self._folder and len(signal.samples):
            rate = self._context.get("sample_rate")
            exact = signal.in_hertz(rate or 1)
            center = exact.center + (self._context.get("frequency_hz", 0) if rate else 0)
            self._folder.write(
                signal.samples, signal.sample_start, center, exact.output_rate, bool(rate)
            )
        samples = signal.frames(len(self._filler)).ravel()
        tag = description(signal, self._context, is_filler=not len(samples))
        return SIGNAL, tag, samples if len(samples) else self._filler
