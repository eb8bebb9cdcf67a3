"""Shapley values of a frame's samples, estimated as expected gradients."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _core, progress
from ..attacks.attacker import Labels, label_numbers
from ..errors import AmcdefError, ArgumentError, one_of, within
from ..model.int8_twin import int8_twin
from ..model.model import Model, ModelLike, is_usable, load_model
from ..networks import Network
from ..signals.simulation import generator

BACKENDS = ("amcdef", "shap")
OUTPUTS = ("logit", "probability")
_STREAM_BACKGROUND = 256


def expected_gradients(
    function: Callable[[Tensor], Tensor],
    inputs: Tensor,
    background: Tensor,
    outputs: Tensor,
    samples: int,
    batch: int,
    seed: int = 0,
    first: int = 0,
) -> Tensor:
    """Attributions (N, K, ...) of the outputs numbered in `outputs` (N, K).

    Memory is that of `batch` gradients. Each input's draws depend only on its number, counted
    from `first`. They cover the path and the background evenly, and the error of the drawn
    background's mean is removed, which makes a linear function exact.
    """
    values = inputs.new_zeros((*outputs.shape, *inputs.shape[1:]))
    centre, group = background.mean(dim=0), max(1, batch // samples)
    with progress.task("Shapley values", len(inputs)) as advance:
        for start in range(0, len(inputs), group):
            rows = torch.arange(start, min(start + group, len(inputs)))
            rngs = [generator(seed, first + row) for row in rows.tolist()]
            picks = np.concatenate(
                [np.resize(r.permutation(len(background)), samples) for r in rngs]
            )
            steps = np.concatenate([(r.permutation(samples) + r.random(samples)) for r in rngs])
            owners = rows.repeat_interleave(samples).to(inputs.device)
            gradient_sums = torch.zeros_like(values[rows])
            drawn_sums = torch.zeros_like(inputs[rows])
            for part in np.array_split(np.arange(len(picks)), -(-len(picks) // batch)):
                owner, origin = owners[part], background[picks[part]]
                path = inputs[owner] - origin
                along = torch.from_numpy(steps[part] / samples).to(path)
                point = origin + along.view(-1, *[1] * (path.ndim - 1)) * path
                gradients = _gradients(function, point, outputs[owner])
                values.index_add_(0, owner, gradients * path[:, None])
                gradient_sums.index_add_(0, owner - start, gradients)
                drawn_sums.index_add_(0, owner - start, origin)
            values[rows] += gradient_sums * (drawn_sums / samples - centre)[:, None]
            advance(len(rows))
    return values / samples


def _gradients(function: Callable[[Tensor], Tensor], point: Tensor, outputs: Tensor) -> Tensor:
    with torch.enable_grad():
        totals = function(point.requires_grad_()).gather(1, outputs).sum(dim=0).unbind()
        each = [torch.autograd.grad(total, point, retain_graph=True)[0] for total in totals]
    return torch.stack(each, dim=1)


class _Explained(torch.nn.Module):
    """A network from the inputs that are explained: per-sample features, or else I/Q."""

    def __init__(self, network: Network, output: str) -> None:
        super().__init__()
        self.output = one_of("output", output, OUTPUTS)
        self.network, self.device = network, network.head.weight.device

    def inputs(self, frames: np.ndarray) -> Tensor:
        planes, powers = _core.unit_planes(frames)
        if not is_usable(powers).all():
            raise ArgumentError("frames of zeros, or with NaN or infinity, cannot be explained")
        iq = torch.from_numpy(planes).to(self.device)
        return self.network.features(iq) if self.network.per_sample_features else iq

    def forward(self, inputs: Tensor) -> Tensor:
        network = self.network
        logits = network.from_features(inputs) if network.per_sample_features else network(inputs)
        return logits if self.output == "logit" else logits.softmax(dim=1)

    def in_batches(self, inputs: Tensor) -> Tensor:
        return torch.cat([self(part) for part in inputs.split(self.network.batch_on(self.device))])


def _shap() -> Any:
    try:
        import shap
    except ImportError as error:
        raise AmcdefError("this needs the shap package: pip install shap") from error
    return shap


def network_values(
    network: Network,
    frames: np.ndarray,
    outputs: np.ndarray,
    background: np.ndarray,
    samples: int = 200,
    seed: int = 0,
    backend: str = "amcdef",
    output: str = "logit",
    first: int = 0,
) -> np.ndarray:
    """(N, K, L) values of the classes numbered in `outputs` (N, K), summed over both channels."""
    within("the number of samples", samples, 1, 1_000_000)
    within("the number of background frames", len(background), 1)
    explained = _Explained(network, output)
    inputs, reference = explained.inputs(frames), explained.inputs(background)
    if one_of("back end", backend, BACKENDS) == "shap":
        explainer = _shap().GradientExplainer(explained, reference)
        every = explainer.shap_values(inputs, nsamples=samples, rseed=seed).sum(axis=1)
        return np.take_along_axis(every.transpose(0, 2, 1), outputs[..., None], 1).astype(
            np.float32
        )
    chosen = torch.tensor(outputs, device=explained.device)
    batch = network.batch_on(explained.device)
    values = expected_gradients(explained, inputs, reference, chosen, samples, batch, seed, first)
    return values.sum(dim=2).cpu().numpy()


def _classifier(model: Model, backend: str = "amcdef") -> Network:
    """The base classifier on the model's engine. Its rounding is far below the sampling error."""
    model.require_gradients("explaining")
    network = model.network()
    return int8_twin(network) if (model.engine, backend) == ("int8", "amcdef") else network


