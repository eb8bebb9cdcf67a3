"""The C++ core's int8 engine, built from a network's weights with no calibration and no Torch."""

import math
import os
from collections.abc import Callable, Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
import safetensors.numpy

from .. import _core
from ..errors import FileError, one_of
from .engines import Engine
from .manifest import Manifest

Tensors = Mapping[str, np.ndarray]
Layer = tuple[np.ndarray, np.ndarray]  # weights (outputs, inputs) and bias

KERNELS_VARIABLE = "AMCDEF_KERNELS"
_UNORIENTED_WIDTH = 37
_BATCH_NORM_EPSILON = 1e-5
_LANES = 16  # the most frames that any kernels take at once


def chosen_kernels() -> str:
    """The processor's fastest, unless the environment names others."""
    name = os.environ.get(KERNELS_VARIABLE) or _core.KERNELS[0]
    return one_of(f"{KERNELS_VARIABLE} for this processor", name, _core.KERNELS)


def whole_lanes(frames: float) -> int:
    """The least batch of this many frames or more that fills the kernels' vectors."""
    return _LANES * max(1, math.ceil(frames / _LANES))


def _layer(tensors: Tensors, name: str) -> Layer:
    return tensors[f"{name}.weight"], tensors[f"{name}.bias"]


def _unbiased(matrix: np.ndarray) -> Layer:
    return matrix, np.zeros(len(matrix))


def compact_layers(tensors: Tensors) -> list[Layer]:
    layers = [_unbiased(tensors[f"tokens.{name}"].T) for name in ("matched", "clock")]
    matrix, bias = _layer(tensors, "each_token.0")
    if matrix.shape[1] == _UNORIENTED_WIDTH:  # the kernel always gives the orientation
        matrix = np.pad(matrix, ((0, 0), (0, 2)))
    layers += [(matrix, bias), _layer(tensors, "each_token.2")]
    names = (f"each_token.{index}" for index in count(3))
    blocks = list(takewhile(lambda name: f"{name}.own.weight" in tensors, names))
    for block in blocks:
        context = _unbiased(tensors[f"{block}.context.weight"])
        layers += [_layer(tensors, f"{block}.own"), context, _layer(tensors, f"{block}.out")]
    last = f"each_token.{3 + len(blocks)}"
    return layers + [_layer(tensors, name) for name in (last, "dense", "head")]


def shap_aft_layers(tensors: Tensors) -> list[Layer]:
    kernels, offsets = _layer(tensors, "convolution")
    convolution = (kernels * tensors["gain"]).reshape(len(kernels), -1), offsets
    lstm = [
        (tensors[f"lstm.weight_{kind}_l0"], tensors[f"lstm.bias_{kind}_l0"])
        for kind in ("ih", "hh")
    ]
    scale = tensors["norm.weight"] / np.sqrt(tensors["norm.running_var"] + _BATCH_NORM_EPSILON)
    shift = tensors["norm.bias"] - scale * tensors["norm.running_mean"]
    matrix, bias = _layer(tensors, "dense")
    return [convolution, *lstm, (matrix * scale, bias + matrix @ shift), _layer(tensors, "head")]


def _compact(tensors: Tensors, length: int, options: dict[str, Any], kernels: str) -> Callable:
    return _core.Compact(compact_layers(tensors), length, kernels)


def _shap_aft(tensors: Tensors, length: int, options: dict[str, Any], kernels: str) -> Callable:
    return _core.ShapAft(shap_aft_layers(tensors), length, bool(options.get("attention")), kernels)


# With each, the samples in about a millisecond's work: what a thread takes at a time.
_ARCHITECTURES = {"compact": (_compact, 1 << 15), "shap-aft": (_shap_aft, 1 << 12)}


def int8_roles(manifest: Manifest) -> list[str]:
    """The networks that have kernels."""
    specs = manifest.networks.items()
    return [role for role, spec in specs if spec["architecture"] in _ARCHITECTURES]


def int8_engine(manifest: Manifest, role: str, weights: bytes, threads: int) -> Engine:
    spec, length = manifest.networks[role], manifest.input_length(role)
    (build, samples), kernels = _ARCHITECTURES[spec["architecture"]], chosen_kernels()
    try:
        tensors = safetensors.numpy.load(weights)
        if len(tensors["head.bias"]) != manifest.outputs(role):
            raise FileError("it has another number of classes")
        with np.errstate(all="ignore"):  # the core refuses what is not finite
            run = build(tensors, length, spec["options"], kernels)
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FileError(f"the model's {role} does not match its manifest: {cause}") from error
    batch = whole_lanes(samples / length)
    return Engine(run, batch, manifest.outputs(role), threads, padded=False)
