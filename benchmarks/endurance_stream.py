"""One long stream through the flowgraph of `amcdef run`, while everything changes."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from endurance_checks import FrameCheck, Ledger, Usage, WindowCheck, flat_memory, require, usage
from endurance_script import SAMPLE_RATE, ScriptedRadio, looped_signal, plan
from gnuradio import amcdef, blocks
from gnuradio.amcdef.blocks.command import Receiver
from gnuradio.amcdef.blocks.radio_gate import RadioGate
from gnuradio.amcdef.constants import FRAME_LENGTH
from gnuradio.amcdef.defenses.pruning import derived_network
from gnuradio.amcdef.model.compilation import revised
from gnuradio.amcdef.model.manifest import TUNED
from gnuradio.amcdef.model.model import Model

_ATTACKS = ("fgsm", "pgd", "noise", "bim", "cw")
_ATTACKED_FRAMES = 16  # in each turn; an attack costs hundreds of times as much as a decision
_MASK = (3, 17, 40, 41, 77, 90, 101, 126)


def rival(model: Model, signal: np.ndarray) -> Model:
    """Flags half of the frames and prunes them, so that any mixture with `model` shows."""
    if not model.has_detector:
        return model
    median = float(np.median(model.detect(signal.reshape(-1, FRAME_LENGTH))))
    threshold = model.manifest.detector_threshold + float(np.log(median / (1 - median)))
    start, shape = model.network(), (len(model.classes), FRAME_LENGTH - len(_MASK))
    tuned = derived_network(start, *shape, 0, start.TUNED_OPTIONS)
    return revised(model, {TUNED: tuned}, mask=_MASK, detector_threshold=threshold)


def endure(
    folder: Path, samples: int, run_count: int, tuned: bool, seed: int, growth_mb: float
) -> dict[str, Any]:
    signal, runs = looped_signal(seed), plan(samples, run_count, seed)
    model = amcdef.load_model("air" if tuned else "rml")
    models = model, rival(model, signal)
    paths = [folder / f"{index}.amcdef" for index in range(len(models))]
    for each, path in zip(models, paths, strict=True):
        each.save(path)
    period = 2 * samples // run_count // FRAME_LENGTH
    injector = amcdef.perturbation_injector(
        model, period=period, duty_cycle=_ATTACKED_FRAMES / period, flag_output=True, seed=seed
    )
    history: list[Usage] = []
    changes: Counter[str] = Counter()

    def before_run(index: int) -> None:
        history.append(usage())
        if index % 2:
            changes["swaps"] += 1
            receiver.chain.set_model(paths[changes["swaps"] % len(paths)])
        else:
            changes["attacks"] += 1
            injector.set_attack(_ATTACKS[changes["attacks"] % len(_ATTACKS)])

    ledger = Ledger(runs, tuned)
    gate = RadioGate("the script", FRAME_LENGTH, silence_s=600, can_wait=lambda: True)
    receiver = Receiver(
        ScriptedRadio(signal, runs, before_run),
        model,
        injector,
        gate=gate,
        tuner=amcdef.tuner(model, SAMPLE_RATE) if tuned else None,
        output_format="none",
        writers=[ledger],
    )
    chain = receiver.chain
    check = WindowCheck(len(model.classes)) if tuned else FrameCheck(models, signal, runs)
    taps = [chain.classifier] if tuned else [chain.classifier, chain.detector, (injector, 1)]
    for port, tap in enumerate(taps):
        receiver.graph.connect(tap, (check, port))
    if tuned:
        receiver.graph.connect((injector, 1), blocks.null_sink(1))
    receiver.watch(check)

    started, cpu_started = time.monotonic(), time.process_time()
    receiver.run_to_end()
    causes = Counter(run.cause for run in runs[1:])
    counted = gate.received, gate.retunes, gate.overflows
    due = samples, causes["retune"], causes["overflow"] + causes["counted gap"]
    require(counted == due, f"samples, retunes and overflows were {counted}, not {due}")
    if isinstance(check, WindowCheck):
        check.balance(runs)
    return {
        "samples": gate.received,
        "frames": receiver.slicer.frames_made,
        "frames compared, by model": getattr(check, "frames_by_model", None),
        "decisions": ledger.decisions,
        "samples in no decision": ledger.balance(),
        "last sample": ledger.last_sample,
        "retunes": gate.retunes,
        "overflows and gaps": gate.overflows,
        "bursts of NaN or infinity": sum(bool(run.not_finite) for run in runs),
        "model swaps": changes["swaps"],
        "attack switches": changes["attacks"],
        "frames attacked": injector.injection.frames_attacked,
        "MB by quarter": flat_memory(history, growth_mb),
        "seconds": round(time.monotonic() - started),
        "CPU seconds": round(time.process_time() - cpu_started),
    }
