"""Making the scheduler's calls into Python cheap. On a live stream they outweigh the work."""

import ctypes
import threading
from types import SimpleNamespace

import numpy as np

_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_held = threading.local()


def items_at(capsule: object, item: np.dtype, count: int) -> np.ndarray:
    """A buffer as an array. GNU Radio defines a class for each, and collecting those stalls."""
    layout = {
        "version": 3,
        "data": (_address_in(capsule, None), False),
        "typestr": item.base.str,
        "shape": (count, *item.shape),
    }
    return np.asarray(SimpleNamespace(__array_interface__=layout))


def hold_thread_state() -> None:
    """Or Python maps a new stack for each call on this thread, and unmapping it stops each core."""
    if not hasattr(_held, "state"):
        _held.state = ctypes.pythonapi.PyGILState_Ensure()


def release_thread_state() -> None:
    if hasattr(_held, "state"):
        ctypes.pythonapi.PyGILState_Release(vars(_held).pop("state"))
