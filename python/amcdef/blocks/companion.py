"""What the definitions in `grc/` call, in Companion and in the flowgraphs that it generates."""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Any

from ..attacks.settings import ATTACKS, THREATS
from ..errors import AmcdefError
from ..model.model import Model, load_model
from ..signals.profiles import PROFILES
from .owner import is_companions_main

__all__ = ["ATTACKS", "PROFILES", "THREATS", "change", "loads", "may_exist", "model"]


def model(name: str, file: str) -> Model:
    """The model that a block's Model and Model File parameters choose."""
    return load_model(file if name == "file" else name)


def loads(name: str, file: str) -> bool:
    """For an assert. Companion drops the errors of a port whose size needs the model."""
    try:
        model(name, file)
    except (AmcdefError, OSError):
        return False
    return True


def may_exist(path: str) -> bool:
    """A relative path is judged only at the run, which has another working folder."""
    return bool(path) and (not Path(path).is_absolute() or Path(path).exists())


def change(setter: Callable[[Any], None], value: Any) -> None:
    """Apply a live value, or report it and keep the old one. PyQt aborts if a control raises."""
    try:
        setter(value)
    except Exception as error:
        print(f"amcdef: {setter.__name__} ignored {value!r}: {error}", file=sys.stderr)


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """A generated program that cannot make a block says why in one line, as the command does."""
    frames = (frame for frame, _ in traceback.walk_tb(trace))
    if isinstance(error, AmcdefError) and any(map(is_companions_main, frames)):
        print(f"amcdef: error: {error}", file=sys.stderr)
    else:
        _usual_report(kind, error, trace)


_usual_report, sys.excepthook = sys.excepthook, _report
