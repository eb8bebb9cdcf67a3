"""The spectrogram with a labelled box around each signal."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ...constants import NOISE
from ...errors import ArgumentError
from ..files import PathLike, atomic_write, check_writable
from ..records import Decision
from .signals import join
from .spectrogram import BINS, Spectrogram
from .table import printable

MAX_BOXES = 500
_KINDS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_MAX_LABELS = 80
_MAX_RANGE_DB, _LEAST_RANGE_DB = 80, 20
_CLEAN, _ATTACKED = "#ffffff", "#ff5c5c"


class Picture:
    """Collects signals, keeping the longest, while `spectrogram` is fed the samples."""

    def __init__(self, path: PathLike, title: str) -> None:
        self.path, self.spectrogram, self._title = Path(path), Spectrogram(), title
        if self.path.suffix.lower() not in _KINDS:
            raise ArgumentError(f"the spectrogram's name must end in one of {', '.join(_KINDS)}")
        check_writable(path)
        self._rows: list[Decision] = []

    def write(self, decisions: list[Decision]) -> None:
        for decision in decisions:
            if decision.label != NOISE:
                join(self._rows, decision)
        if len(self._rows) > 4 * MAX_BOXES:  # the latest may yet grow
            self._rows[:-MAX_BOXES] = _longest(self._rows[:-MAX_BOXES])

    def close(self) -> None:
        pass

    def save(self) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        figure = Figure((13, 6.5), dpi=120, layout="constrained")
        FigureCanvasAgg(figure)  # or measuring each label would make, and keep, a canvas
        axes = figure.subplots()
        axes.set_title(printable(self._title), loc="left", parse_math=False)
        scales = _Scales(self.spectrogram)
        self._draw_power(figure, axes, scales)
        boxes = [(row, _draw_box(axes, row, scales)) for row in _longest(self._rows)]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # in a file's name
            figure.draw_without_rendering()
            _draw_labels(axes, boxes[:_MAX_LABELS])
            with atomic_write(self.path) as file:
                figure.savefig(file, format=self.path.suffix[1:].lower())

    def _draw_power(self, figure: Any, axes: Any, scales: "_Scales") -> None:
        spectrogram = self.spectrogram
        power = spectrogram.decibels()
        known = power[np.isfinite(power)]
        low, high = np.percentile(known, [10, 99.99]) if known.size else (-_MAX_RANGE_DB, 0)
        low, high = max(low, high - _MAX_RANGE_DB), max(high, low + _LEAST_RANGE_DB)
        edges = [scales.y(edge - 0.5 / BINS) for edge in (-0.5, 0.5)]
        extent = 0, scales.x(power.shape[1] * spectrogram.width), *edges
        image = axes.imshow(
            np.maximum(power, low).astype(np.float32),
            vmin=low,
            vmax=high,
            extent=extent,
            origin="lower",
            aspect="auto",
        )
        figure.colorbar(image, label="power (dBFS)", pad=0.01)
        axes.set(xlabel=scales.x_label, ylabel=scales.y_label, facecolor="0.3")
        axes.set(xlim=(0, scales.x(spectrogram.end)), ylim=scales.band)
        axes.ticklabel_format(useOffset=False)


class _Scales:
    """From samples and shares of the sample rate to the best units that are known."""

    def __init__(self, spectrogram: Spectrogram) -> None:
        rate, centre = spectrogram.sample_rate, spectrogram.frequency_hz
        self._rate, self._centre, self._unit = rate or 1, (centre or 0) * bool(rate), 1.0
        self.x_label, self.y_label = "sample", "frequency / sample rate"
        if rate:
            top = abs(self._centre) + rate / 2
            self._unit, name = (1e6, "MHz") if top >= 1e6 else (1e3, "kHz")
            what = "frequency" if centre is not None or spectrogram.is_real else "offset"
            self.x_label, self.y_label = "time (s)", f"{what} ({name})"
        self.band = self.y(0 if spectrogram.is_real else -0.5), self.y(0.5)

    def x(self, sample: float) -> float:
        return sample / self._rate

    def y(self, share: float) -> float:
        return (self._centre + share * self._rate) / self._unit


def _longest(rows: list[Decision]) -> list[Decision]:
    return sorted(rows, key=lambda row: -row.sample_count)[:MAX_BOXES]


def _colour(row: Decision) -> str:
    return _ATTACKED if row.attacked else _CLEAN


def _draw_box(axes: Any, row: Decision, scales: _Scales) -> Any:
    from matplotlib.patches import Rectangle

    low, high = scales.band
    if row.center_over_sample_rate is not None:
        half = max(row.bandwidth_over_sample_rate or 0, 4 / BINS) / 2
        low, high = (scales.y(row.center_over_sample_rate + side * half) for side in (-1, 1))
    corner, length = (scales.x(row.sample_start), low), scales.x(row.sample_count)
    return axes.add_patch(Rectangle(corner, length, high - low, fill=False, ec=_colour(row)))


def _draw_labels(axes: Any, boxes: list[tuple[Decision, Any]]) -> None:
    """Each goes above its box, or as little lower as leaves it clear of those before it."""
    taken: list[Any] = []
    for row, box in boxes:
        text = f"{printable(row.label)} {row.confidence:.2f}" + " attacked" * bool(row.attacked)
        label = axes.text(0, 0, text, color=_colour(row), size=9, va="bottom", parse_math=False)
        label.set(bbox={"fc": "black", "alpha": 0.65, "lw": 0, "pad": 1}, in_layout=False)
        size, around, frame = label.get_window_extent(), box.get_window_extent(), axes.bbox
        step = size.height + 5
        left, top = (
            min(around.x0 + 3, frame.x1 - size.width - 3),
            min(around.y1 + 4, frame.y1 - step),
        )
        for bottom in np.arange(top, max(frame.y0, around.y0 - 2 * step), -step):
            place = size.translated(left - size.x0, bottom - size.y0).padded(2)
            if not any(place.overlaps(other) for other in taken):
                label.set_position(axes.transData.inverted().transform((left, bottom)))
                taken.append(place)
                break
        else:
            label.remove()
