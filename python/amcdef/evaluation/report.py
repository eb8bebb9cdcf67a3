"""The robustness report: tables, curves, confusion matrices, waveforms and spectra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.signal import welch

from .. import _core
from ..attacks.settings import ATTACKS, BLIND_ATTACKS
from ..model.model import Model
from .page import Page, Table, draw_matrix, line_style, panels, percent, shared_legend
from .robustness import CLEAN, WORST, Plan
from .trials import Bench

Results = dict[str, Any]
_NORMS = {"linf": "L∞", "l2": "L2"}
_EXAMPLE_FRAMES = 32


def _interval(rate: dict[str, float] | None) -> str:
    return (
        "-"
        if rate is None
        else f"{percent(rate['value'])} [{percent(rate['low'])}, {percent(rate['high'])}]"
    )


def conditions(results: Results) -> str:
    plan, (low, high) = results["plan"], results["snr_db"]
    return (
        f"{results['frames']:,} frames of {len(results['classes'])} classes "
        f"from {results['source']}, SNR {low:g} to {high:g} dB, seed {results['seed']}. "
        f"{_NORMS[plan['norm']]} budget{', in band' * plan['in_band']}; "
        + (f"target {plan['target']}. " if plan["target"] else "untargeted. ")
        + "Percent, with 95% Wilson intervals."
    )


def masking_verdict(model: Results) -> str:
    if lacking := model["needed_gradients"]:
        return (
            f"{model['name']}: an ONNX graph has no gradients for {', '.join(lacking)}, so the "
            "square attack stands in. A white-box attacker would do better."
        )
    signs = model["masked_gradients"]
    if shown := [sign for sign, seen in signs.items() if seen]:
        return (
            f"{model['name']}: gradients look masked ({'; '.join(shown)}), so the gradient-free "
            "square attack joins the worst case."
        )
    checked = "; ".join(sign for sign, seen in signs.items() if seen is not None) or "nothing"
    return f"{model['name']}: no sign of masked gradients (looked for: {checked})."


def _table(model: Results) -> Table:
    shares = {"flagged": "flagged", "wrong_and_unflagged": "wrong, unflagged"}
    if model[CLEAN]["reached_target"]:
        shares["reached_target"] = "on target"

    def row(threat: str, attack: str, psr: str, figures: Results) -> list[str]:
        measured = "" if attack == WORST else figures["measured_psr_db"]
        # The worst case picks unflagged frames, so its flagged share says nothing.
        figures = figures | {"flagged": None} if attack == WORST else figures
        rates = (percent(figures[key] and figures[key]["value"]) for key in shares)
        shown = f"{measured:.1f}" if isinstance(measured, float) else "-"
        return [threat, attack, psr, shown, _interval(figures["accuracy"]), *rates]

    rows = [row(CLEAN, "-", "-", model[CLEAN])]
    rows += [row(r["threat"], r["attack"], f"{r['psr_db']:g}", r) for r in model["attacked"]]
    title = f"{model['name']} ({model['digest']}, {model['engine']} engine)"
    title += f"; transfer from {model['surrogate']}" if model["surrogate"] else ""
    header = "threat", "attack", "PSR dB", "measured", "accuracy", *shares.values()
    return Table(title, header, rows)


def _curve(axes: Any, x: Sequence[float], rates: Sequence[Results], label: str) -> None:
    style = line_style(ATTACKS.index(label)) if label in ATTACKS else {"color": "black"}
    value, low, high = (100 * np.array([r[key] for r in rates]) for key in ("value", "low", "high"))
    if label == CLEAN:
        style |= {"linestyle": ":", "marker": "."}
    elif label == WORST:
        style |= {"linestyle": "--", "marker": "x"}
    axes.plot(x, value, label=label, **style)
    axes.fill_between(x, low, high, color=style["color"], alpha=0.12, linewidth=0)
    axes.set_ylim(-2, 102)


def _distinct(rows: Sequence[Results], key: str) -> list[Any]:
    return list(dict.fromkeys(row[key] for row in rows))


def _against_psr(page: Page, model: Results) -> None:
    measures = {"accuracy": "Accuracy (%)"}
    if model[CLEAN]["flagged"]:
        measures |= {"flagged": "Flagged (%)", "wrong_and_unflagged": "Wrong and unflagged (%)"}
    threats = _distinct(model["attacked"], "threat")
    with panels(len(measures), len(threats), sharex=True, sharey=True) as (figure, grid):
        for column, threat in enumerate(threats):
            rows = [row for row in model["attacked"] if row["threat"] == threat]
            psrs = sorted(_distinct(rows, "psr_db"))
            for axes, key in zip(grid[:, column], measures, strict=True):
                _curve(axes, psrs, [model[CLEAN][key]] * len(psrs), CLEAN)
                for attack in _distinct(rows, "attack"):
                    if (key, attack) != ("flagged", WORST):
                        _curve(axes, psrs, [r[key] for r in rows if r["attack"] == attack], attack)
            grid[0, column].set_title(threat)
            grid[-1, column].set_xlabel("PSR (dB)")
        for axes, name in zip(grid[:, 0], measures.values(), strict=True):
            axes.set_ylabel(name)
        shared_legend(figure, 3 * len(threats))
        page.figure(figure, f"{model['name']} against the strength of the attack.")


def _against_snr(page: Page, model: Results) -> None:
    snrs = [float(snr) for snr in model[CLEAN]["accuracy_by_snr"]]
    threats, psrs = (_distinct(model["attacked"], key) for key in ("threat", "psr_db"))
    with panels(len(threats), len(psrs), (2.5, 2.2), sharex=True, sharey=True) as (figure, grid):
        for (row, column), axes in np.ndenumerate(grid):
            _curve(axes, snrs, list(model[CLEAN]["accuracy_by_snr"].values()), CLEAN)
            for cell in model["attacked"]:
                if (cell["threat"], cell["psr_db"]) == (threats[row], psrs[column]):
                    _curve(axes, snrs, list(cell["accuracy_by_snr"].values()), cell["attack"])
            axes.set(
                title=f"{threats[row]}, PSR {psrs[column]:g} dB",
                xlabel="SNR (dB)",
                ylabel="Accuracy (%)",
            )
            axes.label_outer()
        shared_legend(figure, 2 * len(psrs))
        page.figure(figure, f"{model['name']} against SNR.")
    if false_alarms := model[CLEAN]["flagged_by_snr"]:
        cells = [_interval(rate) for rate in false_alarms.values()]
        title = f"{model['name']}: false alarms on clean frames"
        page.table(Table(title, ("SNR dB", "flagged"), list(zip(false_alarms, cells, strict=True))))


def _middle(psrs_db: Sequence[float]) -> float:
    return sorted(psrs_db)[len(psrs_db) // 2]


def _confusions(page: Page, model: Results, psr_db: float) -> None:
    attacked = [r for r in model["attacked"] if (r["threat"], r["psr_db"]) == ("adaptive", psr_db)][
        -1
    ]
    shown = {CLEAN: model[CLEAN], f"adaptive {attacked['attack']}, PSR {psr_db:g} dB": attacked}
    with panels(1, 2, (3.9, 3.7)) as (figure, grid):
        for axes, (title, figures) in zip(grid[0], shown.items(), strict=True):
            counts = np.array(figures["confusion"])
            present = np.flatnonzero(counts.sum(axis=1))
            shares = 100 * counts[present] / counts[present].sum(axis=1, keepdims=True)
            draw_matrix(axes, shares, [model["classes"][row] for row in present], model["labels"])
            axes.set(title=title, xlabel="Label given", ylabel="True class")
        page.figure(figure, f"Confusion of {model['name']}, in percent of each class.")


def _signals(page: Page, model: Model, bench: Bench, plan: Plan) -> None:
    data, psr_db = bench.data, _middle(plan.psrs_db)
    name = "QPSK" if "QPSK" in data.names else data.names[0]
    data = data[data.names == name]
    data = data[data.snr_db > data.snr_db.max() - 1][:_EXAMPLE_FRAMES].loaded()
    gains = np.sqrt(_core.frame_powers(data.frames))[:, None] + 1e-300
    clean = data.frames / gains

    def spectrum(axes: Any, frames: np.ndarray, **style: Any) -> None:
        frequencies, density = welch(
            frames, nperseg=frames.shape[1], return_onesided=False, detrend=False
        )
        decibels = 10 * np.log10(density.mean(axis=0) + 1e-8)
        axes.plot(np.fft.fftshift(frequencies), np.fft.fftshift(decibels), **style)

    attacks = plan.white_box(model)
    with panels(2, len(attacks), (2.6, 2.1), sharey="row") as (figure, grid):
        for (top, bottom), attack in zip(grid.T, attacks, strict=True):
            attacker = bench.attacker(model, plan.attack(attack, psr_db), "adaptive")
            frames = attacker(data.frames, data.names) / gains
            top.plot(clean[0].real, color="black", label=CLEAN)
            top.plot(frames[0].real, color="C0", label="attacked", linewidth=0.8)
            top.plot((frames - clean)[0].real, color="C1", label="perturbation", linewidth=0.8)
            top.set(title=attack, xlabel="Sample")
            spectrum(bottom, clean, color="black")
            spectrum(bottom, frames - clean, color="C1")
            bottom.set_xlabel("Frequency / sample rate")
        grid[0, 0].set_ylabel("I, at unit power")
        grid[1, 0].set_ylabel("Power density (dB)")
        shared_legend(figure)
        caption = f"{name} at SNR {data.snr_db[0]:g} dB, under adaptive attack on {model.name} "
        caption += f"at PSR {psr_db:g} dB: one frame, "
        page.figure(figure, caption + f"and the mean spectrum of {len(data)}.")


def robustness_page(results: Results, models: Sequence[Model], bench: Bench, plan: Plan) -> Page:
    page = Page(f"Robustness of {', '.join(model.name for model in models)}")
    page.text(conditions(results))
    page.text(
        "Flagged is the false-alarm rate on clean frames, and the catch rate on attacked ones. The "
        "worst case takes, frame by frame, the most harmful of no attack and every attack of that "
        "threat at that PSR or less. The adaptive one also takes those of the other threats. "
        f"{' and '.join(BLIND_ATTACKS).capitalize()} are bounded in power, so they join only an L2 "
        "or over-the-air worst case."
    )
    if len(models) > 1:
        worst = [
            {
                r["psr_db"]: r
                for r in model["attacked"]
                if (r["threat"], r["attack"]) == ("adaptive", WORST)
            }
            for model in results["models"]
        ]
        rows = [
            [model["name"], *(_interval(r["accuracy"]) for r in (model[CLEAN], *by_psr.values()))]
            for model, by_psr in zip(results["models"], worst, strict=True)
        ]
        header = ["model", CLEAN, *(f"{psr_db:g} dB" for psr_db in worst[0])]
        page.table(Table("Accuracy in the adaptive worst case, by PSR", header, rows))
    for model, figures in zip(models, results["models"], strict=True):
        page.heading(model.name)
        page.text(masking_verdict(figures))
        _against_psr(page, figures)
        _against_snr(page, figures)
        _confusions(page, figures, _middle(plan.psrs_db))
        _signals(page, model, bench, plan)
        page.table(_table(figures))
    page.heading("Attack settings")
    for name, settings in results["attack_settings"].items():
        page.text(
            f"{name}: " + ", ".join(f"{k} = {v}" for k, v in settings.items() if v and k != "name")
        )
    return page
