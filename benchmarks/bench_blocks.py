"""Each block alone, between GNU Radio's own source and sinks, on a short and a long stream."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import amcdef, blocks, gr
from gnuradio.amcdef.signals.simulation import SimulatedStream
from timing import header, row, timed

_FRAME, _SHORT, _LONG = 128, 1 << 12, 1 << 25


def seconds_for(block: Any, feed: Path | None, samples: int) -> float:
    """A block with no `feed` is a source."""
    graph, inner = gr.top_block(), getattr(block, "fusing", block)
    inputs, outputs = (side.port_types(1) for side in (inner.in_sig(), inner.out_sig()))
    (item,) = inputs or outputs
    head = blocks.head(item.itemsize, samples // (_FRAME if item.shape else 1))
    sinks = [blocks.null_sink(each.itemsize) for each in outputs]
    if feed:
        graph.connect(blocks.file_source(item.itemsize, str(feed), True), head, block, *sinks)
    else:
        graph.connect(block, head, *sinks)
    return timed(graph.run)[0]


def main() -> None:
    samples = SimulatedStream(amcdef.MODULATIONS, 15, seed=11).read(1 << 22)[0]
    with tempfile.TemporaryDirectory() as folder:
        signal, chances, raw = (Path(folder, name) for name in ("s.cf32", "p.f32", "s.cu8"))
        samples.tofile(signal)
        amcdef.load_model("rml").classify(samples.reshape(-1, _FRAME)).probabilities.tofile(chances)
        (127.5 + 20 * samples.view(np.float32)).clip(0, 255).astype(np.uint8).tofile(raw)

        def injector(attack: str, samples: int) -> tuple[Callable[[], Any], Path, int]:
            return lambda: amcdef.perturbation_injector("rml", attack), signal, samples

        cases = {
            "`rml_source`": (lambda: amcdef.rml_source(amcdef.MODULATIONS), None, _LONG),
            "`recording_source`, cu8": (
                lambda: amcdef.recording_source(raw, repeat=True),
                None,
                _LONG,
            ),
            "`frame_slicer`": (amcdef.frame_slicer, signal, _LONG),
            "`perturbation_injector`, noise": injector("noise", _LONG),
            "`perturbation_injector`, FGSM": injector("fgsm", 1 << 22),
            "`perturbation_injector`, PGD": injector("pgd", 1 << 19),
            "`perturbation_injector`, C&W": injector("cw", 1 << 16),
            "`attack_detector`": (amcdef.attack_detector, signal, _LONG),
            "`shapley_pruner`, `paper`": (lambda: amcdef.shapley_pruner("paper"), signal, _LONG),
            "`amc_classifier`": (amcdef.amc_classifier, signal, _LONG),
            "`decision_sink`": (lambda: amcdef.decision_sink("rml", "none"), chances, _LONG),
        }
        header("Block", f"Milliseconds for {_SHORT:,} samples", "Samples", "MS/s")
        for name, (make, feed, count) in cases.items():
            short = min(seconds_for(make(), feed, _SHORT) for _ in range(2))
            rate = count / seconds_for(make(), feed, count) / 1e6
            row(name, f"{1e3 * short:.0f}", f"{count:,}", f"{rate:.3g}")
