"""Train a classifier, on fresh simulation or on a data set.

A run that is interrupted resumes when the same command is given again. Examples:
  amcdef train my.amcdef
  amcdef train my.amcdef --data RML2016.10a_dict.pkl --network shap-aft --batch-size 128
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..constants import FRAME_LENGTH, MODULATIONS, SIMULATED_CLASSES
from ..errors import ArgumentError
from . import arguments

if TYPE_CHECKING:
    from ..training.data import TrainingData

_SIMULATION_ONLY = ("profile", "snr", "frames_per_epoch", "frame_length")
_FILE_ONLY = ("min_snr", "split")
_USUAL_SNRS = {"rml": (-6.0, 40.0), "rml2016": (-10.0, 18.0)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = arguments.count
    parser.add_argument("output", help="the model file to write, usually NAME.amcdef")
    parser.add_argument("--network", default="compact", help="compact or shap-aft")
    parser.add_argument(
        "--classes",
        type=arguments.names,
        help="comma-separated; if not given, all that the data has, and noise for the profile rml",
    )

    group = parser.add_argument_group("simulated data, used unless --data is given")
    arguments.add_profile(group, None)
    add = group.add_argument
    add("--snr", type=arguments.span, help="LOW:HIGH in dB (default: -6:40; rml2016, -10:18)")
    add("--frames-per-epoch", type=count, help="new frames in each epoch (default: 100000)")
    add("--frame-length", type=count, help=f"samples in a frame (default: {FRAME_LENGTH})")

    add = parser.add_argument_group("stored data").add_argument
    add("--data", help="a data set from `amcdef generate`, or a RadioML pickle")
    add("--min-snr", type=arguments.number, help="leave out frames below this SNR label")
    add("--split", type=arguments.shares, help="training:validation:test (default: 6:2:2)")

    group = parser.add_argument_group("training")
    add = group.add_argument
    add("--epochs", type=count, default=30, help="most epochs to train")
    add("--batch-size", type=count, default=512, help="frames in a step")
    add("--learning-rate", type=arguments.number, default=5e-3, help="peak learning rate")
    add("--patience", type=int, default=15, help="stop after so many epochs with no gain; 0 never")
    add("--optimizer", default="muon", help="muon or adam")
    add("--precision", default="auto", help="float32, bfloat16, or auto: bfloat16 where it is fast")
    arguments.add_device(group)
    arguments.add_seed(group)


def _data(options: argparse.Namespace) -> "TrainingData":
    from ..formats.dataset import DEFAULT_SPLIT
    from ..training.data import SimulatedData, StoredData

    for name in _SIMULATION_ONLY if options.data else _FILE_ONLY:
        if getattr(options, name) is not None:
            verb = "does not go with" if options.data else "needs"
            raise ArgumentError(f"--{name.replace('_', '-')} {verb} --data")
    if options.data:
        split = options.split or DEFAULT_SPLIT
        return StoredData(options.data, options.classes, options.min_snr, split, options.seed)
    profile = options.profile or "rml"
    return SimulatedData(
        profile,
        # In rml2016, AM-SSB is noise already.
        options.classes or (MODULATIONS if profile == "rml2016" else SIMULATED_CLASSES),
        options.snr or _USUAL_SNRS.get(profile, (0, 0)),
        options.frames_per_epoch or SimulatedData.frames_per_epoch,
        options.frame_length or FRAME_LENGTH,
        options.seed,
    )


def run(options: argparse.Namespace) -> None:
    from ..formats.files import check_writable
    from ..progress import showing_progress
    from ..training.classifier import train_classifier
    from ..training.loop import Settings

    check_writable(options.output)
    if options.data and Path(options.data).resolve() == Path(options.output).resolve():
        raise ArgumentError("the model would overwrite the data set; choose another output")
    settings = Settings(**{name: getattr(options, name) for name in Settings.__annotations__})
    checkpoint = Path(f"{options.output}.checkpoint")
    with showing_progress():
        model = train_classifier(_data(options), options.network, settings, checkpoint=checkpoint)
    model.save(options.output)
    checkpoint.unlink()
    accuracy = model.manifest.recipe["outcome"]["test_accuracy"]
    print(f"Wrote {options.output}: {accuracy:.1%} right on held-out test frames")
