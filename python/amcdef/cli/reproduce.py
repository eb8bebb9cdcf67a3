"""Repeat the experiments of the SHAP-AFT or the AMSA paper.

Prints tables, and writes report.html and results.json to the output folder. Every trained model
and every figure is kept there, so an interrupted run resumes. Examples:
  amcdef reproduce shap-aft
  amcdef reproduce shap-aft --data RML2016.10a_dict.pkl
  amcdef reproduce amsa --data RML2016.10a_dict.pkl --data-2018 GOLD_XYZ_OSC.0001_1024.hdf5
  amcdef reproduce amsa --part lstm:I:30:none,amsa
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import ArgumentError
from . import arguments

if TYPE_CHECKING:
    from ..evaluation.page import Page
    from ..evaluation.store import Store

_METHODS = "none,rotation,flip,noise,mixing,adversarial,amsa"
# What two cores can do in about an hour.
_AMSA_PARTS = (
    f"compact:II:8:{_METHODS},ablations,sweep",
    f"compact:I:1:{_METHODS}",
    f"compact:III:1:{_METHODS}",
    *(f"{name}:II:4:none,adversarial,amsa" for name in ("lstm", "cldnn")),
    *(f"{name}:II:3:none,adversarial,amsa" for name in ("cnn", "transformer")),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, count = parser.add_argument, arguments.count
    add("paper", choices=("shap-aft", "amsa"), help="the paper to repeat")
    add("--data", help="RML2016.10a; if not given, its simulated stand-in")
    add(
        "--output", metavar="FOLDER", help="for the report and progress (default: the paper's name)"
    )
    add("--json", action="store_true", help="print the results as JSON, not as tables")
    arguments.add_device(parser)

    add = parser.add_argument_group("shap-aft").add_argument
    add(
        "--model", help="gives the classifier and detector (default: paper, or new ones for --data)"
    )
    add("--test-frames", type=count, default=1100, help="frames in each figure")
    add("--tuning-frames", type=count, default=2000, help="frames that each defence learns from")
    add("--tuning-epochs", type=count, default=60, help="most epochs of fine-tuning")
    add("--shapley-samples", type=count, default=200, help="gradients for each labelled frame")
    add("--mask-size", type=count, default=10, help="positions deleted")
    add("--seeds", type=count, default=3, help="repeats of the comparison of masks")

    group = parser.add_argument_group("amsa")
    add = group.add_argument
    add("--data-2018", help="RML2018.01a, for scenario III; if not given, a simulated stand-in")
    add(
        "--part",
        action="append",
        metavar="NETWORK:SCENARIO:EPOCHS:METHODS",
        help=f"run only this; may be repeated (default: {' '.join(_AMSA_PARTS)})",
    )
    add("--psr", type=arguments.number, default=-15.0, help="dB of every attack")
    add("--frames", type=count, default=20, help="test frames of each class and SNR")
    arguments.add_seed(group)


def _shap_aft(options: argparse.Namespace, store: "Store") -> tuple[Any, "Page"]:
    from ..evaluation.shap_aft_study import ShapAftStudy, run_shap_aft_study, trained_as_published
    from ..evaluation.study_reports import shap_aft_page
    from ..model.model import load_model
    from ..training.provenance import data_like

    study = ShapAftStudy(**{name: getattr(options, name) for name in ShapAftStudy.__annotations__})
    if options.data and not options.model:
        model = trained_as_published(options.data, store, options.device)
    else:
        model = load_model(options.model or "paper", engine="fast", device=options.device)
    results = run_shap_aft_study(model, data_like(model, options.data, 1), study, store)
    return results, shap_aft_page(results)


def _amsa(options: argparse.Namespace, store: "Store") -> tuple[Any, "Page"]:
    from ..evaluation.amsa_study import AmsaStudy, run_amsa_study
    from ..evaluation.study_reports import amsa_page
    from ..training.loop import Settings

    studies = []
    for part in options.part or _AMSA_PARTS:
        if len(fields := part.split(":")) != 4 or not fields[2].isdecimal():
            raise ArgumentError(f"a part is NETWORK:SCENARIO:EPOCHS:METHODS, not {part}")
        network, scenario, epochs, methods = fields
        training = Settings(int(epochs), 128, 3e-3, 0, device=options.device, seed=options.seed)
        methods = arguments.names(methods)
        studies.append(AmsaStudy(network, scenario, methods, training, options.psr, options.frames))
    results = [
        run_amsa_study(study, options.data_2018 if study.scenario == "III" else options.data, store)
        for study in studies
    ]
    return results, amsa_page(results)


def run(options: argparse.Namespace) -> None:
    from ..evaluation.store import Store
    from ..model.compilation import device_named
    from ..progress import showing_progress
    from .output import publish

    options.device = str(device_named(options.device))
    folder = Path(options.output or options.paper)
    with showing_progress():
        study = _amsa if options.paper == "amsa" else _shap_aft
        results, page = study(options, Store(folder / "progress"))
    publish(results, page, folder, options.json)
