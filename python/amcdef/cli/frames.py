"""Choosing the frames that `evaluate` and `explain` work on."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..constants import MODULATIONS, NOISE
from ..errors import ArgumentError
from . import arguments

if TYPE_CHECKING:
    from ..formats.dataset import Dataset
    from ..model.model import Model

# Far from the small seeds that training and `generate` use, so that test frames are new.
_TEST_STREAM, _PRACTICE_STREAM = 1 << 20, 1 << 21


def add_arguments(parser: argparse.ArgumentParser, snrs: str, frames: int) -> None:
    group = parser.add_argument_group("frames")
    add = group.add_argument
    add("--data", help="a data set; a model's own training file gives only its test part")
    arguments.add_profile(group, None, "the first model's")
    add("--classes", type=arguments.names, help="names, comma-separated (default: all)")
    add(
        "--snr",
        type=arguments.levels,
        help=f"dB: a list or FIRST:LAST:STEP (default: {snrs}; all in --data)",
    )
    add("--frames", type=arguments.count, default=frames, help="most frames of each class and SNR")
    parser.set_defaults(simulated_snrs=arguments.levels(snrs))


def chosen_frames(
    options: argparse.Namespace, models: Sequence["Model"]
) -> tuple["Dataset", "Dataset", str]:
    """Test frames, other frames like them for an attacker to practise on, and their source."""
    if options.data and options.profile:
        raise ArgumentError("give --data or --profile, not both")
    test, practice, source = (_stored if options.data else _simulated)(options, models)
    for model in models:
        model.fitted(test)
    return test, practice, source


def _simulated(
    options: argparse.Namespace, models: Sequence["Model"]
) -> tuple["Dataset", "Dataset", str]:
    from ..training.data import generate
    from ..training.provenance import simulated_profile

    profile = options.profile or simulated_profile(models[0])
    if profile is None:
        raise ArgumentError(
            f"{models[0].name} was not trained on simulation; give --data or --profile"
        )
    classes = (
        options.classes or [name for name in models[0].classes if name != NOISE] or MODULATIONS
    )
    size = classes, options.snr or options.simulated_snrs, options.frames
    test, practice = (
        generate(
            *size, profile=profile, seed=(options.seed, stream), frame_length=models[0].frame_length
        )
        for stream in (_TEST_STREAM, _PRACTICE_STREAM)
    )
    return test, practice, f"the simulated profile {profile}"


def _stored(
    options: argparse.Namespace, models: Sequence["Model"]
) -> tuple["Dataset", "Dataset", str]:
    import numpy as np

    from ..formats.loading import load_dataset
    from ..training.provenance import earlier_split

    whole, source = load_dataset(options.data, models[0].frame_length), Path(options.data).name
    test = practice = whole
    if split := earlier_split(models, whole):
        practice, _, test = whole.split(*split)
        source = f"the test part of {source}"

    def narrowed(data: "Dataset") -> "Dataset":
        if options.snr:
            data = data[np.isin(np.rint(data.snr_db), np.rint(options.snr))]
        return data.select(options.classes)

    test = narrowed(test).sample(options.frames, options.seed).loaded()
    practice = narrowed(practice).sample(2 * options.frames, options.seed + 1).loaded()
    unseen = ~np.isin(
        practice.frames[:, 0] + practice.frames[:, -1], test.frames[:, 0] + test.frames[:, -1]
    )
    # With nothing left over, the attacker practises on the test frames, which only helps it.
    return test, practice[unseen] if unseen.sum() > len(test) / 4 else test, source
