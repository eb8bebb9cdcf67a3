"""Running a network over any number of frames, with results that ignore the batching."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..constants import LEAST_PROBABILITY
from ..errors import FileError, first_line
from ..workers import share

_MAX_BATCH_SAMPLES = 1 << 22
_INPUT_TYPES = {"tensor(double)": np.float64, "tensor(float16)": np.float16}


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
        if not self.padded and len(planes) <= self.batch:
            return self.run(planes, *more)
        results = np.empty((len(planes), *np.atleast_1d(self.outputs)), np.float32)

        def work(start: int) -> None:
            parts = [rows[start : start + self.batch] for rows in (planes, *more)]
            count = len(parts[0])
            if self.padded and count < self.batch:
                parts = [np.resize(part, (self.batch, *part.shape[1:])) for part in parts]
            results[start : start + count] = self.run(*parts)[:count]

        share(work, range(0, len(planes), self.batch), self.threads)
        return results


def onnx_session(graph: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Whole batches per thread beat ONNX Runtime's own pool, which spins against the flowgraph.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # A graph may name other files that hold its weights. None lies under this path.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    try:
        return onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:
        raise FileError(f"the model's ONNX graph does not load: {first_line(error)}") from error


def _runner(session: Any) -> Callable[[np.ndarray], np.ndarray]:
    if len(session.get_inputs()) != 1 or not session.get_outputs():
        raise FileError("the model's ONNX graph must have one input, and an output")
    source, result = session.get_inputs()[0], session.get_outputs()[0].name
    name, kind = source.name, _INPUT_TYPES.get(source.type, np.float32)

    def run(batch: np.ndarray) -> np.ndarray:
        try:
            return np.asarray(
                session.run([result], {name: batch.astype(kind, copy=False)})[0], "f4"
            )
        except Exception as error:
            raise FileError(f"the model's ONNX graph does not run: {first_line(error)}") from error

    return run


def fixed_batch(session: Any, length: int) -> int:
    """The batch of a graph of ours, which must take frames of this length."""
    batch, *shape = session.get_inputs()[0].shape or [None]
    if (
        not isinstance(batch, int)
        or shape != [2, length]
        or not 0 < batch * length <= _MAX_BATCH_SAMPLES
    ):
        raise FileError("the model's compiled engine does not match its manifest")
    return batch


def _tried(engine: Engine, length: int) -> Engine:
    if engine.run(np.ones((engine.batch, 2, length), "f4")).shape != (engine.batch, engine.outputs):
        raise FileError("the model's compiled engine does not match its manifest")
    return engine


def onnx_engine(graph: bytes, length: int, outputs: int, threads: int) -> Engine:
    session = onnx_session(graph)
    return _tried(Engine(_runner(session), fixed_batch(session, length), outputs, threads), length)


def chained(adapter: Any, graph: bytes) -> Callable[[np.ndarray], np.ndarray]:
    """A user's graph, left as it is, after the session that prepares its input."""
    prepare, answer = _runner(adapter), _runner(onnx_session(graph))
    return lambda planes: answer(prepare(planes))


def foreign_engine(
    adapter: bytes, graph: bytes, length: int, outputs: int, probabilities: bool, threads: int
) -> Engine:
    session = onnx_session(adapter)
    answer = chained(session, graph)

    def run(planes: np.ndarray) -> np.ndarray:
        found = answer(planes)
        return np.log(np.maximum(found, LEAST_PROBABILITY)) if probabilities else found

    return _tried(Engine(run, fixed_batch(session, length), outputs, threads), length)
