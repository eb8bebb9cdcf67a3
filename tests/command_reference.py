"""docs/commands.md, made from the parsers. Run this file to write it anew."""

import argparse
import re
from pathlib import Path

from gnuradio.amcdef.cli import build_parser

PAGE = Path(__file__).parent.parent / "docs/commands.md"
_INTRODUCTION = """\
# Commands

`amcdef COMMAND --help` prints the same as each section here, with examples. Rates, frequencies
and counts take k, M or G, as in `2.4M`. Lists are comma-separated. A model is a
[shipped name](../models/README.md) or a file. The exit status is 0 when done, 1 on a failure, 2 for
bad arguments, and 128 + n on signal n.

`python tests/command_reference.py` writes this page from the parsers.
"""
_GUIDES = {
    "run": "classify",
    "generate": "simulate",
    "train": "train",
    "aft": "defend",
    "evaluate": "attack",
    "explain": "defend",
    "reproduce": "reproductions",
    "import": "import",
    "info": "formats",
    "grc": "flowgraphs",
}


def commands():
    (action,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    return action.choices


def _section(name, parser):
    formatter = parser._get_formatter()
    positionals = parser._get_positional_actions()
    operands = " ".join(formatter._format_args(action, action.dest) for action in positionals)
    summary = parser.description.partition("\n")[0]
    yield f"\n## {name}\n\n`amcdef {name} {operands} [options]`\n"
    yield f"{summary} See the [guide]({_GUIDES[name]}.md).\n"
    yield "| Argument | Meaning |\n| --- | --- |"
    for group in parser._action_groups:
        if group not in (parser._positionals, parser._optionals):
            yield f"| **{group.title[0].upper()}{group.title[1:]}** | {group.description or ''} |"
        for action in group._group_actions:
            if action.dest != "help":
                required = " (required)" * bool(action.required and action.option_strings)
                meaning = re.sub(
                    r"(?<![\w-])--[a-z][\w-]*", r"`\g<0>`", formatter._expand_help(action)
                )
                yield f"| `{formatter._format_action_invocation(action)}` | {meaning}{required} |"


def page():
    lines = (line for name, parser in commands().items() for line in _section(name, parser))
    return _INTRODUCTION + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
