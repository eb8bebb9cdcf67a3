"""A loaded model and its decision: detect, route, classify. Torch is imported only on demand."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from ..constants import DEFAULT_MODEL, NOISE, UNKNOWN
from ..errors import AmcdefError, ArgumentError, FileError, one_of, within
from ..formats.dataset import Dataset
from ..formats.files import PathLike
from ..workers import MAX_THREADS, default_threads
from .engines import Engine, fixed_batch, foreign_engine, onnx_engine, onnx_session
from .int8 import chosen_kernels, int8_engine, int8_roles
from .manifest import (
    CLASSIFIER,
    DETECTOR,
    TUNED,
    Manifest,
    read_model_file,
    weights_member,
    write_model_file,
)

if TYPE_CHECKING:
    from ..networks import Network
    from .decision import Decision

ENGINES = ("auto", "fast", "int8", "onnx", "torch")
SUFFIX = ".amcdef"
ATTACKED_ABOVE = 0.5  # scores are shifted so that the model's threshold lies here
_SHIPPED = Path(__file__).parent / "shipped"
_SAMPLES_PER_PASS = 1 << 20


@dataclass(frozen=True)
class Result:
    """One row per frame. `attacked` and `scores` are None if the model has no detector."""

    labels: np.ndarray
    probabilities: np.ndarray
    attacked: np.ndarray | None
    scores: np.ndarray | None


def label_names(classes: tuple[str, ...]) -> tuple[str, ...]:
    """Every label that a model with these classes can give."""
    return (*classes, *(name for name in (NOISE, UNKNOWN) if name not in classes))


def unusable_rows(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of zeros, for silent frames, and the other flat rows, for frames not finite."""
    maybe = np.flatnonzero(probabilities[:, 0] == probabilities[:, 1])
    flat = maybe[np.ptp(probabilities[maybe], axis=1) == 0]
    silent = probabilities[flat, 0] == 0
    return flat[silent], flat[~silent]


