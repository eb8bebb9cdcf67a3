"""The exceptions that amcdef raises on purpose, and the checks shared by its arguments."""

import math
from collections.abc import Collection


class AmcdefError(Exception):
    """A failure whose message tells the user the cause."""


class ArgumentError(AmcdefError, ValueError):
    """An argument that cannot work. The command exits with status 2."""


class FileError(AmcdefError, ValueError):
    """A file that is missing, damaged or not what it should be."""


class Interrupted(KeyboardInterrupt):
    """SIGINT or SIGTERM ended the command."""

    def __init__(self, signal: int) -> None:
        self.signal = signal


def one_of(kind: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise ArgumentError(f"unknown {kind} {name!r}; choose from {', '.join(known)}")
    return name


def within(what: str, value: float, low: float, high: float = math.inf) -> None:
    if not (math.isfinite(value) and low <= value <= high):
        span = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ArgumentError(f"{what} must be finite and {span}, not {value}")


def first_line(error: BaseException) -> str:
    """Of another library's message, which may run to pages."""
    return str(error).strip().partition("\n")[0][:300]
