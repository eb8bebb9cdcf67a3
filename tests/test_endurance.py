"""benchmarks/endurance.py in small. It fails at the first fault, and prints what it did."""

import json
import subprocess
import sys

import pytest
from conftest import ROOT
from gnuradio.amcdef.formats.records import Decision

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def figures(*arguments):
    """From a process of its own, where no other test's memory or threads count."""
    script = [sys.executable, ROOT / "benchmarks/endurance.py", *map(str, arguments)]
    done = subprocess.run(script, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_every_frame_and_sample_is_accounted_for():
    # So short a stream is still filling its buffers.
    plain, tuned = figures("stream", "tuned-stream", "--samples=4M", "--runs=16", "--growth=100")
    for found in (plain, tuned):
        assert found["samples"] == 4_000_000 and found["last sample"] > 2**32
        assert found["retunes"] and found["overflows and gaps"] and found["frames attacked"]
    assert plain["frames"] * 128 + plain["samples in no decision"] == plain["samples"]
    assert min(plain["frames compared, by model"]) > 0


@pytest.mark.parametrize("part", ["restarts", "tuned-restarts"])
def test_starts_and_stops_neither_hang_nor_leak(part):
    (found,) = figures(part, "--trials=16")
    assert found["trials"] == 16
    assert all(late <= early for early, late in (found["threads"], found["descriptors"]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frames": 1, "sample_count": 128}, "frames and unknown ones"),
        ({"sample_start": 1, "time_s": 5 + 1 / 2.4e6}, "start and count"),
        ({"time_s": 1.0}, "is not at"),
        ({"frequency_hz": 1.0}, "off the tuning"),
    ],
)
def test_the_ledger_notices_a_fault(monkeypatch, change, message):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from endurance_checks import Broken, Ledger
    from endurance_script import Run

    def balance(decision):
        ledger = Ledger([Run("retune", 0, 0, 300, 0, 1e8, 5.0, range(0))], tuned=False)
        ledger.write([decision])
        return ledger.balance()

    right = Decision(0, 256, "QPSK", 1.0, False, 2, 0.0, 5.0, 1e8)
    assert balance(right) == 44
    with pytest.raises(Broken, match=message):
        balance(right._replace(**change))
