"""RadioML's pickles, read without running anything that they name."""

import pickle
from typing import Any, BinaryIO

import numpy as np

from ..errors import FileError

_MOST_REPEATS = 32  # a pickle can name one array many times at no cost
_NUMBER_TYPES = {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}


class _Dtype:
    """Stands in for `numpy.dtype`, so that NumPy never sees state from the file."""

    def __init__(self, code: str, *_: object) -> None:
        if code not in _NUMBER_TYPES and not (code[:1] in "US" and code[1:].isdigit()):
            raise FileError(f"it holds values of type {code!r}; only arrays of numbers are read")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for `numpy.ndarray`, and for the two functions that rebuild one."""

    values: np.ndarray

    def __init__(self, *arguments: Any) -> None:
        if len(arguments) == 4:  # protocol 5 passes the contents here
            data, dtype, shape, order = arguments
            self.__setstate__((1, shape, dtype, order == "F", data))

    def __setstate__(self, state: tuple) -> None:
        _, shape, dtype, fortran, data = state
        flat = np.frombuffer(_to_bytes(data), dtype.dtype)
        self.values = flat.reshape(shape, order="F" if fortran else "C")


def _to_bytes(data: str | bytes, *_: object) -> bytes:
    return data.encode("latin1") if isinstance(data, str) else data


def _scalar(dtype: _Dtype, data: str | bytes) -> object:
    return np.frombuffer(_to_bytes(data), dtype.dtype).item()


_STAND_INS = {
    ("numpy", "ndarray"): _Array,
    ("numpy", "dtype"): _Dtype,
    ("numpy.core.multiarray", "_reconstruct"): _Array,
    ("numpy.core.numeric", "_frombuffer"): _Array,
    ("numpy.core.multiarray", "scalar"): _scalar,
    ("_codecs", "encode"): _to_bytes,
}


class _ArrayUnpickler(pickle._Unpickler):
    """Python's own unpickler: the one in C fills gigabytes for a single large memo index."""

    def _load_bytearray(self: Any) -> None:  # the usual way allocates before it reads
        self.append(self.read(int.from_bytes(self.read(8), "little")))

    dispatch = pickle._Unpickler.dispatch | {pickle.BYTEARRAY8[0]: _load_bytearray}  # type: ignore[attr-defined]

    def find_class(self, module: str, name: str) -> Any:
        stand_in = _STAND_INS.get((module.replace("._core", ".core"), name))
        if stand_in is None:
            raise FileError(f"the pickle asks for {module}.{name}; only arrays are read")
        # A fresh wrapper, because a pickle can set attributes on what it is given.
        return lambda *arguments: stand_in(*arguments)  # type: ignore[operator]


def read_radioml(file: BinaryIO) -> dict[tuple[str, float], np.ndarray]:
    """`{(class, SNR label): (N, 2, L) array}`, as Python 2 or 3 pickled it."""
    content = _ArrayUnpickler(file, encoding="latin1").load()
    if not isinstance(content, dict) or not content:
        raise FileError("a RadioML pickle holds a dictionary from (class, SNR) to arrays")
    groups = {}
    for key, array in content.items():
        if not (isinstance(key, tuple) and len(key) == 2 and isinstance(key[0], str | bytes)):
            raise FileError(f"the key {key!r:.60} is not a (class, SNR) pair")
        if not isinstance(array, _Array) or array.values.dtype.kind not in "fiu":
            raise FileError(f"{key} holds a {type(array).__name__}; only arrays are read")
        if array.values.ndim != 3 or array.values.shape[1] != 2:
            raise FileError(f"{key} has the shape {array.values.shape}, not (frames, 2, length)")
        groups[_to_bytes(key[0]).decode("latin1"), float(key[1])] = array.values
    if sum(values.nbytes for values in groups.values()) > _MOST_REPEATS * file.tell():
        raise FileError("it holds the same few arrays under many keys")
    return groups
