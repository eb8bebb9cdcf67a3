"""Each engine on one core, beside float ONNX Runtime and the processor's arithmetic limit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np
import torch
from gnuradio import amcdef
from gnuradio.amcdef import _core
from gnuradio.amcdef.model.compilation import export_onnx
from gnuradio.amcdef.model.engines import onnx_engine
from gnuradio.amcdef.model.int8 import KERNELS_VARIABLE
from gnuradio.amcdef.model.model import Model
from timing import header, row, timed

_ROLES = "detector", "classifier"
# Products that one instruction makes where a float one makes a single product.
_PRODUCTS = {"avx512_vnni": 4, "avx2": 2, "neon_dot": 4}
_VECTOR_BITS = {"avx512_vnni": 512, "avx2": 256, "neon_dot": 128}


@contextmanager
def one_torch_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def float_limit() -> float:
    """Multiply-accumulates a second in a large float32 matrix product, by the faster library."""
    size = 768
    square, graph = torch.randn(size // 2, 2, size), torch.nn.Linear(size, size)
    with torch.inference_mode():
        in_torch = timed(lambda: graph(square), 20)[0]
    whole = torch.nn.Sequential(graph, torch.nn.Flatten())
    engine = onnx_engine(export_onnx(whole, size // 2, size), size, 2 * size, 1)
    return size**3 / min(in_torch, timed(lambda: engine.run(square.numpy()), 20)[0])


def best_onnx_seconds(model: Model, frames: np.ndarray) -> float:
    """The two networks alone, each at its own best batch size."""
    planes, total = _core.unit_planes(frames)[0], 0.0
    for role in _ROLES:
        network, outputs = model.network(role), model.manifest.outputs(role)
        graphs = (export_onnx(network, batch, 128) for batch in (8, 16, 32, 64, 128, 256))
        total += min(timed(partial(onnx_engine(g, 128, outputs, 1), planes), 2)[0] for g in graphs)
    return total


def report(name: str, count: int, limit: float) -> None:
    frames = amcdef.simulate("QAM16", count, 15, profile="rml2016" if name == "paper" else "rml")
    model = amcdef.load_model(name)
    macs = count * sum(model.manifest.networks[role]["macs"] for role in _ROLES)
    baseline = best_onnx_seconds(model, frames)

    def line(work: str, seconds: float, peak: float) -> None:
        figures = f"{frames.size / seconds / 1e6:.2f}", f"{baseline / seconds:.2f}"
        row(name, work, *figures, f"{macs / seconds / 1e9:.0f}", f"{macs / seconds / peak:.0%}")

    def classify(engine: str) -> float:
        model = amcdef.load_model(name, engine=engine, threads=1)
        return timed(lambda: model.classify(frames), 3)[0]

    line("ONNX Runtime at its best batch size", baseline, limit)
    for engine in ("torch", "onnx"):
        line(f"`classify`, {engine}", classify(engine), limit)
    for kernels in _core.KERNELS[:-1]:
        peak = limit * _PRODUCTS[kernels] * _VECTOR_BITS[kernels] / _VECTOR_BITS[_core.KERNELS[0]]
        with patch.dict(os.environ, {KERNELS_VARIABLE: kernels}):
            line(f"`classify`, int8 with {kernels}", classify("int8"), peak)


def main() -> None:
    with one_torch_thread():
        limit = float_limit()
        print(f"A core makes {limit / 1e9:.0f} G float32 multiply-accumulates a second.\n")
        header("Model", "Work", "MS/s", "× ONNX Runtime", "G MAC/s", "Of the limit for its type")
        report("paper", 512, limit)
        report("rml", 8192, limit)
