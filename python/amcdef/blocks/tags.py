"""The tags that place a frame in its source: in samples, in time and in frequency."""

import math
from typing import Any

import pmt

ORIGIN = "frame_origin"  # on the first frame of every unbroken run: {sample, length, hop}
PRUNED_BY = "pruned_by"  # on the pruner's first frame: its model's digest
GAP = "gap"  # from a source: samples are missing before this one
TIME, RATE, FREQUENCY = "rx_time", "rx_rate", "rx_freq"
PLACING = (GAP, TIME, RATE, FREQUENCY)


def key_of(tag: Any) -> str:
    return pmt.write_string(tag.key)


class SourceClock:
    """Follows a source's `rx_*` tags, and restates them for any later sample."""

    def __init__(self, sample_rate: float | None = None) -> None:
        self._values: dict[str, Any] = {RATE: sample_rate} if sample_rate else {}
        self._timed_sample = 0

    def observe(self, sample: int, tags: dict[str, Any]) -> bool:
        """Take one sample's tags. False if the stream is known to run on unbroken through it."""
        values = {key: pmt.to_python(value) for key, value in tags.items() if key != GAP}
        expected = self._time_at(sample)
        changed = any(values[key] != self._values.get(key) for key in values.keys() - {TIME})
        on_time = False
        if expected and TIME in values:
            late_s = values[TIME][0] - expected[0] + (values[TIME][1] - expected[1])
            on_time = abs(late_s) * self._values[RATE] < 0.5
        # A retune takes no time. After a gap of unknown length, the time is unknown.
        if TIME not in values and expected and changed and GAP not in tags:
            values[TIME] = expected
        self._values.pop(TIME, None)
        self._values |= values
        self._timed_sample = sample
        # A source that repeats its settings with no time, as Soapy does, is reporting a gap.
        return GAP in tags or changed or not on_time

    def tags_at(self, sample: int) -> dict[str, Any]:
        settings = (key for key in (RATE, FREQUENCY) if key in self._values)
        tags = {key: pmt.from_double(self._values[key]) for key in settings}
        if time := self._time_at(sample):
            tags[TIME] = pmt.make_tuple(pmt.from_uint64(time[0]), pmt.from_double(time[1]))
        return tags

    def _time_at(self, sample: int) -> tuple[int, float] | None:
        if TIME not in self._values or sample == self._timed_sample:
            return self._values.get(TIME)
        if not self._values.get(RATE):
            return None
        seconds, fraction = self._values[TIME]
        fraction += (sample - self._timed_sample) / self._values[RATE]
        return seconds + math.floor(fraction), fraction % 1


def placement(tags: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Fuser.begin`, from the tags of a run's first frame."""
    values = {
        key: pmt.to_python(tags[key]) for key in (ORIGIN, TIME, RATE, FREQUENCY) if key in tags
    }
    place = dict(values[ORIGIN])
    if values.get(RATE):
        place["sample_rate"] = values[RATE]
    if TIME in values:
        place |= {"time_s": sum(values[TIME]), "time_sample": place["sample"]}
    if FREQUENCY in values:
        place["frequency_hz"] = values[FREQUENCY]
    return place


class FrameLocator:
    """Finds the source sample of a frame from the `frame_origin` tags that have passed."""

    def __init__(self, length: int) -> None:
        self._runs = [(0, 0, length)]  # first item, its sample, hop

    def observe(self, tags: list[Any]) -> None:
        """Take the next items' tags, and forget the runs that ended before those items."""
        origins = [(tag.offset, pmt.to_python(tag.value)) for tag in tags if key_of(tag) == ORIGIN]
        self._runs = self._runs[-1:] + [(item, at["sample"], at["hop"]) for item, at in origins]

    def sample_of(self, item: int) -> int:
        first, sample, hop = next(run for run in reversed(self._runs) if run[0] <= item)
        return sample + (item - first) * hop
