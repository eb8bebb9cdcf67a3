"""Train a classifier, on fresh simulation or on a data set.

A run that is interrupted resumes when the same command is given again. Examples:
  amcdef train my.amcdef
  amcdef train my.amcdef --data RML2016.10a_dict.pkl --network shap-aft --batch-size 128
  amcdef train my.amcdef --augment amsa
  torchrun --nproc-per-node 4 -m gnuradio.amcdef train my.amcdef
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..constants import FRAME_LENGTH, MODULATIONS, SCARCE_DATA_SHARE
from ..errors import ArgumentError
from . import arguments

if TYPE_CHECKING:
    from ..training.data import TrainingData
    from ..training.loop import Augmentation

_SIMULATION_ONLY = ("profile", "snr", "frames_per_epoch")
_FILE_ONLY = ("min_snr", "split")
_USUAL_SNRS = {"rml2016": (-10.0, 18.0)}


def _by_class(text: str) -> dict[str, float]:
    pairs = (part.rpartition("=") for part in arguments.names(text))
    return {name: arguments.number(value) for name, _, value in pairs}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = arguments.count
    parser.add_argument("output", help="the model file to write, usually NAME.amcdef")
    parser.add_argument(
        "--network", default="compact", help="compact, shap-aft, cnn, lstm, cldnn or transformer"
    )
    parser.add_argument(
        "--oriented", action="store_true", help="compact: also see the carrier phase, for hardening"
    )
    parser.add_argument(
        "--frame-length",
        type=count,
        help=f"samples in a frame of simulation or recordings (default: {FRAME_LENGTH})",
    )
    parser.add_argument(
        "--classes",
        type=arguments.names,
        help="comma-separated; if not given, all that the data has, and the profile's noise",
    )

    group = parser.add_argument_group("simulated data, used unless --data is given")
    arguments.add_profile(group, None)
    add = group.add_argument
    add("--snr", type=arguments.span, help="LOW:HIGH in dB (default: -6:40; rml2016, -10:18)")
    add("--frames-per-epoch", type=count, help="new frames in each epoch (default: 100000)")

    add = parser.add_argument_group("stored data").add_argument
    add("--data", help="from `amcdef generate`, a RadioML file, or a folder of labelled recordings")
    add("--scenario", help="I, II or III: the AMSA paper's splits of --data, or of a stand-in")
    add(
        "--min-snr",
        type=arguments.number,
        metavar="DB",
        help="leave out frames below this SNR label",
    )
    add("--split", type=arguments.shares, help="training:validation:test (default: 6:2:2)")

    group = parser.add_argument_group("training")
    add = group.add_argument
    add("--start-from", metavar="MODEL", help="train this model further, not a new --network")
    add("--epochs", type=count, default=30, help="most epochs to train")
    add("--batch-size", type=count, default=512, help="frames in a step")
    add("--learning-rate", type=arguments.number, default=5e-3, help="peak learning rate")
    add("--patience", type=int, default=15, help="stop after so many epochs with no gain; 0 never")
    add("--optimizer", default="muon", help="muon or adam")
    add("--precision", default="auto", help="float32, bfloat16, or auto: bfloat16 where it is fast")
    arguments.add_device(group)
    arguments.add_seed(group)

    add, number = parser.add_argument_group("augmentation").add_argument, arguments.number
    add(
        "--augment", default="none", help="amsa, adversarial, mixing, rotation, flip, noise or none"
    )
    add("--psr", dest="psr_db", type=number, help="dB of the attack or the noise (default: -15)")
    add(
        "--augment-from",
        dest="augment_from_db",
        type=number,
        metavar="DB",
        help="augment only frames of at least this SNR",
    )
    add("--steps", type=count, help="PGD steps (default: 3)")
    add(
        "--adversarial-share",
        type=arguments.span,
        help="share of each batch: one value, or LOW:HIGH (default: 0.5; amsa, 0.5:0.75)",
    )
    add("--class-share", type=_by_class, help="adversarial: other shares, as QPSK=0.9,QAM64=0")
    add(
        "--warm-up", type=number, help="adversarial: share of the run to reach --psr (default: 0.1)"
    )
    add(
        "--predicted-weight",
        type=number,
        help="amsa: the prediction's weight in mixed labels (default: 0.1)",
    )
    add(
        "--interpolations",
        type=int,
        help="amsa: frames made from each adversarial one (default: 2)",
    )
    add("--mixes", type=int, help="amsa: same-class mixes for each frame (default: 1)")
    add("--alpha", type=number, help="amsa: shape of the Beta distribution of weights (default: 1)")


def _data(options: argparse.Namespace) -> "TrainingData":
    from ..formats.dataset import DEFAULT_SPLIT
    from ..formats.loading import load_dataset
    from ..signals.profiles import profile_named
    from ..training.data import SimulatedData, StoredData
    from ..training.scenarios import scenario_data

    stored = options.data or options.scenario
    for name in _SIMULATION_ONLY if stored else _FILE_ONLY:
        if getattr(options, name) is not None:
            verb = "does not go with" if stored else "needs"
            raise ArgumentError(f"--{name.replace('_', '-')} {verb} --data or --scenario")
    if options.scenario:
        if options.split or options.frame_length:
            raise ArgumentError("a scenario fixes the split and the frame length")
        chosen = options.classes, options.min_snr, options.seed
        return scenario_data(options.scenario, options.data, *chosen)
    if options.data:
        whole = load_dataset(options.data, options.frame_length)
        if options.frame_length not in (None, whole.frames.shape[1]):
            raise ArgumentError(f"{options.data} has frames of {whole.frames.shape[1]} samples")
        split = options.split or DEFAULT_SPLIT
        name = Path(options.data).name
        return StoredData(whole, name, options.classes, options.min_snr, split, options.seed)
    profile = options.profile or "rml"
    return SimulatedData(
        profile,
        # In rml2016, AM-SSB is noise already.
        options.classes
        or (MODULATIONS if profile == "rml2016" else profile_named(profile).classes),
        options.snr or _USUAL_SNRS.get(profile, SimulatedData.snr_db),
        options.frames_per_epoch or SimulatedData.frames_per_epoch,
        options.frame_length or FRAME_LENGTH,
        options.seed,
    )


def _augmentation(options: argparse.Namespace, classes: tuple[str, ...]) -> "Augmentation | None":
    from ..defenses.augmentations import augmentation_named
    from ..formats.dataset import class_indices

    share: Any = options.adversarial_share
    if options.augment == "amsa" and share is None and options.scenario in ("II", "III"):
        share = SCARCE_DATA_SHARE
    if options.augment == "adversarial" and share is not None:
        share = sum(share) / 2
    if by_class := options.class_share:
        if options.augment != "adversarial":
            raise ArgumentError("--class-share needs --augment adversarial")
        class_indices(list(by_class), classes)
        share = tuple(by_class.get(name, 0.5 if share is None else share) for name in classes)
    names = "psr_db", "steps", "predicted_weight", "interpolations", "mixes", "alpha"
    given = {name: getattr(options, name) for name in (*names, "warm_up")}
    return augmentation_named(options.augment, share=share, **given)


def run(options: argparse.Namespace) -> None:
    from ..formats.files import check_replaceable
    from ..model.model import load_model
    from ..progress import showing_progress
    from ..training import distributed
    from ..training.classifier import train_classifier
    from ..training.loop import Settings

    checkpoint = Path(f"{options.output}.checkpoint")
    with distributed.joined_group(options.device) as options.device:
        leads = distributed.rank() == 0
        if leads:
            check_replaceable(options.output, "model")
        settings = Settings(**{name: getattr(options, name) for name in Settings.__annotations__})
        data = _data(options)
        start = load_model(options.start_from) if options.start_from else None
        augment = _augmentation(options, data.classes)
        with showing_progress() if leads else nullcontext():
            model = train_classifier(
                data,
                options.network,
                settings,
                augment=augment,
                start=start,
                checkpoint=checkpoint,
                oriented=options.oriented,
            )
    if leads:
        model.save(options.output)
        checkpoint.unlink()
        accuracy = model.manifest.recipe["outcome"]["test_accuracy"]
        print(f"Wrote {options.output}: {accuracy:.1%} right on held-out test frames")
