"""The reports of the two papers' studies."""

from typing import Any

import matplotlib
import numpy as np

from .page import Page, Table, line_style, panels, percent, shared_legend
from .shap_aft_study import CW_ITERATIONS, EPSILONS

Results = dict[str, Any]
_KINDS = {"clean": "clean", "fgsm": "FGSM", "pgd": "PGD"}


def _accuracy_table(
    title: str, first: str, scores: dict[str, Results], columns: list[str]
) -> Table:
    rows = [[name, *(percent(row[key]) for key in columns)] for name, row in scores.items()]
    return Table(title, [first, *columns], rows)


def _mean_and_deviation(values: np.ndarray, sign: str = "") -> str:
    spread = f" ± {100 * values.std(ddof=1):.1f}" if len(values) > 1 else ""
    return f"{100 * values.mean():{sign}.1f}{spread}"


def shap_aft_page(results: Results) -> Page:
    page, study = Page("SHAP-AFT, reproduced"), results["study"]
    page.text(
        f"Model {results['model']['name']} ({results['model']['digest']}); "
        f"{study['test_frames']:,} test frames at SNR labels of 8 and up, "
        f"from {results['data'].get('file', 'simulation')}. "
        "Strengths are the paper's ε, on amplitude and phase, or C&W's iterations. Attacks are "
        "static unless they say adaptive, which is 20 full steps of PGD on the whole decision. "
        f"Masks delete the {study['mask_size']} lowest positions; the number that are negative is "
        + ", ".join(
            f"{count} under {name}" for name, count in results["negative_positions"].items()
        )
        + "."
    )
    detection, defences = results["detection"], results["defences"]
    rows = [
        [name, row.get("psr_db", "-"), percent(row["flagged"])] for name, row in detection.items()
    ]
    page.table(Table("Detection", ("attack", "measured PSR dB", "flagged %"), rows))

    with panels(1, 4, (2.6, 2.6), sharey=True) as (figure, grid):
        for axes, attack in zip(grid[0], ("fgsm", "bim", "pgd", "cw"), strict=True):
            levels = CW_ITERATIONS if attack == "cw" else EPSILONS
            for index, (name, row) in enumerate(defences.items()):
                style = line_style(index - 1) if index else {"color": "black", "marker": "x"}
                accuracy = [100 * row[f"{attack} {level}"] for level in levels]
                axes.plot(levels, accuracy, "-" if "AFT" in name else "--", label=name, **style)
            axes.set(
                title=attack,
                xlabel="Iterations" if attack == "cw" else "ε",
                xticks=levels,
                ylim=(0, 100),
            )
        grid[0, 0].set_ylabel("Accuracy (%)")
        shared_legend(figure, 5)
        page.figure(figure, "Static attacks. The adaptive figures are in the next table.")
    ends = [f"{name} {EPSILONS[-1]}" for name in ("fgsm", "bim", "pgd")] + [
        f"cw {CW_ITERATIONS[-1]}"
    ]
    adaptive = [key for key in defences["no defence"] if key.startswith("adaptive")]
    page.table(_accuracy_table("Accuracy %", "defence", defences, ["clean", *ends, *adaptive]))

    columns = list(results["masks"]["none"][0])
    title = "Accuracy % of SHAP-AFT (pgd), by the number of labelled frames"
    page.table(_accuracy_table(title, "labelled", results["labelled_frames"], columns))
    scores = {
        kind: np.array([[run[key] for key in columns] for run in runs])
        for kind, runs in results["masks"].items()
    }
    rows = [[kind, *map(_mean_and_deviation, runs.T)] for kind, runs in scores.items()]
    for kind in ("random", "none"):
        differences = (scores["Shapley"] - scores[kind]).T
        rows.append([f"Shapley less {kind}", *(_mean_and_deviation(d, "+") for d in differences)])
    title = f"Accuracy % by mask: mean ± standard deviation over {study['seeds']} seeds"
    page.table(Table(title, ["mask", *columns], rows))
    page.text(
        "Ranking only the fooled frames, as amcdef aft does, gave masks of "
        f"{results['fooled_mask_sizes']} negative positions. Smoothing and the mask per frame are "
        "attacked through their network alone, so their adaptive figures are upper bounds."
    )
    return page


def _embeddings(page: Page, part: Results) -> None:
    shown = {name: row["embedding"] for name, row in part["results"].items() if "embedding" in row}
    labels = np.array(part["embedded_labels"])
    if not shown:
        return
    with panels(1, len(shown), (3.3, 3.3)) as (figure, grid):
        for axes, (name, points) in zip(grid[0], shown.items(), strict=True):
            for index, label in enumerate(np.unique(labels)):
                colour = matplotlib.colormaps["tab20"]((2 * index + index // 10) % 20)
                axes.scatter(*np.array(points)[labels == label].T, s=5, color=colour, label=label)
            axes.set(title=name, xticks=[], yticks=[])
        shared_legend(figure, 3 * len(shown))
        page.figure(figure, "t-SNE of the last hidden layer, on clean test frames at 10 dB and up.")


def amsa_page(parts: list[Results]) -> Page:
    page = Page("AMSA, reproduced")
    page.text(
        "Attacks are adaptive (white-box) and L∞: FGSM, and PGD with 20 steps. Rows that begin "
        "with 'validation' are scored on validation frames, and all others on test frames."
    )
    for part in parts:
        study, snrs = part["study"], np.array(part["snr_db"])
        name = f"{study['network']}, scenario {study['scenario']}"
        page.heading(name)
        page.text(
            f"{part['data']['file']}; {study['training']['epochs']} epochs; seed "
            f"{study['training']['seed']}; PSR {study['psr_db']:g} dB; "
            f"{part['test_frames']:,} frames."
        )
        methods = {method: row for method, row in part["results"].items() if ":" not in method}
        with panels(1, len(_KINDS), sharey=True) as (figure, grid):
            for axes, (kind, title) in zip(grid[0], _KINDS.items(), strict=True):
                for index, (method, row) in enumerate(methods.items()):
                    axes.plot(snrs, 100 * np.array(row[kind]), label=method, **line_style(index))
                axes.set(title=title, xlabel="SNR label (dB)", ylim=(0, 100))
            grid[0, 0].set_ylabel("Accuracy (%)")
            if methods:
                shared_legend(figure, 7)
                page.figure(figure, f"Accuracy against SNR: {name}.")
        groups = {"0 dB": np.abs(snrs) == np.abs(snrs).min(), "0 dB up": snrs >= min(0, snrs.max())}
        rows = [
            [
                method,
                *(percent(np.mean(np.array(row[k])[g])) for g in groups.values() for k in _KINDS),
            ]
            for method, row in part["results"].items()
        ]
        header = ["method", *(f"{kind}, {group}" for group in groups for kind in _KINDS.values())]
        page.table(Table(f"Accuracy %: {name}", header, rows))
        _embeddings(page, part)
    return page
