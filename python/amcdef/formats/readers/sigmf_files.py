"""SigMF pairs and archives.

The sigmf library judges the metadata. Its readers would hold a compressed archive in memory and
skip only the first capture's header, so the samples are streamed here.
"""

import json
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...errors import FileError, within
from ..files import PathLike, reading
from .layout import Capture, Extent, Layout, check_channel, read_extents, warn
from .names import SIGMF_PAIR
from .raw import check_samples, encoding_of, probe

MAX_METADATA_BYTES = 64 << 20
MAX_CAPTURES = 20_000
_MAX_CHANNELS = 1024
_META, _DATA = SIGMF_PAIR
_USED = (
    "core:datatype", "core:sample_rate", "core:num_channels", "core:offset", "core:dataset",
    "core:trailing_bytes", "core:sample_start", "core:frequency", "core:datetime",
    "core:global_index", "core:header_bytes",
)  # fmt: skip

Metadata = dict[str, Any]


def metadata_path(path: PathLike) -> Path | None:
    """The `.sigmf-meta` of a pair that is named by either file."""
    return _sibling(Path(path), _META) if Path(path).suffix.lower() in SIGMF_PAIR else None


def _sibling(path: Path, suffix: str) -> Path:
    if path.suffix.lower() == suffix:
        return path
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def parse_metadata(file: IO[bytes]) -> Metadata:
    """Only the fields that are used must be valid: recorders take liberties with the others."""
    import jsonschema
    import sigmf

    text = file.read(MAX_METADATA_BYTES + 1)
    within("the metadata's size in bytes", len(text), 0, MAX_METADATA_BYTES)
    metadata = json.loads(text)
    if not isinstance(metadata, dict) or not isinstance(metadata.get("global"), dict):
        raise FileError('this is not SigMF metadata: it has no "global" object')
    captures = metadata.get("captures") or []
    within("the number of captures", len(captures), 0, MAX_CAPTURES)
    used = {
        "global": _used(metadata["global"]) | {"core:version": sigmf.__specification__},
        "captures": [_used(capture) for capture in captures],
        "annotations": [],
    }
    try:
        sigmf.validate.validate(used)
    except jsonschema.ValidationError as error:
        where = "/".join(map(str, error.absolute_path)) or "the metadata"
        raise FileError(f"{where} is not valid SigMF: {error.message[:200]}") from error
    return metadata


def _used(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key in _USED and value is not None}


def first_index(metadata: Metadata) -> int:
    """What the metadata calls the file's first sample. Some recorders count from 0 regardless."""
    offset, captures = metadata["global"].get("core:offset") or 0, metadata.get("captures")
    return int(offset) if not captures or captures[0]["core:sample_start"] >= offset else 0


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Metadata, IO[bytes], int]]:
    """The metadata, the samples' bytes and their number."""
    if meta := metadata_path(path):
        with reading(meta, "SigMF metadata file") as file:
            metadata = parse_metadata(file)
            dataset = metadata["global"].get("core:dataset")
            if dataset and Path(dataset).name != dataset:
                raise FileError("core:dataset must name a file in the same folder")
        data = path.with_name(dataset) if dataset else _sibling(path, _DATA)
        if data.exists() and not data.is_file():
            raise FileError(f"{data} is not a regular file")
        with reading(data, "SigMF data file") as file:
            yield metadata, file, data.stat().st_size
        return
    with reading(path, "SigMF archive") as file:
        zipped = file.read(2) == b"PK"
        file.seek(0)
        archive: Any = zipfile.ZipFile(file) if zipped else _tar(file)
        with archive:
            if zipped:
                sizes, extract = {m.filename: m.file_size for m in archive.infolist()}, archive.open
            else:
                sizes, extract = (
                    {m.name: m.size for m in archive if m.isfile()},
                    archive.extractfile,
                )
            # macOS adds a `._` twin of every file that it archives.
            metas = [n for n in sizes if n.endswith(_META) and not Path(n).name.startswith("._")]
            if len(metas) != 1:
                raise FileError(f"it holds {len(metas)} recordings; unpack it and name one")
            metadata = parse_metadata(extract(metas[0]))
            dataset = metadata["global"].get("core:dataset") or Path(metas[0]).stem + _DATA
            member = "".join([*metas[0].rpartition("/")[:2], dataset])
            if member not in sizes:
                raise FileError(f"it lacks the samples, {member!r}")
            yield metadata, extract(member), sizes[member]


