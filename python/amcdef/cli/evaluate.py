"""Measure the accuracy and robustness of one or more models.

Prints a table, and writes report.html and results.json to the output folder. An interrupted run
resumes when the same command is given again. Examples:
  amcdef evaluate rml
  amcdef evaluate rml paper --threat static,transfer --psr -15 --steps 100 --restarts 3
  amcdef evaluate my.amcdef --data RML2016.10a_dict.pkl --snr 8:18:2
"""

import argparse
import sys
from pathlib import Path

from . import arguments, frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="model", help="shipped models' names, or model files")
    add("--output", default="evaluation", metavar="FOLDER", help="for the report and for progress")
    add("--json", action="store_true", help="print the results as JSON, not as tables")
    add("--engine", default="fast", help="to score: int8, onnx, torch, or fast, as deployed")
    arguments.add_device(parser, "cpu")
    arguments.add_seed(parser)
    frames.add_arguments(parser, "0:24:6", 20)

    group = parser.add_argument_group("attacks")
    add = group.add_argument
    add(
        "--attack",
        type=arguments.names,
        help="any of fgsm,bim,pgd,cw,universal,noise,square (default: fgsm,pgd,cw,noise)",
    )
    add(
        "--threat",
        type=arguments.names,
        default="adaptive",
        help="any of adaptive,static,transfer,over-the-air; adaptive is always added",
    )
    add(
        "--psr",
        type=arguments.levels,
        default="-25:-10:5",
        help="strengths in dB: a list or FIRST:LAST:STEP",
    )
    add("--steps", type=arguments.count, help="steps of BIM and PGD (default: 10 and 20)")
    add("--cw-steps", type=arguments.count, help="steps in each of C&W's 5 searches (default: 20)")
    add("--restarts", type=arguments.count, default=1, help="random starts of PGD")
    add("--queries", type=arguments.count, help="budget of square (default: 1000)")
    arguments.add_attack_options(group)


def run(options: argparse.Namespace) -> None:
    from ..evaluation.report import conditions, masking_verdict, robustness_page
    from ..evaluation.robustness import Plan, evaluate
    from ..evaluation.store import Store
    from ..evaluation.trials import Bench
    from ..model.model import load_model
    from ..progress import showing_progress
    from .output import publish

    plan = Plan(
        tuple(dict.fromkeys(options.attack or Plan.attacks)),
        tuple(dict.fromkeys(options.threat)),
        options.psr,
        options.norm or Plan.norm,
        options.steps,
        options.restarts,
        options.queries,
        options.target,
        bool(options.in_band),
        options.cw_steps,
    )
    models = [load_model(m, engine=options.engine, device=options.device) for m in options.models]
    for model in models if options.attack and "transfer" not in plan.threats else ():
        if lacking := [name for name in plan.attacks if name not in plan.white_box(model)]:
            model.require_gradients(f"{lacking[0]}, unless --threat is transfer,")
    surrogate = options.surrogate and load_model(options.surrogate, device=options.device)
    test, practice, source = frames.chosen_frames(options, models)
    folder = Path(options.output)
    bench = Bench(test, Store(folder / "progress"), options.seed, practice)
    with showing_progress():
        results = evaluate(models, bench, plan, surrogate)
        results["source"] = source
        page = robustness_page(results, models, bench, plan)
    publish(results, page, folder, options.json)
    notes = conditions(results), *map(masking_verdict, results["models"])
    print(*notes, sep="\n", file=sys.stderr if options.json else sys.stdout)
