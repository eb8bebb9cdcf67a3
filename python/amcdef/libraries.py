"""A CMake install keeps the libraries that its Python lacked inside this package.

Only programs that import the package see them, so the rest of the system is left alone.
"""

import os
import sys

_FOLDER = os.path.join(os.path.dirname(__file__), "third_party")

if os.path.isdir(_FOLDER):
    sys.path.insert(0, _FOLDER)
