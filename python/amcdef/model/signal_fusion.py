"""Fusing the frames of tuned signals into one decision for each signal."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from .. import _core
from ..constants import FSK, NOISE, UNKNOWN
from ..formats.records import Decision
from ..signals.modulators import CONSTELLATIONS
from ..signals.tuning.series import overlap, runs
from ..signals.tuning.signal import Kind, Signal, Window
from .fusion import best_labels, evidence, posterior, smoothed_alarms, timed
from .model import ATTACKED_ABOVE, label_indices, label_names

_FSK_KINDS = ("CPFSK", "GFSK")
_ANGLE_KINDS = (Kind.KEYED_FREQUENCY, Kind.STEADY, Kind.CONSTELLATION, Kind.CARRIER)
_POSSIBLE_KINDS: dict[str, Collection[Kind]] = {
    "AM-DSB": (Kind.CARRIER,),
    "AM-SSB": (Kind.SYLLABIC,),
    "WBFM": (*_ANGLE_KINDS, Kind.REPEATING),  # with a tone on it, it looks like FSK's preamble
    **dict.fromkeys(_FSK_KINDS, _ANGLE_KINDS),
}
_LEAST_SAMPLES = 256  # 32 symbols
# A preamble can look like another modulation for many frames, so a change takes far more of them.
_CHANGE_PENALTY = 250.0
_LEAST_SUPPORT = 0.08  # the winner's typical probability in a frame; below it, nothing fits
_LEAST_CONFIDENCE = 0.45
_SURE_OF_FSK = 0.9
_MOSTLY_NOISE = 0.6
_PAUSE, _SPEECH_PAUSE = 200, 2500  # over the bandwidth
_LEAST_GAP = 1024  # samples


@dataclass
class _Part:
    """A signal, or so much of it as has one label. A gap between signals has no `signal`."""

    span: tuple[int, int]
    signal: Signal | None
    context: dict[str, float]
    totals: np.ndarray  # of each class's evidence
    frames: int = 0
    flags: int = 0
    attacked: bool = False


class SignalFuser:
    """Give it each signal of a window with its frames' results, and then the window.

    `context` is that of `Fuser.begin`. Stretches without a signal are reported as `noise`.
    """

    def __init__(
        self,
        classes: tuple[str, ...],
        correlation: float,
        has_scores: bool,
        per_frame: bool = False,
    ) -> None:
        self._classes, self._correlation = classes, correlation
        self._has_scores, self._per_frame = has_scores, per_frame
        self._noise = classes.index(NOISE) if NOISE in classes else None
        self._open: list[_Part] = []
        self._new: list[_Part] = []
        self._frames: list[Decision] = []
        self._busy: list[tuple[int, int]] = []

    def add(
        self,
        signal: Signal,
        probabilities: np.ndarray,
        scores: np.ndarray | None,
        length: int,
        hop: int,
        **context: float,
    ) -> None:
        flags = np.zeros(len(probabilities), bool) if scores is None else scores > ATTACKED_ABOVE
        least = _LEAST_SAMPLES * (1 if signal.symbol_rate else 2)
        whole = _Part(
            signal.span, replace(signal, samples=np.empty(0)), context, np.zeros(len(self._classes))
        )
        if (len(probabilities) - 1) * hop + length < least or not len(probabilities):
            parts = [whole]
        elif (
            self._noise is not None and np.mean(probabilities[:, self._noise] > 0.5) > _MOSTLY_NOISE
        ):
            if signal.kind in (Kind.OTHER, Kind.SYLLABIC):
                return
            parts = [whole]
        elif self._per_frame:
            self._frames += self._each_frame(whole, probabilities, flags, length, hop)
            parts = []
        else:
            parts = self._parts(whole, probabilities, flags, hop / length)
        self._new += parts
        self._busy.append(signal.span)

    def end(self, window: Window, **context: float) -> list[Decision]:
        """The decisions that this window completes."""
        first, stop = window.sample_start, window.sample_start + window.sample_count
        reached = first
        for start, end in [*sorted(self._busy), (stop, stop)]:
            if min(start, stop) > reached:
                self._new.append(_Part((reached, min(start, stop)), None, context, np.zeros(1)))
            reached = max(reached, end)
        self._busy = [span for span in self._busy if span[1] > stop]

        for part in sorted(self._new, key=lambda part: part.span):
            if not self._is_fringe(part):
                self._join(part)
        parts, self._new, self._open = self._open, [], []
        decisions, self._frames = self._frames, []
        for part in parts:
            pause = _pause(part.signal) if part.signal else 0
            if window.seen_until > stop and part.span[1] + pause >= stop and not self._per_frame:
                self._open.append(part)
            elif part.signal or part.span[1] - part.span[0] >= min(_LEAST_GAP, window.sample_count):
                decisions.append(self._decision(part))
        return sorted(decisions, key=lambda decision: decision.sample_start)

    def flush(self) -> list[Decision]:
        """Report the signals that are still going on. Their rest will be reported apart."""
        parts, self._open = self._open, []
        return [self._decision(part) for part in parts]

    def _parts(
        self, whole: _Part, probabilities: np.ndarray, flags: np.ndarray, novelty: float
    ) -> list[_Part]:
        known = evidence(probabilities)
        if self._noise is not None:  # a frame of noise is a pause or a fade, and speaks for nothing
            pauses = probabilities[:, self._noise] > 0.5
            known[pauses] = known[~pauses].mean(axis=0)
            known[:, self._noise] = evidence(np.zeros(1))
        assert whole.signal
        known[:, [_ruled_out(name, whole.signal) for name in self._classes]] = evidence(np.zeros(1))
        novelty, states = min(novelty, 1), smoothed_alarms(flags, min(novelty, 1))
        if whole.signal.symbol_rate:
            smoother = _core.Smoother(len(self._classes), _CHANGE_PENALTY / novelty, len(known))
            states += 2 * np.concatenate([smoother.push(known), smoother.flush()])
        (start, stop), parts = whole.span, []
        for first, last in sorted(
            span for state in np.unique(states) for span in runs(states == state)
        ):
            span = tuple(start + (stop - start) * edge // len(known) for edge in (first, last))
            totals, flagged = (
                known[first:last].sum(axis=0, dtype=np.float64),
                flags[first:last].sum(),
            )
            counts = last - first, int(flagged), bool(states[first] % 2)
            parts.append(_Part(span, whole.signal, whole.context, totals, *counts))  # type: ignore[arg-type]
        return parts

    def _is_fringe(self, part: _Part) -> bool:
        """Nothing fits it, and it lies against a stronger signal: distortion, or the passband."""
        signal = part.signal
        return (
            signal is not None
            and signal.kind is not Kind.BROKEN
            and not self._verdict(part)[1]
            and any(
                other.power > 3 * signal.power
                and overlap(other.span, signal.span) > -4 / signal.bandwidth
                and overlap(other.band, signal.band) > -max(other.bandwidth, signal.bandwidth)
                for other in (each.signal for each in self._new if each.signal)
            )
        )

    def _join(self, part: _Part) -> None:
        for earlier in reversed(self._open):
            if self._continues(earlier, part):
                if part.signal and earlier.signal:
                    earlier.signal = _averaged(earlier, part)
                earlier.span = earlier.span[0], max(earlier.span[1], part.span[1])
                earlier.totals = earlier.totals + part.totals
                earlier.frames, earlier.flags = (
                    earlier.frames + part.frames,
                    earlier.flags + part.flags,
                )
                return
        self._open.append(part)

    def _continues(self, earlier: _Part, part: _Part) -> bool:
        gap, one, other = part.span[0] - earlier.span[1], earlier.signal, part.signal
        if one is None or other is None:
            return one is other and gap == 0
        if Kind.BROKEN in (one.kind, other.kind):
            return one.kind is other.kind and gap == 0
        narrower = min(one.bandwidth, other.bandwidth)
        if overlap(one.band, other.band) < narrower / 2 or gap > _pause(one, other):
            return False
        names = [self._verdict(each)[0] for each in (earlier, part)]
        same = names[0] == names[1] or set(names) <= {FSK, *_FSK_KINDS}
        rates = one.symbol_rate, other.symbol_rate
        if names[0] != UNKNOWN and rates[0] and rates[1] and abs(rates[0] / rates[1] - 1) > 0.05:
            return False
        return same and earlier.attacked == part.attacked

    def _verdict(self, part: _Part) -> tuple[str, float, np.ndarray | None]:
        """The label, its confidence, and every class's probability."""
        if not part.frames:
            return (UNKNOWN, 0.0, None) if part.signal else (NOISE, 1.0, None)
        means = part.totals / part.frames
        chances = posterior(means, part.frames, self._correlation)
        label, confidence = self._classes[int(chances.argmax())], float(chances.max())
        kinds = [self._classes.index(name) for name in _FSK_KINDS if name in self._classes]
        either = float(chances[kinds].sum())
        if (
            len(kinds) == 2
            and either >= confidence
            and chances[kinds].max() < _SURE_OF_FSK * either
        ):
            label, confidence = FSK, either
        if np.exp(means.max()) < _LEAST_SUPPORT or confidence < _LEAST_CONFIDENCE:
            label, confidence = UNKNOWN, 0.0
        return label, confidence, chances

    def _each_frame(
        self, whole: _Part, probabilities: np.ndarray, flags: np.ndarray, length: int, hop: int
    ) -> list[Decision]:
        assert whole.signal
        shared, names = self._decision(whole), label_names(self._classes)
        step = min(1 / whole.signal.output_rate, whole.signal.sample_count / (len(flags) * hop))
        starts = (whole.span[0] + np.arange(len(flags)) * hop * step).astype(np.int64)
        labels, confidences = label_indices(probabilities, self._classes), probabilities.max(axis=1)
        return [
            shared._replace(
                sample_start=start,
                sample_count=max(1, round(length * step)),
                label=names[label],
                confidence=round(confidence, 4),
                attacked=flag if self._has_scores else None,
                frames=1,
                flagged_share=float(flag) if self._has_scores else None,
                time_s=timed(start, whole.context),
            )
            for start, label, confidence, flag in zip(
                starts.tolist(), labels.tolist(), confidences.tolist(), flags.tolist(), strict=True
            )
        ]

    def _decision(self, part: _Part) -> Decision:
        label, confidence, chances = self._verdict(part)
        decision = Decision(
            sample_start=part.span[0],
            sample_count=part.span[1] - part.span[0],
            label=label,
            confidence=round(confidence, 4),
            attacked=part.attacked if self._has_scores else None,
            frames=part.frames,
            flagged_share=round(part.flags / max(part.frames, 1), 4) if self._has_scores else None,
            time_s=timed(part.span[0], part.context),
            frequency_hz=part.context.get("frequency_hz"),
            best_labels=() if chances is None else best_labels(chances, self._classes),
        )
        if (signal := part.signal) is None or signal.kind is Kind.BROKEN:
            return decision
        # Speech and tones can beat like a clock.
        symbol_rate = None if label.startswith(("AM-", "WBFM")) else signal.symbol_rate
        decision = decision._replace(
            snr_db=round(signal.snr_db, 1),
            center_over_sample_rate=round(signal.center, 7),
            bandwidth_over_sample_rate=_four_digits(signal.bandwidth),
            samples_per_symbol=symbol_rate and float(f"{1 / symbol_rate:.5g}"),
        )
        if not (rate := part.context.get("sample_rate")):
            return decision
        return decision._replace(
            frequency_hz=round((decision.frequency_hz or 0) + signal.center * rate, 1),
            bandwidth_hz=_four_digits(signal.bandwidth * rate),
            symbol_rate_hz=symbol_rate and float(f"{symbol_rate * rate:.5g}"),
        )


