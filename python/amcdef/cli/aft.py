"""Defend a model with SHAP-AFT: train a detector, choose a mask, and fine-tune.

An interrupted run resumes when the same command is given again. Examples:
  amcdef aft my.amcdef defended.amcdef
  amcdef aft my.amcdef defended.amcdef --data RML2016.10a_dict.pkl --preset shap-aft
"""

import argparse
from pathlib import Path

from . import arguments


def _sizes(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in text.split(","))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, count, number = parser.add_argument, arguments.count, arguments.number
    add("model", help="a shipped model's name, or a model file")
    add("output", help="the defended model file to write")
    add("--data", help="clean frames; if not given, the simulation that the model was trained on")
    add("--recorded", metavar="DATA", help="a data set of labelled frames recorded under attack")
    add(
        "--min-snr",
        dest="min_snr_db",
        type=number,
        default=8.0,
        metavar="DB",
        help="attack only frames of at least this SNR",
    )
    arguments.add_device(parser)
    arguments.add_seed(parser)

    add = parser.add_argument_group("detector").add_argument
    add(
        "--false-alarm-rate",
        type=number,
        default=0.03,
        help="share of clean frames flagged, in the worst band of SNR",
    )
    add(
        "--detector-frames",
        type=count,
        default=35_200,
        help="frames to train on, half of them attacked",
    )
    add("--detector-epochs", type=count, default=8, help="passes over those frames")
    add("--adaptive-rounds", type=int, default=0, help="times to retrain on attacks that evade it")

    add = parser.add_argument_group("mask and fine-tuning").add_argument
    add(
        "--attack",
        dest="attacks",
        type=arguments.names,
        default="pgd",
        help="attacks to learn: any of fgsm,bim,pgd,cw",
    )
    add(
        "--psr",
        dest="psrs_db",
        type=arguments.levels,
        default="-15,-10",
        help="their strengths in dB",
    )
    add("--preset", help="shap-aft: also learn the paper's attacks on amplitude and phase")
    add(
        "--mask-sizes",
        type=_sizes,
        default="0,5,10,15,20",
        help="numbers of positions to try deleting",
    )
    add(
        "--choose-by",
        default="static",
        help="the threat that picks the size: static, or adaptive, which may pick no tuned "
        "classifier",
    )
    add(
        "--labelled-frames", type=count, default=330, help="attacked frames that rank the positions"
    )
    add("--shapley-samples", type=count, default=200, help="gradients for each of those frames")
    add("--tuning-frames", type=count, default=2000, help="attacked frames to fine-tune on")
    add("--tuning-epochs", type=count, default=60, help="most epochs of fine-tuning")


def run(options: argparse.Namespace) -> None:
    from ..defenses.shap_aft import AftSettings, defend
    from ..formats.files import check_replaceable
    from ..formats.loading import load_dataset
    from ..model.model import load_model
    from ..progress import showing_progress
    from ..training.checkpoint import Checkpoint
    from ..training.provenance import data_like

    check_replaceable(options.output, "model")
    settings = AftSettings(**{name: getattr(options, name) for name in AftSettings.__annotations__})
    model = load_model(options.model, engine="fast", device=options.device)
    model.require_gradients("defending")
    data = data_like(model, options.data, options.seed)
    recorded = load_dataset(options.recorded, model.frame_length) if options.recorded else None
    checkpoint = Path(f"{options.output}.checkpoint")
    with showing_progress():
        defended = defend(model, data, settings, recorded=recorded, checkpoint=checkpoint)
    defended.save(options.output)
    Checkpoint(checkpoint).remove()

    outcome = defended.manifest.recipe["defence_outcome"]
    print(f"Wrote {options.output}, with the mask {list(defended.mask)}")
    for title, key in (
        (f"Validation accuracy under {settings.choose_by} attack", "validation_accuracy"),
        ("False alarms on clean test frames", "false_alarms"),
    ):
        print(
            f"{title}:", *(f"  {name}: {rate:.1%}" for name, rate in outcome[key].items()), sep="\n"
        )
    print(f"To face an attacker who knows this defence: amcdef evaluate {options.output}")
