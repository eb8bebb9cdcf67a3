"""The receiver through each interface, beside SHAP-AFT's networks in eager float Torch."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from gnuradio import amcdef, blocks, gr
from gnuradio.amcdef.signals.simulation import SimulatedStream
from timing import header, row, timed, unit_planes

# Linux hands a child its parent's peak memory, so the command reports its own.
_MEASURED_RUN = (
    "import sys; from gnuradio.amcdef.cli import main; main(sys.argv[1:]);"
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr)"
)


def baseline_rate(frames: np.ndarray) -> float:
    paper = amcdef.load_model("paper")
    networks, iq = [paper.network(role) for role in ("detector", "classifier")], unit_planes(frames)

    def run(batch: int) -> None:
        with torch.inference_mode():
            for part in iq.split(batch):
                for network in networks:
                    network(part)

    return frames.size / min(timed(lambda b=b: run(b), 2)[0] for b in (16, 32, 64, 128, 256))


def command(path: Path, *options: str) -> tuple[float, int]:
    """Seconds, start-up included, and the peak resident megabytes."""
    arguments = [sys.executable, "-c", _MEASURED_RUN, "run", str(path), *options]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    seconds, done = timed(lambda: subprocess.run(arguments, check=True, **pipes))  # type: ignore[call-overload]
    return seconds, int(done.stderr.split()[-1]) // 1024


def flowgraph(path: Path) -> None:
    graph = gr.top_block()
    source = blocks.file_source(gr.sizeof_gr_complex, str(path))
    graph.connect(source, amcdef.defended_receiver("rml", output_format="none"))
    graph.run()


def main() -> None:
    samples = SimulatedStream(amcdef.MODULATIONS, 15, seed=321).read(1 << 23)[0]
    frames = samples.reshape(-1, 128)
    baseline = baseline_rate(frames[:1024])
    header("Work", "Samples", "Seconds", "MS/s", "× baseline", "Peak MB")

    def report(work: str, count: int, seconds: float, megabytes: object = "") -> None:
        rate = count / seconds
        row(
            work,
            f"{count:,}",
            f"{seconds:.3g}",
            f"{rate / 1e6:.2f}",
            f"{rate / baseline:.1f}",
            megabytes,
        )

    report("Baseline", 1 << 17, (1 << 17) / baseline)
    for name, count in (("rml", 1), ("rml", len(frames)), ("paper", 4096)):
        model = amcdef.load_model(name)
        seconds, _ = timed(lambda: model.classify(frames[:count]), 3)  # noqa: B023
        report(f"`classify`, `{name}`", 128 * count, seconds)
    with tempfile.TemporaryDirectory() as folder:
        tiny, short, long = (Path(folder, f"{name}.cf32") for name in ("tiny", "short", "long"))
        samples[:12800].tofile(tiny)
        samples.tofile(short)
        np.tile(samples, 10).tofile(long)
        for path in (tiny, short, long):
            report("`amcdef run`", path.stat().st_size // 8, *command(path))
        report(
            "`amcdef run --json --per-frame`",
            10 * len(samples),
            *command(long, "--json", "--per-frame"),
        )
        report("`defended_receiver` block", 10 * len(samples), timed(lambda: flowgraph(long))[0])
