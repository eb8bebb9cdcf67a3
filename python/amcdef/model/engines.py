"""Running a network over any number of frames, with results that ignore the batching."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..errors import FileError

MAX_THREADS = 8
_MAX_BATCH_SAMPLES = 1 << 22


@cache
def _workers(process: int) -> ThreadPoolExecutor:  # a forked child needs its own threads
    return ThreadPoolExecutor(MAX_THREADS, "amcdef-engine")


def default_threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 4)


@dataclass(frozen=True)
class Engine:
    """`run` takes `batch` frames at a time.

    If `padded`, it never gets fewer, because float matrix kernels round differently at other sizes.
    """

    run: Callable[..., np.ndarray]
    batch: int
    outputs: int | tuple[int, ...]  # the shape of each frame's result
    threads: int = 1
    padded: bool = True

    def __call__(self, planes: np.ndarray, *more: np.ndarray) -> np.ndarray:
        """(N, 2, L) float32, and any more arrays of N rows that `run` takes, to (N, outputs)."""
        results = np.empty((len(planes), *np.atleast_1d(self.outputs)), np.float32)
        starts = iter(range(0, len(planes), self.batch))

        def work() -> None:
            for start in starts:
                parts = [rows[start : start + self.batch] for rows in (planes, *more)]
                count = len(parts[0])
                if self.padded and count < self.batch:
                    parts = [np.resize(part, (self.batch, *part.shape[1:])) for part in parts]
                results[start : start + count] = self.run(*parts)[:count]

        helpers = min(self.threads, -(-len(planes) // self.batch)) - 1
        jobs = [_workers(os.getpid()).submit(work) for _ in range(helpers)]
        work()
        for job in jobs:
            job.result()
        return results


def onnx_engine(graph: bytes, length: int, outputs: int, threads: int) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Whole batches per thread beat ONNX Runtime's own pool, which spins against the flowgraph.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        (source,), (result,) = session.get_inputs(), session.get_outputs()
    except Exception as error:
        raise FileError(f"the model's compiled engine does not load: {error}") from error
    batch, name = source.shape[0], source.name
    fits = isinstance(batch, int) and 0 < batch * length <= _MAX_BATCH_SAMPLES
    if not fits or source.shape != [batch, 2, length] or result.shape != [batch, outputs]:
        raise FileError("the model's compiled engine does not match its manifest")
    return Engine(lambda planes: session.run(None, {name: planes})[0], batch, outputs, threads)
