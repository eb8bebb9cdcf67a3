"""The sources of `amcdef run`, and their options."""

import argparse
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..constants import MODULATIONS
from ..errors import ArgumentError
from . import arguments

if TYPE_CHECKING:
    from ..blocks.radio_gate import RadioGate
    from ..formats.recordings import Recording
    from ..model.model import Model

SIMULATED, SOAPY, ZMQ, FILE = "sim:", "soapy:", "zmq:", "file"
_NEEDS = {
    ("snr", "profile", "dwell"): ((SIMULATED,), "a sim: source"),
    ("format", "channel"): ((FILE,), "a file or standard input"),
    ("gain", "antenna"): ((SOAPY,), "a soapy: source"),
    ("timeout",): ((SOAPY, ZMQ), "a soapy: or zmq: source"),
    ("frequency",): ((FILE, SOAPY, ZMQ), "a recording or a radio"),
}
_DWELL = 1 << 16


@dataclass(frozen=True)
class Source:
    block: Any
    name: str
    sample_rate: float | None = None  # if it is known before the stream's tags say
    is_simulated: bool = False
    is_live: bool = False
    gate: "RadioGate | None" = None
    recording: "Recording | None" = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    number, count = arguments.number, arguments.count
    parser.add_argument(
        "source",
        help="a recording (raw I/Q, WAV, .npy or SigMF), - for standard input, "
        "soapy:driver=rtlsdr, zmq:tcp://127.0.0.1:5555, or sim:QPSK,BPSK (sim:all for all)",
    )
    group = parser.add_argument_group("recordings and radios")
    add = group.add_argument
    add("--format", help="cf32, ci16, ci8, cu8, wav or npy; if not given, by the name; cf32 for -")
    add("--channel", type=int, metavar="N", help="which of a recording's channels, from 0")
    add("--sample-rate", type=number, metavar="HZ", help="sets a radio's rate, overrides a file's")
    add("--frequency", type=number, metavar="HZ", help="tunes a radio, overrides a file's centre")
    add("--gain", type=number, metavar="DB", help="a radio's gain (default: automatic)")
    add("--antenna", help="a radio's antenna port")
    add(
        "--timeout", type=number, metavar="S", help="fail if a radio is silent so long (default: 5)"
    )
    add = group.add_mutually_exclusive_group().add_argument
    add("--samples", type=count, help="stop after so many (default for sim: one dwell of each)")
    add("--duration", type=number, metavar="S", help="stop after so many seconds of signal")

    group = parser.add_argument_group("simulation")
    arguments.add_profile(group, None)
    add = group.add_argument
    add("--snr", type=number, metavar="DB", help="signal-to-noise ratio (default: 15)")
    add("--dwell", type=count, help=f"samples of each modulation in turn (default: {_DWELL})")


def kind_of(options: argparse.Namespace) -> str:
    return next((kind for kind in (SIMULATED, SOAPY, ZMQ) if options.source.startswith(kind)), FILE)


def check(options: argparse.Namespace) -> None:
    for names, (kinds, needed) in _NEEDS.items():
        for name in names:
            if getattr(options, name) is not None and kind_of(options) not in kinds:
                raise ArgumentError(f"--{name} needs {needed}")
    for name in ("sample_rate", "duration", "timeout"):
        if (value := getattr(options, name)) is not None and not 0 < value <= 1e12:
            raise ArgumentError(f"--{name.replace('_', '-')} must be above zero and at most 1e12")


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def open_source(options: argparse.Namespace, model: "Model") -> Source:
    if (kind := kind_of(options)) == FILE:
        return _recording(options)
    return _simulation(options, model) if kind == SIMULATED else _radio(options, model)


def _length(options: argparse.Namespace, sample_rate: float | None) -> int | None:
    if options.duration is None:
        return options.samples
    if not sample_rate:
        raise ArgumentError("--duration needs --sample-rate, since the source does not state it")
    return max(1, round(options.duration * sample_rate))


def _recording(options: argparse.Namespace) -> Source:
    from ..blocks.recording_source import recording_source

    block = recording_source(
        options.source,
        options.format,
        options.sample_rate,
        options.frequency,
        channel=options.channel,
    )
    recording = block.recording
    block.set_length(_length(options, recording.sample_rate))
    return Source(
        block, recording.name, recording.sample_rate, is_live=recording.is_live, recording=recording
    )


def _radio(options: argparse.Namespace, model: "Model") -> Source:
    from ..blocks.radio_gate import RadioGate

    address, tuning = options.source.partition(":")[2], (options.sample_rate, options.frequency)
    limits = given(samples=options.samples, duration_s=options.duration, silence_s=options.timeout)
    if kind_of(options) == SOAPY:
        from ..blocks.soapy_source import soapy_source

        block = soapy_source(address, *tuning, options.gain, options.antenna)
        rate = block.get_sample_rate(0) or None
    else:
        from ..blocks.zmq_source import ZmqSource

        block, rate = ZmqSource(address, *tuning), options.sample_rate
        limits["can_wait"] = block.can_wait
    gate = RadioGate(options.source, model.frame_length, **limits)
    return Source(block, options.source, rate, is_live=True, gate=gate)


def _simulation(options: argparse.Namespace, model: "Model") -> Source:
    from ..blocks.rml_source import rml_source
    from ..formats.dataset import class_indices
    from ..signals.channel import SAMPLE_RATE

    names = arguments.names(options.source.removeprefix(SIMULATED))
    names, dwell = MODULATIONS if names == ("all",) else names, options.dwell or _DWELL
    rate = options.sample_rate or SAMPLE_RATE
    block = rml_source(
        names,
        15 if options.snr is None else options.snr,
        seed=options.seed,
        dwell=dwell,
        samples=_length(options, rate) or dwell * len(names),
        **given(profile=options.profile),
    )
    if options.attack:
        class_indices(names, model.classes)
    return Source(block, "the simulated stream", rate, is_simulated=True)
