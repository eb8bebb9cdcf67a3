"""The tuner of `amcdef run`, and its options."""

import argparse
from typing import TYPE_CHECKING

from ..errors import ArgumentError
from . import arguments
from .run_sources import Source

if TYPE_CHECKING:
    from ..blocks.tuner import tuner
    from ..model.model import Model

_SETTINGS = ("center", "bandwidth", "symbol_rate", "export")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "Each value replaces an estimate. Without a sample rate, give it as a share of that."
    add, number = parser.add_argument_group("tuner", about).add_argument, arguments.number
    add(
        "--tuner",
        action=argparse.BooleanOptionalAction,
        help="find, centre and resample signals (default: as the model says; off for sim:)",
    )
    add("--center", type=number, metavar="HZ", help="only this signal: an offset or a frequency")
    add("--bandwidth", type=number, metavar="HZ", help="the signal's width")
    add("--symbol-rate", type=number, metavar="HZ", help="the signal's symbols a second")
    add("--export", metavar="FOLDER", help="write each tuned signal there as cf32")


def open_tuner(options: argparse.Namespace, model: "Model", source: Source) -> "tuner | None":
    """Any of the tuner's options turns it on."""
    named = [name for name in _SETTINGS if getattr(options, name) is not None]
    if named and options.tuner is False:
        raise ArgumentError(f"--{named[0].replace('_', '-')} does not go with --no-tuner")
    is_framed = source.is_simulated or (source.recording and source.recording.layout.holds_frames)
    usual = model.manifest.tuner and not is_framed
    if not (named or usual if options.tuner is None else options.tuner):
        return None
    for name in ("bandwidth", "symbol_rate"):
        if getattr(options, name) == 0:
            raise ArgumentError(f"--{name.replace('_', '-')} must be above zero")
    from ..blocks.tuner import tuner

    settings = (getattr(options, name) for name in _SETTINGS)
    audio = bool(source.recording and source.recording.is_real)
    return tuner(model, source.sample_rate, *settings, live=source.is_live, audio=audio)
