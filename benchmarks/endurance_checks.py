"""What a long run must get right. Each check raises `Broken` at the first fault."""

import os
import threading
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pmt
from endurance_script import SAMPLE_RATE, Run
from gnuradio.amcdef.blocks.base import Block, Items
from gnuradio.amcdef.blocks.tags import WINDOW, key_of
from gnuradio.amcdef.constants import FRAME_LENGTH, UNKNOWN
from gnuradio.amcdef.formats.records import Decision
from gnuradio.amcdef.model.model import Model
from gnuradio.amcdef.workers import MAX_THREADS

SHORTEST_NOISE = 1024  # behind the tuner, a shorter pause between two signals gets no row

Span = tuple[int, int]


class Broken(Exception):
    pass


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Broken(fault)


class Usage(NamedTuple):
    megabytes: float  # resident
    threads: int  # apart from the engines' pool, which grows on demand up to its limit
    descriptors: int


def usage() -> Usage:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    threads, descriptors = (len(os.listdir(f"/proc/self/{name}")) for name in ("task", "fd"))
    pooled = sum(thread.name.startswith("amcdef-worker") for thread in threading.enumerate())
    require(pooled <= MAX_THREADS, f"the one pool has {pooled} threads")
    return Usage(pages * os.sysconf("SC_PAGE_SIZE") / 1e6, threads - pooled, descriptors)


def flat_memory(history: Sequence[Usage], growth_mb: float) -> list[int]:
    """The median megabytes of each quarter. The first fills buffers and caches, and is let off."""
    quarters = np.array_split([each.megabytes for each in history], 4)
    medians = [round(np.median(quarter)) for quarter in quarters]
    require(medians[3] - medians[1] <= growth_mb, f"memory grew by quarters: {medians} MB")
    return medians


def holes(spans: Iterable[Span], whole: Span) -> list[int]:
    """The lengths of the stretches of `whole` that no span covers."""
    reached, found = whole[0], []
    for start, end in [*sorted(spans), (whole[1], whole[1])]:
        found += [start - reached] * (start > reached)
        reached = max(reached, end)
    return found


class Ledger:
    """A writer that holds each decision to its run: offset, time, frequency, and no frame lost."""

    def __init__(self, runs: list[Run], tuned: bool) -> None:
        self._runs, self._starts, self._tuned = runs, [run.start for run in runs], tuned
        self._frames, self._unknown = Counter[int](), Counter[int]()
        self._spans: list[list[Span]] = [[] for _ in runs]
        self.decisions = self.last_sample = 0

    def write(self, decisions: list[Decision]) -> None:
        for decision in decisions:
            index = bisect_right(self._starts, decision.sample_start) - 1
            run = self._runs[index]
            require(decision.sample_end <= run.end, f"{decision} lies outside {run}")
            if time_s := run.time_of(decision.sample_start):
                require(abs(decision.time_s - time_s) < 1e-7, f"{decision} is not at {time_s} s")
            offset_hz = (decision.center_over_sample_rate or 0) * SAMPLE_RATE
            tuned_to = decision.frequency_hz - offset_hz
            require(abs(tuned_to - run.frequency_hz) < 1, f"{decision} is off the tuning of {run}")
            if self._tuned:
                self._spans[index].append((decision.sample_start, decision.sample_end))
            else:
                self._count_frames(index, decision)
            self.decisions += 1
            self.last_sample = max(self.last_sample, decision.sample_end)

    def _count_frames(self, index: int, decision: Decision) -> None:
        start = self._runs[index].start + self._frames[index] * FRAME_LENGTH
        due = start, decision.frames * FRAME_LENGTH
        require(decision[:2] == due, f"{decision} should have start and count {due}")
        self._frames[index] += decision.frames
        self._unknown[index] += decision.frames * (decision.label == UNKNOWN)

    def close(self) -> None:
        """The verdict waits for `balance`, since a stream may be started again."""

    def balance(self) -> int:
        """The number of samples in no decision, once each of them is shown to have a reason."""
        left = 0
        for index, run in enumerate(self._runs):
            if self._tuned:
                found = holes(self._spans[index], (run.start, run.end))
                require(max(found, default=0) < SHORTEST_NOISE, f"{run} has holes of {found}")
                left += sum(found)
            else:
                found = [self._frames[index], self._unknown[index]]
                due = [run.frames, int(spoilt_frames(run).sum())]
                require(found == due, f"{run} gave {found} frames and unknown ones, not {due}")
                left += run.count % FRAME_LENGTH
        return left


def spoilt_frames(run: Run) -> np.ndarray:
    starts, burst = np.arange(run.frames) * FRAME_LENGTH, run.not_finite
    return (starts < burst.stop) & (starts + FRAME_LENGTH > burst.start) & bool(burst)


class FrameCheck(Block):
    """Holds each untouched frame's probabilities and score, bit for bit, to one model's own.

    Input: probabilities, scores, and the injector's flags. A mask, a detector and a classifier of
    different models would give a row that belongs to neither.
    """

    def __init__(self, models: Sequence[Model], signal: np.ndarray, runs: list[Run]) -> None:
        super().__init__([(np.float32, len(models[0].classes)), np.float32, np.uint8], [])
        results = [model.classify(signal.reshape(-1, FRAME_LENGTH)) for model in models]
        self._answers = [np.column_stack([r.probabilities, r.scores]) for r in results]
        self._runs = iter(runs)
        self._places = np.empty(0, int)  # of the coming frames in the signal; -1 if not finite
        self.frames_by_model = [0] * len(models)

    def process(self, inputs: Items, outputs: Items) -> int:
        while not len(self._places):
            run = next(self._runs)
            places = (run.first_frame + np.arange(run.frames)) % len(self._answers[0])
            self._places = np.where(spoilt_frames(run), -1, places)
        places, self._places = np.split(self._places, [len(inputs[0])])
        probabilities, scores, attacked = (items[: len(places)] for items in inputs)
        rows = np.column_stack([probabilities, scores])
        require(np.isfinite(rows).all(), "a probability or a score is not finite")
        compared = (places >= 0) & (attacked == 0)
        matches = np.array([(rows == known[places]).all(axis=1) for known in self._answers])
        wrong = self.nitems_read(0) + np.flatnonzero(compared & ~matches.any(axis=0))
        require(not len(wrong), f"frames {wrong[:5]} have no model's answer")
        for model, count in enumerate((matches & compared).sum(axis=1).tolist()):
            self.frames_by_model[model] += count
        return len(places)


class WindowCheck(Block):
    """Gathers the tuner's windows as they leave the classifier."""

    def __init__(self, classes: int) -> None:
        super().__init__([(np.float32, classes)], [])
        self.spans: list[Span] = []

    def process(self, inputs: Items, outputs: Items) -> None:
        require(np.isfinite(inputs[0]).all(), "a probability is not finite")
        for tag in self.tags(len(inputs[0])):
            if key_of(tag) == WINDOW:
                window = pmt.to_python(tag.value)
                start = window["sample_start"]
                self.spans.append((start, start + window["sample_count"]))

    def balance(self, runs: list[Run]) -> None:
        """Every sample must be in exactly one window, in order."""
        spans = iter(self.spans)
        for run in runs:
            reached = run.start
            while reached < run.end:
                start, end = next(spans, (-1, -1))
                require(start == reached and end <= run.end, f"no window at {reached} of {run}")
                reached = end
        require(next(spans, None) is None, "there are windows past the end")
