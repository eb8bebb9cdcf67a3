"""Wrapping a user's Torch module, or ONNX file, as a model."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from .. import _core
from ..constants import FRAME_LENGTH, MODULATIONS, SIMULATED_CLASSES
from ..errors import ArgumentError, FileError, first_line, one_of, within
from ..formats.files import PathLike, reading
from ..networks import build_network
from ..networks.conventions import OUTPUTS, Conventions
from ..networks.imported import Adapter
from ..signals.profiles import profile_named
from ..signals.simulation import simulate
from .capture import capture
from .compilation import export_onnx, new_model
from .engines import chained, onnx_session
from .manifest import CLASSIFIER, FOREIGN, MAX_BYTES, Manifest, adapter_member, engine_member
from .model import Model, softmax
from .user_module import built_module, load_weights

_BATCH_SAMPLES = 32 * 128
_PROBABILITY_TOLERANCE = 0.02
_SIMULATED_SNR_DB = (-6.0, 30.0)


def import_model(
    source: nn.Module | PathLike,
    classes: Sequence[str],
    *,
    weights: PathLike | None = None,
    arguments: dict[str, Any] | None = None,
    frame_length: int | None = None,
    layout: str | None = None,
    normalisation: str = "power",
    scale: float = 1.0,
    features: str = "iq",
    outputs: str | None = None,
    profile: str | None = None,
) -> Model:
    """`source` is a module, "FILE.py:CLASS" to call with `arguments`, or the path of an ONNX file.

    `classes` name its outputs in order. An ONNX file's shapes give the default `frame_length` and
    `layout`; otherwise they are 128 and "2xL". Whether `outputs` are "logits" or "probabilities"
    is found by trial. `profile` is the simulation that evaluates and defends it by default.
    """
    conventions = Conventions(layout or Conventions.layout, normalisation, scale, features)
    if outputs is not None:
        one_of("kind of outputs", outputs, OUTPUTS)
    name = type(source).__name__ if isinstance(source, nn.Module) else Path(source).name
    fields = {"classes": tuple(classes), "recipe": _recipe(name, classes, profile)}
    if name.lower().endswith(".onnx"):
        if weights or arguments:
            raise ArgumentError("an ONNX file holds its own weights, and takes no arguments")
        return _from_onnx(source, conventions, layout, frame_length, outputs, fields)  # type: ignore[arg-type]
    if isinstance(source, nn.Module):
        module = copy.deepcopy(source)
    else:
        module = built_module(str(source), arguments or {})
    if weights is not None:
        load_weights(module, weights)
    length = FRAME_LENGTH if frame_length is None else frame_length
    return _from_torch(module.cpu().float().eval(), conventions, length, outputs, fields)


def _recipe(source: str, classes: Sequence[str], profile: str | None) -> dict[str, Any]:
    if profile is None and not set(classes) <= set(SIMULATED_CLASSES):
        return {"imported": source}
    profile_named(profile := profile or "rml")
    data = {"profile": profile, "snr_db": _SIMULATED_SNR_DB, "seed": 0}
    return {"imported": source, "data": data}


def _draft(length: int, fields: dict[str, Any]) -> Manifest:
    """Checks the classes and the length before any work."""
    networks = {CLASSIFIER: {"architecture": FOREIGN, "options": {}}}
    return Manifest(frame_length=length, networks=networks, **fields)


def _trial_frames(count: int, length: int) -> np.ndarray:
    each = -(-count // len(MODULATIONS))
    frames = [simulate(name, each, 15, frame_length=length) for name in MODULATIONS]
    return np.stack(frames, axis=1).reshape(-1, length)[:count]


def _gives_probabilities(answers: np.ndarray, outputs: str | None, classes: int) -> bool:
    if answers.ndim != 2 or answers.shape[1] != classes:
        shape = ", ".join(["N", *map(str, answers.shape[1:])])
        raise ArgumentError(f"the network's output is ({shape}), but {classes} classes are named")
    if np.isnan(answers).any():
        raise FileError("the network gives NaN; check its weights and its normalisation")
    if outputs == "probabilities" and answers.min() < 0:
        raise ArgumentError("the network gives negative values, which are not probabilities")
    looks_so = answers.min() >= 0 and np.allclose(answers.sum(axis=1), 1, atol=0.01)
    return bool(looks_so) if outputs is None else outputs == "probabilities"


def _from_torch(
    module: nn.Module,
    conventions: Conventions,
    length: int,
    outputs: str | None,
    fields: dict[str, Any],
) -> Model:
    classes = len(_draft(length, fields).classes)
    frames = _trial_frames(max(2, _BATCH_SAMPLES // length), length)
    example = Adapter(conventions, length)(torch.from_numpy(_core.unit_planes(frames)[0]))
    try:
        with torch.no_grad():
            result = module(example.clone())
        answers = (result[0] if isinstance(result, tuple | list) else result).numpy()
    except Exception as error:
        raise ArgumentError(
            f"the module does not take input of shape {tuple(example.shape)}; check the layout "
            f"and the frame length ({first_line(error)})"
        ) from error
    probabilities = _gives_probabilities(answers, outputs, classes)
    graph, tensors, softmax_cut = capture(module, example)
    options = {"conventions": asdict(conventions), "probabilities": probabilities > softmax_cut}
    network = build_network("imported", classes, length, graph=graph, **options)
    network.stored.load_state_dict({str(k): value for k, value in enumerate(tensors)})  # type: ignore[union-attr]
    model = new_model({CLASSIFIER: network}, frame_length=length, **fields)

    # Half of the frames, in another order, so that dependence on the batch shows too.
    expected = answers / answers.sum(axis=1, keepdims=True) if probabilities else softmax(answers)
    if not np.allclose(model.route(frames[::-2]), expected[::-2], atol=_PROBABILITY_TOLERANCE):
        raise FileError(
            "the imported network answers differently from the module; in evaluation mode a "
            "frame's result must depend on neither chance nor the other frames of its batch"
        )
    return model


def _holds_external_data(message: Any) -> bool:
    if isinstance(message, onnx.TensorProto):
        return message.data_location == onnx.TensorProto.EXTERNAL
    parts = [value for field, value in message.ListFields() if field.message_type]
    groups = [[part] if hasattr(part, "ListFields") else part for part in parts]
    return any(_holds_external_data(each) for group in groups for each in group)


def _layout_of(shape: Sequence[Any], length: int | None) -> tuple[str, int]:
    """What a frame's axes suggest. An axis of any size counts as time."""
    layout = "x".join(str(size) if size in (1, 2) else "L" for size in shape)
    sizes = [size for size in shape if isinstance(size, int) and size > 2]
    found = (sizes[0] if "2" in layout else sizes[0] // 2) if sizes else FRAME_LENGTH
    return layout, found if length is None else length


def _from_onnx(
    path: PathLike,
    conventions: Conventions,
    layout: str | None,
    length: int | None,
    outputs: str | None,
    fields: dict[str, Any],
) -> Model:
    with reading(path, "ONNX file") as file:
        within("its size in bytes", Path(path).stat().st_size, 1, MAX_BYTES // 2)
        if _holds_external_data(onnx.load_model_from_string(graph := file.read())):
            raise FileError("its weights are in other files; export it as one file")
        inputs = onnx_session(graph).get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) < 2:
            raise FileError("it must have one input, with the batch as its first axis")
    batch, *shape = inputs[0].shape
    suggested, length = _layout_of(shape, length)
    if layout is None and not {"2", "L"} <= set(suggested):
        raise ArgumentError(f"{path} takes frames of shape {shape}; give their layout")
    manifest, conventions = _draft(length, fields), replace(conventions, layout=layout or suggested)
    wanted = conventions.shape(length)
    if len(shape) != len(wanted) or any(
        isinstance(size, int) and size != other for size, other in zip(shape, wanted, strict=True)
    ):
        raise ArgumentError(f"{path} takes frames of shape {shape}, not {wanted}")
    batch = batch if isinstance(batch, int) else max(1, _BATCH_SAMPLES // length)
    within("the batch that it takes", batch, 1, 4096)
    adapter = export_onnx(Adapter(conventions, length), batch, length)

    planes = _core.unit_planes(_trial_frames(batch, length))[0]
    answers = chained(onnx_session(adapter), graph)(planes)
    probabilities = _gives_probabilities(answers, outputs, len(manifest.classes))
    options = {"conventions": asdict(conventions), "probabilities": probabilities}
    entry = {"architecture": FOREIGN, "options": options, "features": str(conventions)}
    members = {adapter_member(CLASSIFIER): adapter, engine_member(CLASSIFIER): graph}
    return Model(replace(manifest, networks={CLASSIFIER: entry}), members)
