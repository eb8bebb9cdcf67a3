"""Argument types and options that several subcommands share."""

import argparse
import math
import re
from typing import Any

_SUFFIXES = {"k": "e3", "K": "e3", "M": "e6", "G": "e9"}
_MAX_LEVELS = 1000


class _Help(argparse.RawDescriptionHelpFormatter):
    def _get_default_metavar_for_optional(self, action: argparse.Action) -> str:
        """Counts are N, and nothing is named after its place in the code."""
        if action.type in (count, int):
            return "N"
        return action.option_strings[0].lstrip("-").replace("-", "_").upper()

    def _get_help_string(self, action: argparse.Action) -> str | None:
        default = action.default
        if default is None or default is False or default == argparse.SUPPRESS:
            return action.help
        return f"{action.help} (default: %(default)s)"


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_Help, allow_abbrev=False, **options)
        # Levels such as -20:18:2 and -25,-15 are values, not options.
        self._negative_number_matcher = re.compile(r"^-(\.?\d|inf|nan)")


def number(text: str) -> float:
    """A finite number, perhaps with k, M or G after it."""
    value = float(text[:-1] + _SUFFIXES[text[-1]] if text[-1:] in _SUFFIXES else text)
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"{text} is not a finite number")
    return value


def count(text: str) -> int:
    value = number(text)
    if value < 1 or value % 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above zero")
    return int(value)


def names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


def levels(text: str) -> tuple[float, ...]:
    """A list such as 0,10,20, or FIRST:LAST:STEP."""
    if ":" not in text:
        return tuple(dict.fromkeys(number(part) for part in text.split(",")))
    first, last, step = (number(part) for part in text.split(":"))
    if step <= 0 or not 0 <= (last - first) / step < _MAX_LEVELS:
        raise argparse.ArgumentTypeError(f"{text} must rise in at most {_MAX_LEVELS} steps")
    return tuple(first + step * index for index in range(int((last - first) / step + 1e-9) + 1))


def span(text: str) -> tuple[float, float]:
    """LOW:HIGH, or one value for both."""
    low, _, high = text.partition(":")
    return number(low), number(high or low)


def shares(text: str) -> tuple[float, ...]:
    parts = [number(part) for part in text.split(":")]
    if min(parts) <= 0:
        raise argparse.ArgumentTypeError("every share must be above zero")
    return tuple(part / sum(parts) for part in parts)


def add_profile(
    parser: argparse._ActionsContainer, default: str | None = "rml", usual: str = "rml"
) -> None:
    """With no `default`, the command can tell that it was not given, and uses the `usual` one."""
    parser.add_argument(
        "--profile",
        default=default,
        help="what to simulate: rml, rml-text, rml-replay, rml2016 (with errata) or air"
        + ("" if default else f" (default: {usual})"),
    )


def add_seed(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--seed", type=int, default=0, help="seed of everything random")


def add_device(parser: argparse._ActionsContainer, default: str = "auto") -> None:
    parser.add_argument("--device", default=default, help="cpu, cuda, cuda:N or auto")


def add_attack_options(parser: argparse._ActionsContainer) -> None:
    add = parser.add_argument
    add("--target", metavar="CLASS", help="make the model say this, not just anything wrong")
    add("--surrogate", metavar="MODEL", help="the model that a transfer attacker has")
    add("--norm", help="linf or l2 (default: the attack's own)")
    add("--in-band", action="store_true", default=None, help="perturb only the signal's band")
