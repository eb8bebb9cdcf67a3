#!/usr/bin/env python3
"""Run the receiver for long, and start and stop it often. Needs Linux and glibc.

Prints one JSON object of figures for each part, or fails at the first fault.
"""

import argparse
import json
import tempfile
from pathlib import Path

from gnuradio.amcdef.cli.arguments import count

# Samples and unbroken runs; or trials.
STREAMS = {"stream": (10**9, 1000), "tuned-stream": (5 * 10**7, 100)}
RESTARTS = {"restarts": 100, "tuned-restarts": 100}


def figures_of(part: str, options: argparse.Namespace, folder: Path) -> dict[str, object]:
    settings = {
        "tuned": part.startswith("tuned"),
        "seed": options.seed,
        "growth_mb": options.growth,
    }
    if part in RESTARTS:
        from endurance_restarts import restart

        return restart(folder, options.trials or RESTARTS[part], **settings)
    from endurance_stream import endure

    samples, runs = STREAMS[part]
    return endure(folder, options.samples or samples, options.runs or runs, **settings)


def main() -> None:
    parts = [*RESTARTS, *STREAMS]  # Torch comes last, so that it is in no restart's figures
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--samples", type=count, help="of each stream (default: 1G; tuned, 50M)")
    parser.add_argument("--runs", type=count, help="unbroken ones (default: 1000; tuned, 100)")
    parser.add_argument("--trials", type=count, help="of starting and stopping (default: 100)")
    parser.add_argument("--growth", type=count, default=20, help="MB that memory may gain")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()}")
    if min(options.runs or 4, options.trials or 4) < 4:
        parser.error("memory is judged by quarters, so give at least 4 runs and 4 trials")
    for part in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps({"part": part} | figures_of(part, options, Path(folder))), flush=True)


if __name__ == "__main__":
    main()
