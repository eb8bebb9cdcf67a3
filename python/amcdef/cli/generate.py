"""Write a simulated data set.

Example:
  amcdef generate set.npz --profile rml2016 --snr -20:18:2 --frames 1000
"""

import argparse

from ..constants import FRAME_LENGTH, MODULATIONS
from . import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("output", help="the .npz file to write")
    arguments.add_profile(parser)
    add("--classes", type=arguments.names, help="comma-separated; all 11 modulations if not given")
    add("--snr", type=arguments.levels, default="-20:18:2", help="dB: a list, or FIRST:LAST:STEP")
    add("--frames", type=arguments.count, default=1000, help="frames for each class and SNR")
    add("--frame-length", type=arguments.count, default=FRAME_LENGTH, help="samples in a frame")
    arguments.add_seed(parser)


def run(options: argparse.Namespace) -> None:
    from ..formats.files import check_replaceable
    from ..training.data import generate

    check_replaceable(options.output, "data set")
    dataset = generate(
        options.classes or MODULATIONS,
        options.snr,
        options.frames,
        profile=options.profile,
        seed=options.seed,
        frame_length=options.frame_length,
    )
    dataset.save(options.output)
    print(
        f"Wrote {options.output}: {len(dataset):,} frames, "
        f"{len(dataset.classes)} classes at {len(options.snr)} SNRs"
    )
