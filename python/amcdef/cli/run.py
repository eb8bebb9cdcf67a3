"""Classify a recording, a radio, standard input or a simulated stream.

Prints one row for each signal, or for each run of frames with one label. Examples:
  amcdef run capture.wav
  amcdef run capture.cf32 --sample-rate 200k --model rml
  amcdef run capture.sigmf-meta --annotate --spectrogram capture.png
  amcdef run soapy:driver=rtlsdr --frequency 433.92M --sample-rate 2.4M
  amcdef run sim:QPSK,BPSK --snr 10
  amcdef run sim:QPSK --model paper --attack pgd --psr -10 --threat static
"""

import argparse
import ctypes
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..constants import AIR_MODEL, DEFAULT_MODEL
from ..errors import ArgumentError, FileError
from . import arguments, run_outputs, run_sources, run_tuning

if TYPE_CHECKING:
    from ..model.model import Model

_HEAP_SETTINGS = {-8: 1, -3: 1 << 25, -1: 1 << 27}  # M_ARENA_MAX, _MMAP_ and _TRIM_THRESHOLD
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, number, count = parser.add_argument, arguments.number, arguments.count
    add(
        "--model",
        help=f"a shipped name or a file (default: {AIR_MODEL}; {DEFAULT_MODEL} for sim:, "
        "unless its profile is air)",
    )
    add("--hop", type=count, help="samples from one frame to the next (default: the frame length)")
    add(
        "--squelch", type=number, metavar="DB", help="drop frames below this power; 0 is full scale"
    )
    add(
        "--engine",
        default="auto",
        help="int8, onnx or torch; auto or fast picks the fastest that fits",
    )
    arguments.add_device(parser, "cpu")
    arguments.add_seed(parser)
    run_sources.add_arguments(parser)
    run_tuning.add_arguments(parser)
    run_outputs.add_arguments(parser)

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
    run_sources.check(options)
    for name in () if options.attack else _ATTACK_ONLY:
        if getattr(options, name) is not None:
            raise ArgumentError(f"--{name.replace('_', '-')} needs --attack")
    if options.psr is not None and (options.epsilon is not None or options.preset):
        raise ArgumentError("--psr goes with neither --epsilon nor --preset")


def _injector(options: argparse.Namespace, model: "Model", labels: bool) -> Any:
    from ..blocks.perturbation_injector import perturbation_injector

    settings = {name: getattr(options, name) for name in _ATTACK_ONLY[1:]}
    return perturbation_injector(
        model,
        options.attack,
        seed=options.seed,
        labels=labels,
        **run_sources.given(psr_db=options.psr, **settings),
    )


def _keep_one_heap() -> None:
    """Or glibc hoards freed memory for each thread, yet maps the tuner's arrays anew each time."""
    with suppress(AttributeError):  # other C libraries have no such settings
        for setting in _HEAP_SETTINGS.items():
            ctypes.CDLL(None).mallopt(*setting)


def run(options: argparse.Namespace) -> None:
    _check(options)
    _keep_one_heap()
    from ..blocks.command import Receiver
    from ..model.model import load_model

    is_radioml = run_sources.kind_of(options) == run_sources.SIMULATED and options.profile != "air"
    name = options.model or (DEFAULT_MODEL if is_radioml else AIR_MODEL)
    model = load_model(name, engine=options.engine, device=options.device)
    source = run_sources.open_source(options, model)
    tuner = run_tuning.open_tuner(options, model, source)
    labels = source.is_simulated and not tuner
    outputs = run_outputs.Outputs(options, source, tuned=bool(tuner))
    receiver = Receiver(
        source.block,
        model,
        _injector(options, model, labels) if options.attack else None,
        labels=labels,
        hop=options.hop,
        squelch_db=options.squelch,
        sample_rate=source.sample_rate,
        gate=source.gate,
        tuner=tuner,
        **outputs.receiver_options,
    )
    with outputs.saved():
        try:
            receiver.run_to_end()
        finally:
            for line in receiver.summary():
                print(line, file=sys.stderr if options.json else sys.stdout)
        if (samples := receiver.samples_read) < model.frame_length:
            found = f"has only {samples} samples" if samples else "is empty"
            raise FileError(f"{source.name} {found}; a frame takes {model.frame_length} samples")
    if not receiver.slicer.frames_made and options.squelch is not None:
        print("amcdef: every frame was below the squelch", file=sys.stderr)
