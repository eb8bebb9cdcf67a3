"""The tags that place a frame in its source: in samples, in time and in frequency."""

import math
from typing import Any

import pmt

ORIGIN = "frame_origin"  # on the first frame of every unbroken run: {sample, length, hop}
SIGNAL = "signal"  # from the tuner, on the first sample of each tuned signal
WINDOW = "window"  # from the tuner, on a filler frame after the last signal of each window
PRUNED_BY = "pruned_by"  # on the pruner's first frame: its model's digest
GAP = "gap"  # from a source: samples are missing before this one; an integer says how many
TIME, RATE, FREQUENCY = "rx_time", "rx_rate", "rx_freq"
PLACING = (GAP, TIME, RATE, FREQUENCY)


def key_of(tag: Any) -> str:
    return pmt.write_string(tag.key)


def settings_tags(
    sample_rate: float | None, frequency_hz: float | None, time_s: float | None = None
) -> dict[str, Any]:
    """The `rx_*` tags for those values that are known."""
    settings = {RATE: sample_rate, FREQUENCY: frequency_hz}
    tags = {key: pmt.from_double(value) for key, value in settings.items() if value is not None}
    if time_s is not None and 0 <= time_s < 2**63:
        tags[TIME] = _time_tag(int(time_s), time_s % 1)
    return tags


def _time_tag(seconds: int, fraction: float) -> Any:
    return pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))


def split_tags(tags: list[Any]) -> tuple[dict[int, dict[str, Any]], list[Any]]:
    """The placing tags by offset, as `SourceClock.observe` takes them, and the other tags."""
    placing: dict[int, dict[str, Any]] = {}
    others = []
    for tag in tags:
        if (key := key_of(tag)) in PLACING:
            placing.setdefault(tag.offset, {})[key] = tag.value
        else:
            others.append(tag)
    return placing, others


class SourceClock:
    """Follows a source's tags, and places any later item: in samples, time and frequency.

    An item is a sample as this block receives it. The source's own count is higher by the samples
    that `gap` tags have reported as left out.
    """

    def __init__(self, sample_rate: float | None = None) -> None:
        self._values: dict[str, Any] = {RATE: sample_rate} if sample_rate else {}
        self._timed_sample = self._left_out = 0

    @property
    def sample_rate(self) -> float | None:
        return self._values.get(RATE) or None

    @property
    def frequency_hz(self) -> float | None:
        return self._values.get(FREQUENCY)

    def sample_of(self, item: int) -> int:
        """The source's count of an item at or after the last one observed."""
        return item + self._left_out

    def rewind(self) -> None:
        """The source counts from 0 again, at an unknown time."""
        self._values.pop(TIME, None)
        self._timed_sample = self._left_out = 0

    def observe(self, item: int, tags: dict[str, Any]) -> bool:
        """Take one item's tags. False if the stream is known to run on unbroken through it."""
        values = {key: pmt.to_python(value) for key, value in tags.items() if key != GAP}
        counted = GAP in tags and (pmt.is_uint64(tags[GAP]) or pmt.is_integer(tags[GAP]))
        if counted:
            self._left_out += max(0, pmt.to_python(tags[GAP]))
        sample = self.sample_of(item)
        expected = self._time_at(sample)
        changed = any(values[key] != self._values.get(key) for key in values.keys() - {TIME})
        on_time = False
        if expected and TIME in values and self.sample_rate:
            late_s = values[TIME][0] - expected[0] + (values[TIME][1] - expected[1])
            on_time = abs(late_s) * self.sample_rate < 0.5
        # A retune takes no time, and a counted gap a known one. After any other, it is unknown.
        measured = (counted and not values) or (changed and GAP not in tags)
        if TIME not in values and expected and measured:
            values[TIME] = expected
        self._values.pop(TIME, None)
        self._values |= values
        self._timed_sample = sample
        # A source that repeats its settings with no time, as Soapy does, is reporting a gap.
        return GAP in tags or changed or not on_time

    def tags_at(self, item: int) -> dict[str, Any]:
        """The `rx_*` tags, restated for an item at or after the last one observed."""
        tags = settings_tags(self.sample_rate, self.frequency_hz)
        if time := self._time_at(self.sample_of(item)):
            tags[TIME] = _time_tag(*time)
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
        # Each run's first item and its tags, which are slow to read and seldom needed.
        self._runs = [(0, {ORIGIN: pmt.to_pmt({"sample": 0, "hop": length})})]

    def observe(self, tags: list[Any]) -> None:
        """Take the next items' tags, and forget the runs that ended before those items."""
        self._runs = self._runs[-1:]
        for tag in sorted(tags, key=lambda tag: (tag.offset, key_of(tag) != ORIGIN)):
            if (key := key_of(tag)) == ORIGIN:
                self._runs.append((tag.offset, {ORIGIN: tag.value}))
            elif key in (SIGNAL, WINDOW):
                self._runs.append((tag.offset, self._runs[-1][1] | {SIGNAL: tag.value}))

    def sample_of(self, item: int) -> int:
        first, tags = next(run for run in reversed(self._runs) if run[0] <= item)
        origin = pmt.to_python(tags[ORIGIN])
        sample, hop = origin["sample"], origin["hop"]
        if SIGNAL in tags:  # the origin counts tuned samples, not the source's
            signal = pmt.to_python(tags[SIGNAL])
            sample, hop = signal["sample_start"], hop / (signal.get("output_rate") or math.inf)
        return sample + round((item - first) * hop)
