"""Building a user's Torch module from its source file and its weights."""

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from ..errors import ArgumentError, FileError, first_line
from ..formats.files import PathLike, reading

_CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model")
_WRAPPER_PREFIXES = ("module.", "_orig_mod.")  # from DataParallel and torch.compile


def _imported(place: str) -> Any:
    if not place.endswith(".py"):
        return importlib.import_module(place)
    spec = importlib.util.spec_from_file_location(f"amcdef_user_{Path(place).stem}", place)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def built_module(source: str, arguments: dict[str, Any]) -> nn.Module:
    """Runs the code that `source` names: FILE.py:NAME or PACKAGE.MODULE:NAME."""
    place, _, name = source.rpartition(":")
    if not place or not name.isidentifier():
        raise ArgumentError(f"give an .onnx file, or a Torch module as FILE.py:CLASS, not {source}")
    folder = str(Path(place).resolve().parent)
    sys.path.insert(0, folder)  # as for a script, so that it finds the files beside it
    try:
        found = getattr(_imported(place), name)
        module = found if isinstance(found, nn.Module) else found(**arguments)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise FileError(f"cannot build {source}: {cause}") from error
    finally:
        sys.path.remove(folder)
    if not isinstance(module, nn.Module):
        raise ArgumentError(f"{source} gives a {type(module).__name__}, not a torch.nn.Module")
    return module


def _read_state(path: PathLike) -> dict[str, Tensor]:
    with reading(path, "file of weights") as file:
        if Path(path).suffix.lower() == ".safetensors":
            return safetensors.torch.load(file.read())
        try:
            state = torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:
            raise FileError(
                "it is damaged, or holds more than tensors, and pickled code is never run; "
                "save the module's state_dict()"
            ) from error
        for key in _CHECKPOINT_KEYS:
            state = state[key] if isinstance(state.get(key), dict) else state
        return dict(state)


def load_weights(module: nn.Module, path: PathLike) -> None:
    state = _read_state(path)
    for prefix in _WRAPPER_PREFIXES:
        if not any(name.startswith(prefix) for name in module.state_dict()):
            state = {str(name).removeprefix(prefix): value for name, value in state.items()}
    try:
        module.load_state_dict(state)
    except RuntimeError as error:
        cause = " ".join(str(error).split()).partition(": ")[2][:300]
        raise FileError(f"the weights in {path} do not fit the module: {cause}") from error
