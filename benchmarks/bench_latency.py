"""How soon results come: after the command starts, and after a live frame's last sample."""

import os
import threading
import time

import numpy as np
from commands import started
from gnuradio import amcdef
from gnuradio.amcdef.signals.simulation import SimulatedStream
from timing import header, row

_RATE, _FRAME, _SECONDS = 2_400_000, 128, 8
_FRAMES_PER_WRITE = 32  # 1.7 ms, like a radio's transfers
_RUN = "run", "-", "--format", "cf32", "--model", "rml", "--json", "--per-frame"


def main() -> None:
    samples = SimulatedStream(amcdef.MODULATIONS, 15, seed=5).read(1 << 20)[0]
    writes = samples.reshape(-1, _FRAMES_PER_WRITE * _FRAME)
    launched, receiver = time.perf_counter(), started(*_RUN, "--sample-rate", _RATE)
    assert receiver.stdin is not None and receiver.stdout is not None
    receiver.stdin.write(writes[0, :_FRAME].tobytes())
    receiver.stdout.readline()
    first = time.perf_counter() - launched

    arrivals: list[float] = []

    def listen(pipe: int) -> None:
        while text := os.read(pipe, 1 << 20):
            arrivals.extend([time.perf_counter()] * text.count(b"\n"))

    listener = threading.Thread(target=listen, args=[receiver.stdout.fileno()])
    listener.start()
    period = writes.shape[1] / _RATE
    due = time.perf_counter() + period * np.arange(1, int(_SECONDS / period))
    for index, moment in enumerate(due):
        time.sleep(max(0, moment - time.perf_counter()))
        receiver.stdin.write(writes[index % len(writes)].tobytes())
    receiver.stdin.close()
    listener.join()
    receiver.wait()

    # From when each frame's last sample left the antenna, so the wait for its transfer counts.
    born = due[:, None] - np.arange(_FRAMES_PER_WRITE)[::-1] * _FRAME / _RATE
    delays = 1e3 * (np.array(arrivals) - born.ravel())
    header("`amcdef run - --per-frame` at 2.4 MS/s", "Milliseconds")
    row("From the command to its first decision", f"{1e3 * first:.0f}")
    for name, share in (("median", 0.5), ("99th percentile", 0.99), ("longest", 1)):
        row(
            f"From a frame's last sample to its result, {name}", f"{np.quantile(delays, share):.1f}"
        )