def _pause(*signals: Signal) -> float:
    """The longest gap, in samples, between parts of one signal."""
    is_speech = all(signal.kind is Kind.SYLLABIC for signal in signals)
    return (_SPEECH_PAUSE if is_speech else _PAUSE) / max(signal.bandwidth for signal in signals)


def _ruled_out(name: str, signal: Signal) -> bool:
    """A frame is too short to show a clock, a carrier or syllables, but the whole signal is not."""
    if name in CONSTELLATIONS:
        return signal.symbol_rate is None
    return signal.kind not in _POSSIBLE_KINDS.get(name, Kind)


def _four_digits(value: float) -> float:
    return float(f"{value:.4g}")


def _averaged(earlier: _Part, later: _Part) -> Signal:
    """Estimates weighted by duration; the symbol rate is the longer part's, if that has one."""
    assert earlier.signal and later.signal
    parts = sorted((earlier, later), key=lambda part: part.span[0] - part.span[1])
    weights = [part.span[1] - part.span[0] for part in parts]
    means = {
        name: float(np.average([getattr(part.signal, name) for part in parts], weights=weights))
        for name in ("center", "bandwidth", "snr_db")
    }
    rate = parts[0].signal.symbol_rate or parts[1].signal.symbol_rate  # type: ignore[union-attr]
    return replace(later.signal, symbol_rate=rate, **means)  # type: ignore[arg-type]
