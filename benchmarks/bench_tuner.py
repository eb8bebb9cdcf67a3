"""`air` behind the tuner on 2.4 MS/s captures, beside real time."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from commands import command
from gnuradio import amcdef
from timing import header, row

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import scenes

_RATE, _COUNT, _COPIES = 2.4e6, 3 << 20, 10


def wide_signal() -> np.ndarray:
    """At about 2 samples a symbol, so that the model gets four times the capture's samples."""
    rng = np.random.default_rng(77)
    wave = scenes.placed(scenes.sent(rng, "QPSK", 100_000), 0.6, 0.02)[0]
    return (10 * np.resize(wave, _COUNT) + scenes.white(rng, _COUNT)).astype(np.complex64)


def main() -> None:
    captures = {
        "busy": scenes.busy_band(77, _COUNT)[0],
        "crowded": scenes.crowded_band(77, _COUNT)[0],
        "wide": wide_signal(),
        "quiet": scenes.white(np.random.default_rng(0), _COUNT).astype(np.complex64),
    }
    header("Work", "Capture", "Seconds of signal", "Signals", "× real time", "Peak MB")
    amcdef.identify(captures["quiet"][:1000])
    for name, samples in captures.items():
        start = time.process_time()
        count, duration = len(amcdef.tune(samples, _RATE)), _COUNT / _RATE
        speed = duration / (time.process_time() - start)
        row("`tune`, one core", name, f"{duration:.1f}", count, f"{speed:.1f}", "")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "capture.cf32")
            for copies in (1, _COPIES):
                np.tile(samples, copies).tofile(path)
                seconds, megabytes = command("run", path, "--sample-rate", _RATE)
                speed = copies * duration / seconds
                row("`amcdef run`", name, f"{copies * duration:.1f}", "", f"{speed:.1f}", megabytes)
