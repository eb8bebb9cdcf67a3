"""Classify a recording, standard input or a simulated stream.

Prints one row for each segment: a run of frames with one label. Examples:
  amcdef run capture.cf32 --sample-rate 200k
  amcdef run sim:QPSK,BPSK --snr 10
  amcdef run sim:QPSK --model paper --attack pgd --psr -10 --threat static
"""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from ..constants import DEFAULT_MODEL, MODULATIONS
from ..errors import ArgumentError, FileError
from . import arguments

if TYPE_CHECKING:
    from ..model.model import Model

_SIMULATED = "sim:"
_SIMULATION_ONLY = ("snr", "profile", "samples", "dwell")
_ATTACK_ONLY = (
    "psr",
    "threat",
    "target",
    "surrogate",
    "duty_cycle",
    "norm",
    "steps",
    "in_band",
    "epsilon",
    "preset",
)
_DWELL = 1 << 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, number, count = parser.add_argument, arguments.number, arguments.count
    add("source", help="a raw I/Q file, - for standard input, or sim:QPSK,BPSK (sim:all for all)")
    add("--model", default=DEFAULT_MODEL, help="a shipped model's name, or a model file")
    add("--format", help="cf32, ci16, ci8 or cu8; if not given, by the extension, or cf32 for -")
    add("--sample-rate", type=number, metavar="HZ", help="gives each segment a time")
    add("--json", action="store_true", help="print one JSON object a line, and nothing else")
    add("--per-frame", action="store_true", help="report every frame, not segments")
    add("--hop", type=count, help="samples from one frame to the next (default: the frame length)")
    add(
        "--squelch", type=number, metavar="DB", help="drop frames below this power; 0 is full scale"
    )
    add("--engine", default="auto", help="onnx or torch; auto is onnx unless on a GPU")
    arguments.add_device(parser, "cpu")
    arguments.add_seed(parser)

    group = parser.add_argument_group("simulation")
    arguments.add_profile(group, None)
    add = group.add_argument
    add("--snr", type=number, metavar="DB", help="signal-to-noise ratio (default: 15)")
    add("--dwell", type=count, help=f"samples of each modulation in turn (default: {_DWELL})")
    add("--samples", type=count, help="length of the stream (default: one turn of each)")

    group = parser.add_argument_group("attack, added to the frames inside the receiver")
    add = group.add_argument
    add("--attack", help="fgsm, bim, pgd, cw, universal, noise or square")
    add("--psr", type=number, metavar="DB", help="perturbation-to-signal ratio (default: -15)")
    add("--threat", help="adaptive (the default), static, transfer or over-the-air")
    add("--duty-cycle", type=number, help="attack this share of every 1024 frames (default: 1)")
    add("--epsilon", type=number, help="a bound in the samples' own units, instead of --psr")
    add("--preset", help="shap-aft: that paper's attack, with --epsilon on amplitude and phase")
    add("--steps", type=count, help="steps of the attack (default: the attack's own)")
    arguments.add_attack_options(group)


def _check(options: argparse.Namespace) -> None:
    simulated = options.source.startswith(_SIMULATED)
    needs = [(name, "a sim: source") for name in _SIMULATION_ONLY if not simulated]
    needs += [(name, "--attack") for name in _ATTACK_ONLY if not options.attack]
    needs += [("format", "a file or standard input")] * simulated
    for name, needed in needs:
        if getattr(options, name) is not None:
            raise ArgumentError(f"--{name.replace('_', '-')} needs {needed}")
    if options.psr is not None and (options.epsilon is not None or options.preset):
        raise ArgumentError("--psr goes with neither --epsilon nor --preset")
    if options.sample_rate is not None and options.sample_rate <= 0:
        raise ArgumentError("--sample-rate must be above zero")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _simulated_source(options: argparse.Namespace, model: "Model") -> Any:
    from ..blocks.rml_source import rml_source
    from ..formats.dataset import class_indices

    names = arguments.names(options.source.removeprefix(_SIMULATED))
    names, dwell = MODULATIONS if names == ("all",) else names, options.dwell or _DWELL
    source = rml_source(
        names,
        15 if options.snr is None else options.snr,
        seed=options.seed,
        dwell=dwell,
        samples=options.samples or dwell * len(names),
        **_given(profile=options.profile),
    )
    if options.attack:
        class_indices(names, model.classes)
    return source


def _injector(options: argparse.Namespace, model: "Model", labels: bool) -> Any:
    from ..blocks.perturbation_injector import perturbation_injector

    settings = {name: getattr(options, name) for name in _ATTACK_ONLY[1:]}
    return perturbation_injector(
        model,
        options.attack,
        seed=options.seed,
        labels=labels,
        **_given(psr_db=options.psr, **settings),
    )


def run(options: argparse.Namespace) -> None:
    _check(options)
    from ..blocks.command import Receiver
    from ..blocks.recording_source import recording_source
    from ..model.model import load_model
    from ..signals.channel import SAMPLE_RATE

    model = load_model(options.model, engine=options.engine, device=options.device)
    simulated = options.source.startswith(_SIMULATED)
    if simulated:
        source, name = _simulated_source(options, model), "the simulated stream"
    else:
        source = recording_source(options.source, options.format)
        name = source.recording.name
    receiver = Receiver(
        source,
        model,
        _injector(options, model, simulated) if options.attack else None,
        labels=simulated,
        hop=options.hop,
        squelch_db=options.squelch,
        sample_rate=options.sample_rate or (SAMPLE_RATE if simulated else None),
        output_format="json" if options.json else "table",
        per_frame=options.per_frame,
        report_interval_s=1.0 if not simulated and source.recording.is_live else None,
    )
    try:
        receiver.run_to_end()
    finally:
        for line in receiver.summary():
            print(line, file=sys.stderr if options.json else sys.stdout)
    if (samples := receiver.slicer.samples_read) < model.frame_length:
        found = f"has only {samples} samples" if samples else "is empty"
        raise FileError(f"{name} {found}; a frame takes {model.frame_length} samples")
    if not receiver.slicer.frames_made:
        print("amcdef: every frame was below the squelch", file=sys.stderr)
