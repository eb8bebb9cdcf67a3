"""The receiver through each interface, beside SHAP-AFT's networks in eager float Torch."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from commands import command, script
from gnuradio import amcdef
from gnuradio.amcdef.signals.simulation import SimulatedStream
from timing import header, row, timed, unit_planes

_SHORT, _COPIES = 1 << 23, 16
_FLOWGRAPH = """
from gnuradio import amcdef, blocks, gr
graph, source = gr.top_block(), blocks.file_source(gr.sizeof_gr_complex, sys.argv[1])
{}
graph.run()
"""
# As Companion writes it: each block loads the model for itself.
_SEPARATE = """
slicer, detector = amcdef.frame_slicer(128), amcdef.attack_detector("rml")
pruner, classifier = amcdef.shapley_pruner("rml"), amcdef.amc_classifier("rml", routed=True)
sink = amcdef.decision_sink("rml", scores=True)
graph.connect(source, slicer, classifier, sink)
graph.connect(slicer, detector, (classifier, 1))
graph.connect(slicer, pruner, (classifier, 2))
graph.connect(detector, (sink, 1))
"""
_JOINED = 'graph.connect(source, amcdef.defended_receiver("rml"))'


def baseline_rate(frames: np.ndarray) -> float:
    paper = amcdef.load_model("paper")
    networks, iq = [paper.network(role) for role in ("detector", "classifier")], unit_planes(frames)

    def run(batch: int) -> None:
        with torch.inference_mode():
            for part in iq.split(batch):
                for network in networks:
                    network(part)

    return frames.size / min(timed(lambda b=b: run(b), 3)[0] for b in (16, 32, 64, 128, 256))


def main() -> None:
    samples = SimulatedStream(amcdef.MODULATIONS, 15, seed=321).read(_SHORT)[0]
    frames = samples.reshape(-1, 128)
    baseline = baseline_rate(frames[:1024])
    header("Work", "Samples", "Seconds", "MS/s", "× baseline", "× command", "Peak MB")

    def report(
        work: str, count: int, seconds: float, megabytes: object = "", against: float | None = None
    ) -> None:
        rate, share = count / seconds, f"{against / seconds:.2f}" if against else ""
        rates = f"{rate / 1e6:.2f}", f"{rate / baseline:.1f}"
        row(work, f"{count:,}", f"{seconds:.3g}", *rates, share, megabytes)

    report("Baseline", 1 << 17, (1 << 17) / baseline)
    for name, count in (("rml", 1), ("rml", len(frames)), ("paper", 1), ("paper", 4096)):
        model = amcdef.load_model(name)
        seconds, _ = timed(lambda: model.classify(frames[:count]), 3)  # noqa: B023
        report(f"`classify`, `{name}`", 128 * count, seconds)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "signals.cf32")
        run = "run", path, "--model", "rml"
        for count in (12_800, _SHORT, _COPIES * _SHORT):
            with path.open("wb") as file:
                for _ in range(max(1, count // _SHORT)):
                    samples[:count].tofile(file)
            cost = command(*run, repeats=2)
            report("`amcdef run`", count, *cost)
        others = {
            "Separate blocks": script(_FLOWGRAPH.format(_SEPARATE), path, repeats=2),
            "`defended_receiver` block": script(_FLOWGRAPH.format(_JOINED), path, repeats=2),
            "`amcdef run --json --per-frame`": command(*run, "--json", "--per-frame"),
            "`amcdef run --engine onnx`": command(*run, "--engine", "onnx"),
        }
        for work, other in others.items():
            report(work, count, *other, against=cost.seconds)
