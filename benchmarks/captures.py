#!/usr/bin/env python3
"""How often `air` and the tuner are right on random captures from other modulators."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from gnuradio import amcdef
from timing import header, row

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import scenes


def named(
    name: str, make: Callable[[int], scenes.Capture], seed: int
) -> tuple[str, scenes.Capture]:
    return name, make(seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seeds", type=int, nargs=2, default=(1000, 1030), metavar=("FIRST", "END")
    )
    parser.add_argument("--model", default="air")
    options = parser.parse_args()
    model = amcdef.load_model(options.model)
    families = {n: partial(named, n, partial(scenes.capture, n)) for n in scenes.ACCEPTED}
    families["satellite audio"] = partial(named, "BPSK", scenes.satellite_audio)
    families["sensor packet"] = scenes.sensor_packet
    header("Signal", "Right", "Another modulation", "Rate within 1%", "Alarms")
    totals = []
    for family, make in families.items():
        counts = []
        for name, capture in map(make, range(*options.seeds)):
            found = amcdef.identify(capture.samples, model=model)
            label, wanted = scenes.main_label(found, capture.span), capture.samples_per_symbol
            right = label in scenes.ACCEPTED[name]
            rates = [d.samples_per_symbol or 0 for d in found]
            timed = bool(wanted and np.isclose(rates, wanted, rtol=0.01).any())
            wrong = not right and label not in ("noise", "unknown")
            counts.append((right, wrong, timed, any(d.attacked for d in found)))
        row(family, *np.sum(counts, axis=0))
        totals += counts
    row(f"All {len(totals)}", *np.sum(totals, axis=0))

    print()
    header("Band", "Signals", "Found and right")
    bands = {"Busy": (scenes.busy_band, 0.07), "Crowded": (scenes.crowded_band, 0.005)}
    for band, (make_band, reach) in bands.items():
        marks = []
        for samples, placings in (make_band(seed, 1 << 19) for seed in range(*options.seeds)):
            decisions = amcdef.identify(samples, 2.4e6, model=model)
            marks += scenes.named_in_place(decisions, placings, reach)
        row(band, len(marks), sum(marks))
