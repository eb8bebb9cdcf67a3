"""Draw a classifier's Shapley values, clean and under attack.

Writes three pictures: the value of each position at several strengths; the class-by-class heat
map beside the confusion matrix; and one frame with its values. Example:
  amcdef explain paper --psr -25,-15
"""

import argparse
from pathlib import Path

from ..errors import one_of
from . import arguments, frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help="a shipped model's name, or a model file")
    add("--output", default="explanation", metavar="FOLDER", help="where the pictures go")
    add("--format", default="png", choices=("png", "pdf", "svg"), help="the pictures' file type")
    add("--attack", default="pgd", help="a static attack: fgsm, bim, pgd, cw, universal or noise")
    add(
        "--psr",
        type=arguments.levels,
        default="-25,-15",
        help="strengths in dB; the heat map and the frame use the last",
    )
    add("--samples", type=arguments.count, default=50, help="gradients for each frame and class")
    add("--backend", default="amcdef", help="what computes the values: amcdef or shap")
    arguments.add_device(parser, "cpu")
    arguments.add_seed(parser)
    frames.add_arguments(parser, "10,18", 5)


def run(options: argparse.Namespace) -> None:
    from ..attacks.settings import attack_named
    from ..defenses.examples import attacked, shuffled
    from ..defenses.shapley import BACKENDS
    from ..evaluation.explanation import Explainer
    from ..model.model import load_model
    from ..progress import showing_progress

    attacks = {
        f"{options.attack} at {p:g} dB": attack_named(options.attack, psr_db=p) for p in options.psr
    }
    model = load_model(options.model, device=options.device)
    model.require_gradients("explaining")
    explainer = Explainer(
        model, options.samples, one_of("back end", options.backend, BACKENDS), options.seed
    )
    *parts, _ = frames.chosen_frames(options, [model])
    clean = [shuffled(model.fitted(part), options.seed) for part in parts]  # type: ignore[arg-type]
    folder = Path(options.output)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.{options.format}" for name in ("positions", "classes", "frame")]
    with showing_progress():
        levels = {"clean": clean}
        for title, attack in attacks.items():
            levels[title] = [attacked(model, part, [attack], options.seed) for part in clean]
        labelled, background = levels[title]
        explainer.draw_positions(levels, paths[0])  # type: ignore[arg-type]
        explainer.draw_classes(title, labelled, background, paths[1])
        explainer.draw_frame(title, clean[0], labelled, background, paths[2])
    print("Wrote", ", ".join(map(str, paths)))
