"""What the definitions in `grc/` call, in Companion and in the flowgraphs that it generates."""

import sys
from collections.abc import Callable
from typing import Any

from ..attacks.settings import ATTACKS, THREATS
from ..errors import ArgumentError
from ..model.model import Model, load_model
from ..signals.profiles import PROFILES

__all__ = ["ATTACKS", "PROFILES", "THREATS", "change", "model"]


def model(name: str, file: str) -> Model:
    """The model that a block's Model and Model File parameters choose."""
    if name == "file" and not file:
        raise ArgumentError("choose a Model File")
    return load_model(file if name == "file" else name)


def change(setter: Callable[[Any], None], value: Any) -> None:
    """Apply a live value, or report it and keep the old one. PyQt aborts if a control raises."""
    try:
        setter(value)
    except Exception as error:
        print(f"amcdef: {setter.__name__} ignored {value!r}: {error}", file=sys.stderr)
