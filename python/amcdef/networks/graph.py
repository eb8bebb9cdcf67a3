"""A Torch module as data: a list of tensor operators, replayed without any of its code.

Only arithmetic on the allow-list can be named, so a model file reaches neither Python nor a file.
"""

import json
import math
import operator
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from ..errors import FileError, within

GETITEM = "getitem"
_MAX_OPERATORS = 20_000
_MAX_VALUES = 1 << 31  # in all of one batch's tensors together
_RECURRENT = ("lstm", "gru", "rnn_tanh", "rnn_relu")
# With every operator that Torch tags as pointwise, and the in-place forms of all.
_ALLOWED = frozenset(_RECURRENT) | frozenset(
    """
    adaptive_avg_pool1d adaptive_avg_pool2d adaptive_max_pool1d adaptive_max_pool2d addmm alias
    alpha_dropout amax amin arange avg_pool1d avg_pool2d baddbmm batch_norm bmm cat chunk clone
    concat concatenate constant_pad_nd contiguous conv1d conv2d conv_transpose1d conv_transpose2d
    convolution copy cumsum detach dropout einsum elu expand expand_as feature_alpha_dropout
    feature_dropout flatten flip full full_like gelu glu group_norm hardsigmoid hardswish hardtanh
    index_select instance_norm layer_norm leaky_relu linalg_vector_norm linear
    log_sigmoid log_softmax logsumexp masked_fill matmul max max_pool1d max_pool2d mean min mish mm
    movedim narrow new_ones new_zeros ones ones_like pad permute prelu relu6 repeat reshape
    reshape_as roll scaled_dot_product_attention select selu silu slice softmax softplus split
    split_with_sizes squeeze stack std sum swapaxes t to transpose type_as unbind unflatten unfold
    unsqueeze upsample_linear1d upsample_nearest1d upsample_nearest2d var view view_as where zeros
    zeros_like
    """.split()  # noqa: SIM905
)
_CONSTANTS = {
    str(value): value
    for value in (
        *(torch.float32, torch.float64, torch.int32, torch.int64, torch.bool, torch.strided),
        *(torch.contiguous_format, torch.channels_last, torch.preserve_format),
    )
}


def allowed_operator(name: str) -> Any:
    """`name` is an ATen operator and its overload, as in "conv1d.default"."""
    if name == GETITEM:
        return operator.getitem
    # Strides differ between devices and releases, and only a view depends on them.
    family, _, overload = ("reshape.default" if name == "view.default" else name).partition(".")
    if not family.startswith("_") and not overload.endswith("out"):
        found = getattr(getattr(torch.ops.aten, family, None), overload, None)
        tags = getattr(found, "tags", None)
        if tags is not None and (
            family.removesuffix("_") in _ALLOWED or torch.Tag.pointwise in tags
        ):
            return found
    raise FileError(f"the operator {name} is not one that a model file may hold")


def encoded(argument: Any) -> Any:
    """A constant argument as JSON."""
    if isinstance(argument, torch.device):
        return {"device": None}
    if str(argument) in _CONSTANTS and not isinstance(argument, str):
        return {"constant": str(argument)}
    if argument is None or isinstance(argument, bool | int | float | str):
        return argument
    raise FileError(f"a model file cannot hold the argument {argument!r}")


def _decoded(argument: Any, values: list[Any]) -> Any:
    if isinstance(argument, list):
        return [_decoded(each, values) for each in argument]
    if not isinstance(argument, dict):
        return argument
    if "value" in argument:
        return values[argument["value"]]
    return values[0].device if "device" in argument else _CONSTANTS[argument["constant"]]


def _step(name: str, arguments: list[Any], options: dict[str, Any]) -> tuple[Any, Any, Any]:
    """New tensors always go to the input's device, so that a run on shapes allocates nothing."""
    function = allowed_operator(name)
    parameters = () if name == GETITEM else function._schema.arguments
    if any(each.name == "device" and each.kwarg_only for each in parameters):
        options = options | {"device": {"device": None}}
    return function, arguments, options


class Graph:
    """Values are numbered: the input, then the stored tensors, then each operator's result."""

    def __init__(self, text: str) -> None:
        graph = json.loads(text)
        within("the number of operators", len(graph["operators"]), 1, _MAX_OPERATORS)
        within("the number of tensors", len(graph["tensors"]), 0, _MAX_OPERATORS)
        self.input_shape: list[int] = graph["input"]  # with a fixed batch
        self.tensors: list[dict[str, Any]] = graph["tensors"]  # each: shape, dtype, learned
        self._output = graph["output"]
        self._steps = [_step(*step) for step in graph["operators"]]
        self._recurrent = any(step[0].split(".")[0] in _RECURRENT for step in graph["operators"])

    def empty_tensors(self) -> list[Tensor]:
        return [torch.empty(t["shape"], dtype=_CONSTANTS[t["dtype"]]) for t in self.tensors]  # type: ignore[arg-type]

    def __call__(self, batch: Tensor, tensors: Sequence[Tensor]) -> Tensor:
        if batch.is_cuda and self._recurrent and torch.is_grad_enabled():
            with torch.backends.cudnn.flags(enabled=False):  # it has no backward pass in eval mode
                return self._values(batch, tensors)[self._output]
        return self._values(batch, tensors)[self._output]

    def _values(self, batch: Tensor, tensors: Sequence[Tensor]) -> list[Any]:
        values = [batch.clone(), *tensors]  # an operator may work in place
        for function, arguments, options in self._steps:
            keywords = {name: _decoded(value, values) for name, value in options.items()}
            values.append(function(*_decoded(arguments, values), **keywords))
        return values


@cache
def checked_graph(text: str) -> tuple[Graph, int]:
    """The graph and its number of outputs, once a run on shapes alone shows it to be sound."""
    graph = Graph(text)
    with torch.device("meta"), torch.no_grad():
        values = graph._values(torch.empty(graph.input_shape), graph.empty_tensors())
    total = sum(math.prod(value.shape) for value in values if isinstance(value, Tensor))
    within("the number of values that the graph computes", total, 1, _MAX_VALUES)
    batch, outputs = values[graph._output].shape
    if batch != graph.input_shape[0]:
        raise FileError("the graph does not give one row for each frame")
    return graph, outputs
