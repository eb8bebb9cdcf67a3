"""Recording a user's Torch module as a graph of networks/graph.py."""

import json
import operator
import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.export.graph_signature import InputKind
from torch.fx import Node

from ..errors import FileError, first_line
from ..networks.graph import GETITEM, allowed_operator, encoded

_ASSERTIONS = "aten._assert"
_SAME_AS = {"lift_fresh_copy.default": "clone.default", "detach_.default": "detach.default"}


def _name_of(node: Node) -> str:
    name = GETITEM if node.target is operator.getitem else str(node.target).removeprefix("aten.")
    name = _SAME_AS.get(name, name)
    allowed_operator(name)
    return name


def capture(module: nn.Module, example: Tensor) -> tuple[str, list[Tensor], bool]:
    """The graph of the module's first output, its tensors, and whether a last softmax was cut.

    A softmax rounds a sure answer to 0 and 1, which would hide the gradient from an attack.
    """
    try:
        # With gradients on, Torch's transformer layers keep to plain operators.
        with torch.enable_grad(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the result is checked against the module
            program = torch.export.export(module.requires_grad_(), (example,), strict=False)
    except Exception as error:
        raise FileError(f"torch.export cannot trace the module: {first_line(error)}") from error
    nodes = {node.name: node for node in program.graph.nodes}
    specs, state = program.graph_signature.input_specs, program.state_dict | program.constants
    (frames,) = (spec for spec in specs if spec.kind == InputKind.USER_INPUT)
    stored = [spec for spec in specs if spec is not frames and nodes[spec.arg.name].users]
    tensors = [state[spec.target].detach().clone().contiguous() for spec in stored]  # type: ignore[index, union-attr]
    calls = [
        node
        for node in nodes.values()
        if node.op == "call_function" and not str(node.target).startswith(_ASSERTIONS)
    ]
    order = [spec.arg.name for spec in (frames, *stored)] + [node.name for node in calls]
    numbers = {name: number for number, name in enumerate(order)}

    def argument(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [argument(each) for each in value]
        return {"value": numbers[value.name]} if isinstance(value, Node) else encoded(value)

    output = nodes[str(program.graph_signature.user_outputs[0])]
    if cut := str(output.target) == "aten.softmax.int" and output.args[1] in (1, -1):
        output = output.args[0]  # type: ignore[assignment]
    graph = {
        "input": list(example.shape),
        "tensors": [
            {
                "shape": list(tensor.shape),
                "dtype": encoded(tensor.dtype)["constant"],
                "learned": spec.kind == InputKind.PARAMETER,
            }
            for spec, tensor in zip(stored, tensors, strict=True)
        ],
        "operators": [
            [_name_of(n), argument(n.args), {key: argument(v) for key, v in n.kwargs.items()}]
            for n in calls
        ],
        "output": numbers[output.name],
    }
    return json.dumps(graph, separators=(",", ":")), tensors, cut
