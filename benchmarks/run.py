#!/usr/bin/env python3
"""Time gr-amcdef beside its baselines and peers. Only ratios within one run mean anything.

Needs `scripts/setup peers`. Run it on an idle machine.
"""

import argparse
import importlib

PARTS = (
    "receiver",
    "tuner",
    "latency",
    "blocks",
    "engines",
    "channel",
    "attacks",
    "shapley",
    "amsa",
    "commands",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    for part in parser.parse_args().parts or PARTS:
        if part not in PARTS:
            parser.error(f"unknown part {part}")
        print(f"\n## {part}\n", flush=True)
        importlib.import_module(f"bench_{part}").main()
