"""Wrap your own Torch module, or ONNX file, as a model.

The Python file that you name is run once, here. The model file holds no code. Examples:
  amcdef import net.py:Net my.amcdef --weights net.pt --classes BPSK,QPSK --layout 1x2xL
  amcdef import net.onnx my.amcdef --classes radioml --normalise radioml
"""

import argparse
import ast
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..constants import MODULATIONS
from ..errors import ArgumentError
from . import arguments


def _classes(text: str) -> tuple[str, ...]:
    return MODULATIONS if text == "radioml" else arguments.names(text)


def _keyword(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier():
        raise argparse.ArgumentTypeError(f"{text} is not NAME=VALUE")
    try:
        return name, ast.literal_eval(value)
    except (SyntaxError, ValueError):
        return name, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", help="FILE.py:CLASS, PACKAGE.MODULE:CLASS, or FILE.onnx")
    add("output", help="the model file to write")
    add(
        "--classes",
        type=_classes,
        required=True,
        help="comma-separated, in the order of its outputs; radioml is those 11, sorted",
    )
    add("--weights", help="a Torch module's state_dict, from torch.save or as .safetensors")
    add(
        "--argument",
        type=_keyword,
        action="append",
        metavar="NAME=VALUE",
        help="for the class's constructor; may be repeated",
    )
    add("--outputs", help="logits or probabilities (default: found by trial)")
    add("--profile", help="the simulation for evaluate, explain and aft (default: rml)")

    add = parser.add_argument_group("the input that it was trained on").add_argument
    add(
        "--frame-length",
        type=arguments.count,
        help="samples in a frame (default: an ONNX file's own, or 128)",
    )
    add("--layout", help="a frame's axes, such as 2xL, Lx2 or 1x2xL (default: ONNX's own, or 2xL)")
    add(
        "--normalise",
        default="power",
        help="what is 1 in each frame: power, energy, peak, radioml (the sum of magnitudes), or "
        "standard (each channel's variance, with no mean)",
    )
    add("--scale", type=arguments.number, default=1.0, help="multiplies the normalised frame")
    add("--features", default="iq", help="iq, or amplitude-phase with the phase over pi")


@contextmanager
def _quiet_output() -> Iterator[None]:
    """When Torch cannot compile a network, its C++ prints the whole graph before the error."""
    saved = os.dup(1)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def run(options: argparse.Namespace) -> None:
    from ..formats.files import check_replaceable

    check_replaceable(options.output, "model")
    if (
        ":" in options.source
        and not options.source.lower().endswith(".onnx")
        and not options.weights
    ):
        raise ArgumentError("give the module's trained weights with --weights")

    from ..model.importing import import_model
    from ..model.manifest import CLASSIFIER

    with _quiet_output():
        model = import_model(
            options.source,
            options.classes,
            weights=options.weights,
            arguments=dict(options.argument or ()),
            frame_length=options.frame_length,
            layout=options.layout,
            normalisation=options.normalise,
            scale=options.scale,
            features=options.features,
            outputs=options.outputs,
            profile=options.profile,
        )
    model.save(options.output)
    takes = model.manifest.networks[CLASSIFIER]["features"]
    print(f"Wrote {options.output}: {len(model.classes)} classes from {takes}.")
    print(f"A wrong normalisation shows as poor accuracy: amcdef evaluate {options.output}")