def _tar(file: IO[bytes]) -> tarfile.TarFile:
    try:
        return tarfile.open(fileobj=file)
    except tarfile.ReadError as error:  # its message is one line for each compression
        raise FileError("this is not a SigMF archive: it is neither tar nor zip") from error


def sigmf_file(path: PathLike, channel: int | None) -> Layout:
    with _opened(Path(path)) as (metadata, file, size):
        fields = _used(metadata["global"])
        if not (single := encoding_of(fields["core:datatype"])):
            raise FileError(f"{fields['core:datatype']!r} is not a SigMF datatype")
        channels = int(fields.get("core:num_channels", 1))
        within("the number of channels", channels, 1, _MAX_CHANNELS)
        row_bytes, rate = single.row_bytes * channels, fields.get("core:sample_rate")
        listed = [_used(capture) for capture in metadata.get("captures") or []]
        captures = _captures(listed, first_index(metadata), rate)
        extents = _extents(listed, first_index(metadata), row_bytes)
        extents.append((sum(extents[-1]) if extents else 0, size))
        end = size - int(fields.get("core:trailing_bytes", 0))
        extents = [(at, min(length, end - at)) for at, length in extents if length and at < end]
        if channels == 1 and extents and metadata_path(path):
            check_samples(probe(file, *extents[0]), single)
    check_channel(channel, channels)
    if channel is None and channels > 1:
        warn(f"{path} has {channels} channels; reading channel 0. Choose with --channel")
    used = tuple((channel or 0) * single.columns + column for column in single.used)
    encoding = replace(single, columns=single.columns * channels, used=used)

    def chunks() -> Iterator[np.ndarray]:
        with _opened(Path(path)) as (_, file, _):
            yield from encoding.decode(read_extents(file, extents), str(path))

    return Layout(chunks, rate and float(rate), captures, metadata=metadata)


def _extents(listed: list[dict[str, Any]], first: int, row_bytes: int) -> list[Extent]:
    """The samples before each capture's header, and then an empty run where they resume."""
    extents, offset, sample = [], 0, first
    for capture in listed:
        if header := int(capture.get("core:header_bytes", 0)):
            size = (int(capture["core:sample_start"]) - sample) * row_bytes
            extents += [(offset, size), (offset + size + header, 0)]
            offset, sample = offset + size + header, int(capture["core:sample_start"])
    return extents


def _captures(listed: list[dict[str, Any]], first: int, rate: float | None) -> list[Capture]:
    captures, last_index = {0: Capture()}, 0
    previous = captures[0]
    for fields in listed:
        start = int(fields["core:sample_start"]) - first
        index = fields.get("core:global_index", last_index + start - previous.start)
        time_s = _seconds(fields.get("core:datetime", ""))
        if time_s is None and previous.time_s is not None and rate:
            time_s = previous.time_s + (index - last_index) / rate
        previous = captures[start] = Capture(start, fields.get("core:frequency"), time_s)
        last_index = index
    return list(captures.values())


def _seconds(text: str) -> float | None:
    """A date that cannot be read costs only the absolute time."""
    if not text:
        return None
    # Before Python 3.11, `fromisoformat` takes neither Z nor any number of decimals.
    decimals = re.search(r"\.\d+", text)
    try:
        time = datetime.fromisoformat(re.sub(r"\.\d+", "", text).replace("Z", "+00:00"))
        seconds = time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()
    except ValueError:
        warn(f"core:datetime {text[:40]!r} is not an ISO 8601 time, and is left out")
        return None
    return seconds + (float(decimals[0]) if decimals else 0) if seconds >= 0 else None
