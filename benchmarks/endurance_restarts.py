"""Starting and stopping `defended_receiver` over and over, in every way."""

import ctypes
import faulthandler
import gc
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from endurance_checks import SHORTEST_NOISE, Usage, flat_memory, holes, require, usage
from endurance_script import looped_signal
from gnuradio import amcdef, gr
from gnuradio.amcdef.blocks.base import DONE, Block, Items
from gnuradio.amcdef.constants import FRAME_LENGTH

_HANG_S = 120
_NAP_S = 0.002
_SAMPLE_RATE = 200e3  # low, so that the signal is more than one of the tuner's windows


class Tap(Block):
    """Plays a signal once from each start, but only as far as `allowed`."""

    def __init__(self, signal: np.ndarray) -> None:
        super().__init__([], [np.complex64])
        self._signal, self.allowed = signal, math.inf

    def process(self, inputs: Items, outputs: Items) -> int:
        sent = self.nitems_written(0)
        if sent == len(self._signal):
            return DONE
        part = self._signal[sent : min(self.allowed, sent + len(outputs[0]))]
        if not len(part):
            time.sleep(_NAP_S)
        outputs[0][: len(part)] = part
        return len(part)


class Trial:
    """A new receiver, with a timer thread, two files and a socket to leak."""

    def __init__(self, folder: Path, signal: np.ndarray, tuned: bool, seed: int) -> None:
        self._rng, self._samples, self._tuned = np.random.default_rng(seed), len(signal), tuned
        self._graph, self._tap = gr.top_block(), Tap(signal)
        self._receiver = amcdef.defended_receiver(
            "air" if tuned else "rml",
            sample_rate=_SAMPLE_RATE,
            output_format="json",
            path=folder / "decisions.jsonl",
            report_interval_s=0.02,
            csv_path=folder / "decisions.csv",
            publish=f"ipc://{folder}/decisions",
            tuner=tuned,
        )
        self._graph.connect(self._tap, self._receiver)

    def to_the_end(self) -> None:
        self._graph.start()
        self._finish()

    def stop_in_mid_stream(self) -> None:
        self._start_partly()
        self._graph.stop()
        self._graph.wait()
        last = max((decision.sample_end for decision in self._receiver.decisions), default=0)
        require(last <= self._tap.allowed, f"a decision ends at {last}, past the last sample sent")

    def lock_and_unlock(self) -> None:
        self._start_partly()
        self._graph.lock()
        self._tap.allowed = 0
        self._graph.unlock()  # which empties the buffers, and starts the tap anew
        self._receiver.decisions.clear()
        self._finish()

    def stop_and_start_again(self) -> None:
        self.stop_in_mid_stream()
        self._receiver.decisions.clear()
        self.to_the_end()

    def _start_partly(self) -> None:
        """Returns when some samples have been worked on, and others are on their way."""
        self._tap.allowed = int(self._rng.integers(self._samples * 3 // 4, self._samples))
        self._graph.start()
        tuner = self._receiver.tuner
        while not (tuner.tuning if tuner else self._receiver.sink.fusing).nitems_read(0):
            time.sleep(_NAP_S)
        time.sleep(self._rng.uniform(0, 0.005))

    def _finish(self) -> None:
        self._tap.allowed = math.inf
        self._graph.wait()
        spans = [(each.sample_start, each.sample_end) for each in self._receiver.decisions]
        found = holes(spans, (0, self._samples))
        require(max(found, default=0) < (SHORTEST_NOISE if self._tuned else 1), f"holes of {found}")
        require(max(end for _, end in spans) <= self._samples, f"{spans} pass the stream's end")
        frames = sum(each.frames for each in self._receiver.decisions)
        require(self._tuned or frames * FRAME_LENGTH == self._samples, f"{frames} frames came")


WAYS: tuple[Callable[[Trial], None], ...] = (
    Trial.to_the_end,
    Trial.stop_in_mid_stream,
    Trial.lock_and_unlock,
    Trial.stop_and_start_again,
)


def _settled_usage(like: Usage | None) -> Usage:
    """A thread that was told to end may need a moment."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # each new thread's arena keeps freed memory for reuse
    deadline = time.monotonic() + 5
    while like and usage().threads > like.threads and time.monotonic() < deadline:
        time.sleep(_NAP_S)
    return usage()


def restart(folder: Path, trials: int, tuned: bool, seed: int, growth_mb: float) -> dict[str, Any]:
    signal, history, started = looped_signal(seed), list[Usage](), time.monotonic()
    for index in range(trials):
        faulthandler.dump_traceback_later(_HANG_S, exit=True)
        WAYS[index % len(WAYS)](Trial(folder, signal, tuned, seed + index))
        history.append(_settled_usage(history[-1] if history else None))
    faulthandler.cancel_dump_traceback_later()
    quarters = flat_memory(history, growth_mb)
    figures: dict[str, Any] = {"trials": len(history), "MB by quarter": quarters}
    for name in ("threads", "descriptors"):
        counts = [getattr(each, name) for each in history]
        figures[name] = early, late = max(counts[: len(WAYS)]), counts[-1]
        require(late <= early, f"{name} leak: {counts}")
    return figures | {"seconds": round(time.monotonic() - started)}
