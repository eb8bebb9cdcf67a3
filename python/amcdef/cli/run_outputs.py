"""Where `amcdef run` puts its results, and the options for that."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .run_sources import Source

_LIVE_REPORT_S = 1.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--json", action="store_true", help="print one JSON object a line, and nothing else")
    add("--per-frame", action="store_true", help="report every frame, not segments")
    add("--csv", metavar="PATH", help="add the results to this file")
    add("--annotate", action="store_true", help="write SigMF annotations beside the recording")
    add("--annotate-to", metavar="PATH", help="write them to this .sigmf-meta instead")
    add("--publish", metavar="ADDRESS", help="send JSON on a ZMQ PUB socket; a port is on loopback")
    add("--spectrogram", metavar="PATH", help="draw the signals in a .png, .svg, .pdf or .jpg")


class Outputs:
    """Checks every destination before the run. With `tuned`, the tuner's estimates will come."""

    def __init__(self, options: argparse.Namespace, source: Source, tuned: bool = False) -> None:
        self._annotations = self._picture = None
        writers: list[Any] = []
        text = "json" if options.json else "table"
        if options.annotate or options.annotate_to:
            from ..formats.results.annotations import Annotations

            writers.append(annotations := Annotations(source.recording, options.annotate_to))
            self._annotations = annotations
        if options.spectrogram:
            from ..formats.results.picture import Picture

            title = Path(source.name).name if source.recording else source.name
            writers.append(picture := Picture(options.spectrogram, title))
            self._picture = picture
        if source.is_live and text == "table" and not options.per_frame and sys.stdout.isatty():
            from ..formats.results.live_table import LiveTable

            writers.append(LiveTable(tuned, source.gate.status if source.gate else str))
            text = "none"
        self._is_live = source.is_live
        self.receiver_options = {
            "output_format": text,
            "per_frame": options.per_frame,
            "report_interval_s": _LIVE_REPORT_S if source.is_live else None,
            "csv_path": options.csv,
            "publish": options.publish,
            "tuned": tuned,
            "writers": writers,
            "spectrogram": self._picture and self._picture.spectrogram,
        }

    @contextmanager
    def saved(self) -> Iterator[None]:
        """Writes the whole-file results after the run inside.

        A file's run that is cut short leaves the earlier ones. A live one cannot be run again,
        and Ctrl-C is its usual end, so what it has is written.
        """
        finished = False
        try:
            yield
            finished = True
        finally:
            if finished or self._is_live:
                if self._annotations and (finished or self._annotations.has_signals):
                    self._annotations.save()
                if self._picture and self._picture.spectrogram.end:
                    self._picture.save()
