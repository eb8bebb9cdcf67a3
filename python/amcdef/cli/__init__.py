"""The `amcdef` command. A subcommand imports its work only when it runs, so help is instant."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import AmcdefError, ArgumentError, Interrupted
from .arguments import Parser

COMMANDS = (
    "run",
    "generate",
    "train",
    "aft",
    "evaluate",
    "explain",
    "reproduce",
    "import_",
    "info",
    "grc",
)


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="amcdef", description="Tell which modulation a signal uses.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f".{name}", __name__)
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name.rstrip("_"), help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _interrupt(number: int, _frame: object) -> None:
    raise Interrupted(number)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 when done, 1 on failure, 2 for bad arguments, and 128 + n on signal n."""
    options = build_parser().parse_args(arguments)
    os.environ["GR_CONF_LOG_LOG_FILE"] = "stderr"  # GNU Radio would log among the results
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        options.run(options)
        sys.stdout.flush()
    except Interrupted as interruption:
        return 128 + interruption.signal
    except BrokenPipeError:  # the reader has all it wants, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (AmcdefError, OSError, MemoryError) as error:
        print(f"amcdef: error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 2 if isinstance(error, ArgumentError) else 1
    return 0
