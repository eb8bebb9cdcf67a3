"""Decisions as SigMF annotations, beside the user's own."""

import copy
import json
import math
from pathlib import Path
from typing import Any

from ...constants import NOISE
from ...errors import ArgumentError, FileError
from ..files import PathLike, check_writable, reading, write_text
from ..readers.raw import is_stream
from ..readers.sigmf_files import Metadata, first_index, metadata_path, parse_metadata
from ..recordings import Recording
from ..records import Decision
from . import table
from .signals import join

GENERATOR = "gr-amcdef"
MAX_ANNOTATIONS = 50_000
_EXTENSION = {"name": "amcdef", "version": "1.0.0", "optional": True}
_IN_CORE_FIELDS = ("sample_start", "sample_count", "label", "time_s")


class Annotations:
    """Collects signals, and on `save` replaces those of an earlier run.

    They go to `path`, or else into a SigMF pair's own metadata, or else into `FILE.sigmf-meta`.
    """

    def __init__(self, recording: Recording | None, path: PathLike | None = None) -> None:
        self._recording = None if not recording or is_stream(recording.path) else recording
        if path is None:
            if self._recording is None:
                raise ArgumentError("--annotate needs a file; for a stream, give --annotate-to")
            source = self._recording.path
            own = metadata_path(source) if self._recording.layout.metadata else None
            path = own or f"{source}.sigmf-meta"
        self.path, self._rows = Path(path), list[Decision]()
        if self.path.suffix.lower() != ".sigmf-meta":
            raise ArgumentError(f"the annotations' file must be named *.sigmf-meta, not {path}")
        check_writable(self.path)
        self._metadata()  # so that a damaged file is refused before the run

    @property
    def has_signals(self) -> bool:
        return bool(self._rows)

    def write(self, decisions: list[Decision]) -> None:
        for decision in decisions:
            if decision.label != NOISE:
                join(self._rows, decision)
        if len(self._rows) > MAX_ANNOTATIONS:
            raise FileError(f"{self.path} would take more than {MAX_ANNOTATIONS:,} annotations")

    def close(self) -> None:
        pass

    def save(self) -> None:
        metadata = self._metadata()  # afresh, since its owner may have edited it meanwhile
        kept = [a for a in metadata["annotations"] if a.get("core:generator") != GENERATOR]
        ours = [_annotation(row, first_index(metadata)) for row in self._rows]
        metadata["annotations"] = sorted(kept + ours, key=lambda a: a["core:sample_start"])
        extensions = metadata["global"].setdefault("core:extensions", [])
        if not any(extension["name"] == _EXTENSION["name"] for extension in extensions):
            extensions.append(_EXTENSION)
        text = json.dumps(metadata, indent=4, ensure_ascii=False) + "\n"
        # Half of a surrogate pair goes back as the escape that it came from.
        write_text(self.path, text.encode(errors="backslashreplace").decode())

    def _metadata(self) -> Metadata:
        if self.path.exists():
            with reading(self.path, "SigMF metadata file") as file:
                metadata = parse_metadata(file)
        else:
            metadata = self._describe()
        for section in ("captures", "annotations"):
            metadata[section] = metadata.get(section) or []
        extensions = metadata["global"].get("core:extensions", [])
        if not _all_have(metadata["annotations"], "core:sample_start", int | float):
            raise FileError(f"{self.path}: every annotation must have a core:sample_start")
        if not _all_have(extensions, "name", str):
            raise FileError(f"{self.path}: core:extensions must be a list of named extensions")
        return metadata

    def _describe(self) -> Metadata:
        """New metadata, which points at the samples if SigMF can."""
        import sigmf

        fields: dict[str, Any] = {"core:datatype": "cf32_le", "core:metadata_only": True}
        capture: dict[str, Any] = {"core:sample_start": 0}
        metadata: Metadata = {"global": fields, "captures": [capture]}
        if recording := self._recording:
            layout, source = recording.layout, Path(recording.path)
            if layout.metadata:
                metadata = copy.deepcopy(layout.metadata)
                fields = metadata["global"]
                fields.pop("core:dataset", None)
                fields["core:metadata_only"] = True
            elif layout.datatype and layout.extent and self.path.parent.samefile(source.parent):
                del fields["core:metadata_only"]
                fields |= {"core:datatype": layout.datatype, "core:dataset": source.name}
                if header := layout.extent[0]:
                    capture["core:header_bytes"] = header
                if trailing := source.stat().st_size - sum(layout.extent):
                    fields["core:trailing_bytes"] = trailing
            if recording.sample_rate:
                fields["core:sample_rate"] = recording.sample_rate
            if recording.frequency_hz is not None:
                capture["core:frequency"] = recording.frequency_hz
        fields.setdefault("core:version", sigmf.__specification__)
        return metadata


def _all_have(items: Any, key: str, kind: Any) -> bool:
    return isinstance(items, list) and all(
        isinstance(item, dict) and isinstance(item.get(key), kind) for item in items
    )


def _annotation(d: Decision, first: int) -> dict[str, Any]:
    estimates = (
        cell(d) for cell in (table.frequency, table.bandwidth, table.symbol_rate, table.snr)
    )
    notes = [f"confidence {d.confidence:.2f}", *(text for text in estimates if text != "-")]
    annotation: dict[str, Any] = {
        "core:sample_start": first + d.sample_start,
        "core:sample_count": d.sample_count,
        "core:label": d.label,
        "core:comment": ", ".join(notes + ["attacked"] * bool(d.attacked)),
        "core:generator": GENERATOR,
    }
    if d.frequency_hz is not None and d.bandwidth_hz is not None:
        annotation["core:freq_lower_edge"] = d.frequency_hz - d.bandwidth_hz / 2
        annotation["core:freq_upper_edge"] = d.frequency_hz + d.bandwidth_hz / 2
    for name, value in d._asdict().items():
        known = math.isfinite(value) if isinstance(value, float) else value not in (None, ())
        if known and name not in _IN_CORE_FIELDS:
            annotation[f"amcdef:{name}"] = value
    return annotation