def label_indices(probabilities: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
    """Indices into `label_names`."""
    indices = probabilities.argmax(axis=1)
    for rows, name in zip(unusable_rows(probabilities), (NOISE, UNKNOWN), strict=True):
        indices[rows] = label_names(classes).index(name)
    return indices


def passes(shape: tuple[int, ...]) -> list[slice]:
    """Slices of frames of this shape, each small enough to work on at once."""
    step = _SAMPLES_PER_PASS // shape[1]
    return [slice(start, start + step) for start in range(0, shape[0], step)]


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


class Model:
    """Use `load_model`. Frames are complex (N, frame_length) arrays at any gain."""

    def __init__(
        self,
        manifest: Manifest,
        members: dict[str, bytes],
        name: str = "model",
        engine: str = "auto",
        device: str = "cpu",
        threads: int | None = None,
    ) -> None:
        if device != "cpu":
            from .compilation import device_named

            device = str(device_named(device))
        self.manifest, self.members, self.name, self.device = manifest, members, name, device
        self._asked_engine, self.engine = engine, _resolved(engine, manifest, device)
        self.threads = default_threads() if threads is None else threads
        within("the number of threads", self.threads, 1, MAX_THREADS)
        self.classes, self.frame_length = manifest.classes, manifest.frame_length
        self.mask = manifest.mask
        self.has_detector, self.has_tuned = (
            role in manifest.networks for role in (DETECTOR, TUNED)
        )
        self.has_gradients = not any(map(manifest.is_foreign, manifest.networks))
        self._engines: dict[str, Engine] = {}

    def classify(self, frames: np.ndarray) -> Result:
        """The whole decision. A frame of zeros is `noise`; one with NaN or infinity, `unknown`."""
        frames = self.checked(frames)
        probabilities = np.empty((len(frames), len(self.classes)), np.float32)
        scores = np.empty(len(frames), np.float32) if self.has_detector else None
        for rows in passes(frames.shape):
            scaled = _planes_and_powers(frames[rows])
            if scores is not None:
                scores[rows] = self._scores(*scaled)
            routing = None if scores is None else scores[rows]
            probabilities[rows] = self._probabilities(frames[rows], *scaled, routing)
        labels = np.array(label_names(self.classes))[label_indices(probabilities, self.classes)]
        attacked = None if scores is None else scores > ATTACKED_ABOVE
        return Result(labels, probabilities, attacked, scores)

    def detect(self, frames: np.ndarray) -> np.ndarray:
        """Each frame's attack score, from 0 to 1; it is flagged above 0.5."""
        self.require(DETECTOR)
        return self._scores(*_planes_and_powers(self.checked(frames)))

    def _scores(self, planes: np.ndarray, powers: np.ndarray) -> np.ndarray:
        logits = self._logits(DETECTOR, planes)[:, 0] - self.manifest.detector_threshold
        return (0.5 + 0.5 * np.tanh(logits / 2)) * is_usable(powers)

    def prune(self, frames: np.ndarray) -> np.ndarray:
        """The frames with the mask's positions deleted."""
        return np.delete(self.checked(frames), self.mask, axis=1) if self.mask else frames

    def route(
        self, frames: np.ndarray, scores: np.ndarray | None = None, pruned: np.ndarray | None = None
    ) -> np.ndarray:
        """Probabilities: the tuned classifier's for flagged frames, the base one's for the rest."""
        frames = self.checked(frames)
        return self._probabilities(frames, *_planes_and_powers(frames), scores, pruned)

    def _probabilities(
        self,
        frames: np.ndarray,
        planes: np.ndarray,
        powers: np.ndarray,
        scores: np.ndarray | None,
        pruned: np.ndarray | None = None,
    ) -> np.ndarray:
        if scores is None or not self.has_tuned or not (flagged := scores > ATTACKED_ABOVE).any():
            logits = self._logits(CLASSIFIER, planes)
        else:
            kept = self.prune(frames[flagged]) if pruned is None else pruned[flagged]
            logits = np.empty((len(frames), len(self.classes)), np.float32)
            logits[~flagged] = self._logits(CLASSIFIER, planes[~flagged])
            logits[flagged] = self._logits(TUNED, _core.unit_planes(kept)[0])
        return _core.probabilities(logits, powers)

    def _logits(self, role: str, planes: np.ndarray) -> np.ndarray:
        logits = self.engine_for(role)(planes)
        if not np.isfinite(logits).all():
            raise AmcdefError(f"the model {self.name} gives NaN: its weights are unusable")
        return logits

    def checked(self, frames: np.ndarray) -> np.ndarray:
        frames = np.asarray(frames)
        if frames.dtype.kind != "c" or frames.shape[1:] != (self.frame_length,):
            raise ArgumentError(
                f"the model {self.name} takes complex frames of shape (N, {self.frame_length}), "
                f"not {frames.dtype} {frames.shape}"
            )
        return frames.astype(np.complex64, copy=False)

    def fitted(self, data: Dataset) -> Dataset:
        """`data` with this model's class numbers, or an error if it does not fit the model."""
        self.checked(data.frames[:1])
        return data.renumbered(self.classes)

    def accuracy(self, data: Dataset) -> float:
        labels = [self.classify(data.frames[rows]).labels for rows in passes(data.frames.shape)]
        return float(np.mean(np.concatenate(labels) == data.names))

    def require(self, role: str) -> None:
        if role not in self.manifest.networks:
            raise ArgumentError(
                f"the model {self.name} has no {role} network; `amcdef aft` adds one"
            )

    def require_gradients(self, purpose: str) -> None:
        if not self.has_gradients:
            raise ArgumentError(
                f"{purpose} needs gradients, and the model {self.name} is an ONNX graph, which has "
                "none; import its Torch module instead"
            )

    def engine_for(self, role: str) -> Engine:
        if role not in self._engines:
            self._engines[role] = self._built_engine(role)
        return self._engines[role]

    def _built_engine(self, role: str) -> Engine:
        manifest = self.manifest
        if self.engine == "torch":
            from .compilation import torch_engine

            return torch_engine(self.network(role))
        first, graph = (self.members[name] for name in manifest.members(role))
        shape = manifest.input_length(role), manifest.outputs(role)
        if manifest.is_foreign(role):
            probabilities = bool(manifest.networks[role]["options"].get("probabilities"))
            return foreign_engine(first, graph, *shape, probabilities, self.threads)
        if self.engine == "int8" and role in int8_roles(manifest):
            if role == TUNED:  # weights fit any length, so only the graph shows a wrong mask
                fixed_batch(onnx_session(graph), shape[0])
            return int8_engine(manifest, role, first, self.threads)
        return onnx_engine(graph, *shape, self.threads)

    def prepare(self, *roles: str) -> None:
        """Load these networks' engines now, so that a fault shows before a stream starts."""
        for role in roles:
            if role in self.manifest.networks:
                self.engine_for(role)

    def network(self, role: str = CLASSIFIER) -> "Network":
        """A new, frozen Torch copy of one network."""
        from .compilation import restore

        self.require(role)
        self.require_gradients("running in Torch")
        return restore(self.manifest, role, self.members[weights_member(role)], self.device)

    def torch_module(self, defended: bool = True) -> "Decision":
        """Raw I/Q (N, 2, L) to the logits of the whole decision, or of the base classifier."""
        from .decision import Decision

        roles = self.manifest.networks if defended else [CLASSIFIER]
        return Decision(self.manifest, {role: self.network(role) for role in roles}, self.device)

    def with_content(self, manifest: Manifest, members: dict[str, bytes]) -> "Model":
        """Another model, run as this one is."""
        return Model(manifest, members, self.name, self._asked_engine, self.device, self.threads)

    @cached_property
    def digest(self) -> str:
        content = [self.manifest.to_json().encode(), *map(self.members.get, sorted(self.members))]
        return hashlib.sha256(b"".join(content)).hexdigest()[:16]  # type: ignore[arg-type]

    def save(self, path: PathLike) -> None:
        write_model_file(path, self.manifest, self.members)


def _resolved(engine: str, manifest: Manifest, device: str) -> str:
    """Under "int8", any network of the model that has no kernels runs in ONNX Runtime."""
    if one_of("engine", engine, ENGINES) == "auto":
        engine = "fast" if device == "cpu" or manifest.is_foreign(CLASSIFIER) else "torch"
    if engine == "fast":  # ONNX Runtime beats the portable kernels
        return "int8" if int8_roles(manifest) and chosen_kernels() != "portable" else "onnx"
    if engine == "int8" and not int8_roles(manifest):
        raise ArgumentError("the int8 engine runs only compact and shap-aft networks; use onnx")
    return engine


def _planes_and_powers(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A constant frame counts as silent: it is what zeros become in an unsigned format."""
    return _core.unit_planes(frames, constant_is_silent=True)


def is_usable(powers: np.ndarray) -> np.ndarray:
    """Which frames are finite and not all zeros."""
    return np.isfinite(powers) & (powers > 0)


def shipped_models() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob(f"*{SUFFIX}"))


ModelLike = Model | PathLike


def load_model(
    model: ModelLike = DEFAULT_MODEL,
    *,
    engine: str = "auto",
    device: str = "cpu",
    threads: int | None = None,
) -> Model:
    """A shipped model by name, or a model file by path. A `Model` is returned as it is.

    `engine` is "int8", "onnx" or "torch". "fast" is the first of those that suits the model on
    this processor; "auto" is that too, unless the `device` is a GPU, where it is "torch".
    """
    if isinstance(model, Model):
        return model
    path = _SHIPPED / f"{model}{SUFFIX}" if model in shipped_models() else Path(model)
    if not path.exists():
        raise FileError(
            f"the model {model} is neither a file nor one of {', '.join(shipped_models())}"
        )
    return Model(*read_model_file(path), path.stem, engine, device, threads)
