"""The block that feeds the picture of `amcdef run --spectrogram`."""

import numpy as np

from ..formats.results.spectrogram import Spectrogram
from .base import Block, Items
from .tags import SourceClock, split_tags


class SpectrogramSink(Block):
    def __init__(self, spectrogram: Spectrogram, sample_rate: float | None = None) -> None:
        super().__init__([np.complex64], [])
        self._spectrogram, self._clock = spectrogram, SourceClock(sample_rate)

    def process(self, inputs: Items, outputs: Items) -> None:
        samples, first, clock = inputs[0], self.nitems_read(0), self._clock
        placing, _ = split_tags(self.tags(len(samples)))
        edges = sorted({first, *placing})
        for start, stop in zip(edges, [*edges[1:], first + len(samples)], strict=True):
            if start in placing:
                clock.observe(start, placing[start])
            self._spectrogram.note_tuning(clock.sample_rate, clock.frequency_hz)
            self._spectrogram.add(clock.sample_of(start), samples[start - first : stop - first])