def _classes_to_explain(model: Model, frames: np.ndarray, labels: Labels) -> np.ndarray:
    numbers = label_numbers(labels, len(frames), model.classes)
    if len(numbers) and numbers.min() < 0:
        numbers = np.where(numbers < 0, model.route(frames).argmax(axis=1), numbers)
    return numbers[:, None]


def shapley_values(
    model: ModelLike,
    frames: np.ndarray,
    labels: Labels = None,
    *,
    background: np.ndarray,
    samples: int = 200,
    all_classes: bool = False,
    output: str = "logit",
    backend: str = "amcdef",
    seed: int = 0,
) -> np.ndarray:
    """What each sample adds to the base classifier's logit for its frame's label: (N, L).

    Without labels the classifier's own are explained; `all_classes` gives (N, L, classes). A
    frame's values sum, as `samples` grows, to its logit less the background's mean logit.
    With `output="probability"`, the probability is explained instead, as in SHAP-AFT.
    """
    model = load_model(model)
    frames, background = model.checked(frames), model.checked(background)
    outputs = np.tile(np.arange(len(model.classes)), (len(frames), 1))
    if not all_classes:
        outputs = _classes_to_explain(model, frames, labels)
    values = network_values(
        _classifier(model, backend), frames, outputs, background, samples, seed, backend, output
    )
    return values.transpose(0, 2, 1) if all_classes else values[:, 0]


def shapley_explanation(
    model: ModelLike,
    frames: np.ndarray,
    labels: Labels = None,
    *,
    background: np.ndarray,
    **options: Any,
) -> Any:
    """`shapley_values` as a `shap.Explanation` for shap's plots; its data are the magnitudes."""
    shap, model = _shap(), load_model(model)
    values = shapley_values(model, frames, labels, background=background, **options)
    explained = _Explained(model.network(), options.get("output", "logit"))
    expected = explained.in_batches(explained.inputs(background)).mean(dim=0).cpu().numpy()
    every = values.ndim == 3
    return shap.Explanation(
        values,
        base_values=(
            np.tile(expected, (len(frames), 1))
            if every
            else expected[_classes_to_explain(model, frames, labels)[:, 0]]
        ),
        data=np.hypot(*_core.unit_planes(frames)[0].transpose(1, 0, 2)),
        feature_names=[f"sample {position}" for position in range(model.frame_length)],
        output_names=list(model.classes) if every else None,
    )


class StreamExplainer:
    """Explains every n-th frame of a stream against the frames just before it."""

    def __init__(self, model: Model, every: int, samples: int, seed: int) -> None:
        within("the number of samples", samples, 1, 1_000_000)
        self._model, self._network = model, _classifier(model)
        self._every, self._samples, self._seed = every, samples, seed
        self._recent = np.empty((0, model.frame_length), np.complex64)
        self._seen = 0

    def push(self, frames: np.ndarray) -> np.ndarray:
        """(explained, L). A frame that cannot be explained gives zeros."""
        history, held = np.concatenate([self._recent, frames]), len(self._recent)
        usable = is_usable(_core.frame_powers(history))
        chosen = range((-self._seen - 1) % self._every, len(frames), self._every)
        values = np.zeros((len(chosen), frames.shape[1]), np.float32)
        for row, index in enumerate(chosen):
            frame = frames[index : index + 1]
            before = slice(max(0, held + index - _STREAM_BACKGROUND), held + index)
            if usable[held + index] and usable[before].any():
                values[row] = network_values(
                    self._network,
                    frame,
                    _classes_to_explain(self._model, frame, None),
                    history[before][usable[before]],
                    self._samples,
                    self._seed,
                    first=self._seen + index,
                )[0, 0]
        self._recent, self._seen = history[-_STREAM_BACKGROUND:], self._seen + len(frames)
        return values
